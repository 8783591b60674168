package ros_test

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/sapwood/sapwood/tree"
	"github.com/sapwood/sapwood/tree/ros"
	"github.com/sapwood/sapwood/tree/ros/rostest"
)

// example returns the first block of a language in the docs.
func example(t *testing.T, language string) string {
	page, err := os.ReadFile("../../docs/ros.md")
	must(t, err)
	block := regexp.MustCompile("(?s)```" + language + "\n(.*?)```").FindSubmatch(page)[1]
	return strings.TrimPrefix(string(block), "ros:\n")
}

// nav2 returns a robot with the goals of nav2_msgs, and the topics of the docs' example.
func nav2(t *testing.T) *robot {
	r := newRobot(t, rostest.Options{})
	moment := message{"sec": 0, "nanosec": 0}
	pose := message{
		"header": message{"stamp": moment, "frame_id": ""},
		"pose":   message{"position": message{"x": 0, "y": 0, "z": 0}, "orientation": message{"x": 0, "y": 0, "z": 0, "w": 1}},
	}
	r.Action("/navigate_to_pose", rostest.Action{
		Type: "nav2_msgs/action/NavigateToPose", Fields: message{"pose": pose, "behavior_tree": ""},
		Run: func(_ context.Context, goal *rostest.Goal) (any, error) {
			goal.Feedback(message{"distance_remaining": 0.25})
			return message{"error_code": 0, "error_msg": ""}, nil
		},
	})
	r.Action("/spin", rostest.Action{
		Type: "nav2_msgs/action/Spin", Fields: message{"target_yaw": 0, "time_allowance": moment}, Run: arrive,
	})
	r.Service("/local_costmap/clear_entirely_local_costmap", func(message) (any, error) { return message{"response": message{}}, nil })
	r.Publish("/battery_state", "sensor_msgs/msg/BatteryState", message{"percentage": 0.8})
	r.Publish("/camera/image_raw/compressed", "sensor_msgs/msg/CompressedImage", message{"data": []byte("\xff\xd8\xff")})
	return r
}

func TestTheExampleOfTheDocs(t *testing.T) {
	r := nav2(t)
	r.connect(example(t, "yaml"), example(t, "xml"))
	r.wantStatus(tree.Success)
	must(t, r.client.Close())
	goals := r.received("send_action_goal")
	wantJSON(t, goals[0]["args"], `{"pose": {"header": {"frame_id": "map"}, "pose": {"position": {"x": 4.5, "y": -2, "z": 0},
		"orientation": {"x": 0, "y": 0, "z": 0.706825181105366, "w": 0.7073882691671998}}}}`)
	wantJSON(t, goals[1]["args"], `{"target_yaw": 3.14, "time_allowance": {"sec": 10, "nanosec": 0}}`)
	if said := r.Published("/announcements"); len(said) != 1 || said[0]["data"] != "I have arrived" || r.entry("metres_left") != 0.25 {
		t.Errorf("it published %v, and logged %v; %v metres were left", said, r.Logged(), r.entry("metres_left"))
	}
}

func TestNav2sOwnModelsGiveDefaultsAndOutputs(t *testing.T) {
	if os.Getenv("SAPWOOD_TESTDATA") == "" && os.Getenv("CI") == "" {
		t.Skip("SAPWOOD_TESTDATA does not name the folder that holds nav2/")
	}
	file, err := os.ReadFile(filepath.Join(os.Getenv("SAPWOOD_TESTDATA"), "nav2", "nav2_tree_nodes.xml"))
	must(t, err)
	models := regexp.MustCompile(`(?s)<TreeNodesModel>.*</TreeNodesModel>`).Find(file)
	r := nav2(t)
	r.Action("/spin", rostest.Action{Type: "nav2_msgs/action/Spin", Run: func(context.Context, *rostest.Goal) (any, error) {
		return message{"error_code": 703, "error_msg": "collision ahead"}, errors.New("aborted")
	}})
	r.connect(example(t, "yaml"), `<root BTCPP_format="4"><BehaviorTree ID="T">
		<Spin error_code_id="{code}" error_msg="{why}"/></BehaviorTree>`+string(models)+`</root>`)
	r.wantStatus(tree.Failure)
	wantJSON(t, r.received("send_action_goal")[0]["args"], `{"target_yaw": 1.57, "time_allowance": {"sec": 10, "nanosec": 0}}`)
	if r.entry("code") != 703 || r.entry("why") != "collision ahead" {
		t.Errorf("the outputs are %#v and %#v", r.entry("code"), r.entry("why"))
	}
}

func TestWhatAPortIsSentAs(t *testing.T) {
	const stamped = `{"header": {"stamp": {"sec": 1, "nanosec": 5}, "frame_id": "odom"},
		"pose": {"position": {"x": 1, "y": 2, "z": 3}, "orientation": {"x": 0, "y": 0, "z": 1, "w": 0}}}`
	const level = `{"header": {"frame_id": "map"},
		"pose": {"position": {"x": 1, "y": 2, "z": 0}, "orientation": {"x": 0, "y": 0, "z": 0, "w": 1}}}`
	for _, test := range []struct {
		send      string
		value     any
		want, err string
	}{
		{send: "$in", value: "42", want: `"42"`},
		{send: "$in", value: `$in "}, {"op": "publish"} json:{NaN} é`, want: `"$in \"}, {\"op\": \"publish\"} json:{NaN} é"`},
		{send: "$in", value: message{"a": "$in"}, want: `{"a": "$in"}`},
		{send: "[$in, $$in, 2]", value: true, want: `[true, "$in", 2]`},
		{send: "{x: 1, y: $in}", value: 2, want: `{"x": 1, "y": 2}`},
		{send: "$in as text", value: 101, want: `"101"`},
		{send: "$in as number", value: "0.5", want: `0.5`},
		{send: "$in as number", value: "NaN", err: "not a number"},
		{send: "$in as duration", value: 1.5, want: `{"sec": 1, "nanosec": 500000000}`},
		{send: "$in as duration", value: 2 * time.Millisecond, want: `{"sec": 0, "nanosec": 2000000}`},
		{send: "$in as duration", value: -1, err: "a duration is seconds"},
		{send: "$in as pose", value: "1000000005;odom;1;2;3;0;0;1;0", want: stamped},
		{send: "$in as pose", value: []float64{1, 2, 0}, want: level},
		{send: "$in as pose", value: message{"x": 1, "y": 2, "yaw": 0}, want: level},
		{send: "$in as pose", value: message{"x": 1}, err: "a pose is x;y;yaw"},
		{send: "$in as pose", value: "kitchen", err: `port in is "kitchen"`},
		{send: "$in", err: "write {entry} before"},
		{send: "$in", value: strings.Repeat("x", 10_000_000), err: "rosbridge takes 10000000"},
	} {
		r := newRobot(t, rostest.Options{})
		r.Service("/set", func(message) (any, error) { return message{}, nil })
		r.connect("nodes: {Set: {service: /set, send: {data: "+test.send+"}}}", `<Set in="{entry}"/>`)
		if test.value != nil {
			must(t, r.tree.Board().Store("entry", test.value))
		}
		_, err := r.run()
		if test.err != "" {
			wantError(t, err, test.err)
			continue
		}
		must(t, err)
		wantJSON(t, r.received("call_service")[0]["args"], `{"data": `+test.want+`}`)
	}
}

func TestMistakesAreFoundBeforeTheRun(t *testing.T) {
	for configuration, want := range map[string]string{
		"nodes: {N: {action: /a, service: /b}}":                 "node N: give one of action, service and publish",
		"nodes: {N: {action: /a, type: p/msg/T}}":               "give one like some_msgs/action/Name",
		"nodes: {N: {service: '/a#1'}}":                         "is not a ROS name",
		"nodes: {N: {service: /a, send: {x: {in}}}}":            "a port is written as $port",
		"nodes: {N: {service: /a, send: {x: $in as place}}}":    "duration, number, pose, text",
		"nodes: {N: {service: /a, send: {x: $goal}}}":           "it has no such port",
		"nodes: {N: {service: /a, send: {x: $in as pose}}}":     "a pose is x;y;yaw",
		"nodes: {N: {service: /a, receive: {in: x}}}":           "must be an output",
		"entries: {e: {topic: /t}}":                             "entry e: the type is",
		"{nodes: {N: {service: /a}}, timeout: -1s}":             "timeout and silence",
		"nodes: {N: {publish: /t, type: p/T, receive: {a: b}}}": "receives nothing",
	} {
		wantError(t, newRobot(t, rostest.Options{}).load(configuration, `<N in="1;2"/>`), want)
	}
	_, err := ros.New(ros.Config{URL: "localhost:9090"})
	wantError(t, err, "must be like ws://")
}

func TestHowAServiceCallEnds(t *testing.T) {
	t.Parallel()
	r := newRobot(t, rostest.Options{Blocking: true})
	r.connect("{nodes: {Set: {service: /set, receive: {why: message}}}, timeout: 1s}", `<Set data="true" why="{why}"/>`)
	_, err := r.run()
	wantError(t, err, "Service /set does not exist")

	r.Service("/set", func(message) (any, error) { <-t.Context().Done(); return nil, nil })
	_, err = r.run()
	wantError(t, err, "/set: there was no response in 1s")

	r.Service("/set", func(request message) (any, error) {
		wantJSON(t, request, `{"data": true}`)
		return message{"success": false, "message": "jammed"}, nil
	})
	r.wantStatus(tree.Failure)
	if r.entry("why") != "jammed" {
		t.Errorf("the reason is %v", r.entry("why"))
	}
}

func TestPublishingIntoSilenceIsNoSuccess(t *testing.T) {
	t.Parallel()
	r := newRobot(t, rostest.Options{})
	r.connect("{nodes: {Stop: {publish: /cmd_vel, type: geometry_msgs/msg/Twist}}, silence: 1s}", `<Stop/>`)
	r.Freeze()
	if status, err := r.run(); !errors.Is(err, ros.ErrLost) {
		t.Fatalf("the run ended in %v, %v", status, err)
	}
	r.Restore()
	r.await("a success", func() bool {
		status, _ := r.run()
		return status == tree.Success
	})
	must(t, r.client.Close())
	if len(r.Published("/cmd_vel")) != 1 {
		t.Errorf("it published %v, and logged %v", r.Published("/cmd_vel"), r.Logged())
	}
}
