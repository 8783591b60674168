//go:build full

package ros_test

import (
	"cmp"
	"maps"
	"os"
	"os/exec"
	"reflect"
	"runtime"
	"strings"
	"testing"

	"github.com/sapwood/sapwood/tree/ros/rostest"
)

func TestFullTenThousandHaltsLeakNothing(t *testing.T) {
	files := func() int {
		open, err := os.ReadDir("/dev/fd")
		must(t, err)
		return len(open)
	}
	heap := func() int64 {
		var stats runtime.MemStats
		runtime.GC()
		runtime.ReadMemStats(&stats)
		return int64(stats.HeapAlloc)
	}
	filesBefore, heapBefore := files(), heap()
	t.Run("halts", func(t *testing.T) {
		checkHaltsLeakNothing(t, 10_000)
		if grown := heap() - heapBefore; grown > 1<<20 {
			t.Errorf("the heap grew by %d bytes", grown)
		}
	})
	if files() > filesBefore {
		t.Errorf("%d files are open, from %d", files(), filesBefore)
	}
}

func TestFullAMessagePastTheLimitUnsetsItsEntry(t *testing.T) {
	for _, fragmentSize := range []int{0, 1 << 30} {
		r := newRobot(t, rostest.Options{FragmentSize: fragmentSize})
		publish := func(text string) { r.Publish("/t", "p/msg/T", message{"data": text}) }
		publish("small")
		r.connect("entries: {e: {topic: /t, type: p/msg/T, field: data}}", idle)
		publish(strings.Repeat("x", 64<<20))
		r.awaitEntry("e", nil)
		large := strings.Repeat("x", 25<<20)
		publish(large)
		r.awaitEntry("e", large)
	}
}

// It also shows that roslibpy understands the mock.
func TestFullFramesAreThoseOfRoslibpy(t *testing.T) {
	start := func() *robot {
		r := newRobot(t, rostest.Options{})
		r.Publish("/battery", "std_msgs/msg/Float32", message{"data": 0.9})
		r.Service("/set", func(message) (any, error) { return message{"success": true}, nil })
		r.Action("/drive", rostest.Action{Type: driveType, Run: driveUntilCancelled})
		return r
	}
	theirs := start()
	port := theirs.URL[strings.LastIndex(theirs.URL, ":")+1:]
	python := exec.CommandContext(t.Context(), cmp.Or(os.Getenv("PYTHON"), "python3"), "testdata/roslibpy_frames.py", port)
	if output, err := python.CombinedOutput(); err != nil {
		t.Fatalf("%v; $PYTHON needs roslibpy 2\n%s", err, output)
	}

	ours := start()
	ours.connect(`
entries: {battery: {topic: /battery, type: std_msgs/msg/Float32, every: 50ms}}
nodes:
  Say: {publish: /say, type: std_msgs/msg/String}
  Set: {service: /set}
  Drive: {action: /drive, type: robot_msgs/action/Drive, feedback: {left: left}}`,
		`<Sequence><Say data='é "so"'/><Set data="true"/><Drive speed="0.5" left="{left}"/></Sequence>`)
	ours.await("the goal", func() bool {
		ours.start()
		return ours.entry("left") != nil
	})
	must(t, ours.client.Close())

	// roslibpy spells out these, which are what rosbridge takes when they are left out.
	defaults := message{"compression": "none", "latch": false, "queue_size": 100.0}
	first := func(r *robot, op string) message {
		frame := maps.Clone(r.received(op)[0])
		frame["id"] = reflect.TypeOf(frame["id"])
		maps.DeleteFunc(frame, func(name string, value any) bool { return reflect.DeepEqual(defaults[name], value) })
		return frame
	}
	for _, op := range []string{"subscribe", "advertise", "publish", "call_service", "send_action_goal", "cancel_action_goal"} {
		if got, want := first(ours, op), first(theirs, op); !reflect.DeepEqual(got, want) {
			t.Errorf("we send   %v\nthey send %v", got, want)
		}
	}
}
