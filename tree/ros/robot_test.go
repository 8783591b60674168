package ros_test

import (
	"context"
	"encoding/json"
	"log/slog"
	"reflect"
	"strings"
	"sync"
	"testing"
	"testing/fstest"
	"time"

	"go.uber.org/goleak"
	"go.yaml.in/yaml/v4"

	"github.com/sapwood/sapwood/tree"
	"github.com/sapwood/sapwood/tree/btxml"
	"github.com/sapwood/sapwood/tree/ros"
	"github.com/sapwood/sapwood/tree/ros/rostest"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

type message = rostest.Message

// bridges are the ways in which rosbridge's versions and settings behave.
var bridges = map[string]rostest.Options{
	"2.1": {}, "2.1 blocking": {Blocking: true}, "later": {Later: true}, "later blocking": {Later: true, Blocking: true},
}

// onEachBridge runs its subtests all at once, since they mostly wait.
func onEachBridge(t *testing.T, test func(*testing.T, *robot)) {
	t.Parallel()
	var subtests sync.WaitGroup
	for name, options := range bridges {
		subtests.Go(func() {
			t.Run(name, func(t *testing.T) { test(t, newRobot(t, options)) })
		})
	}
	subtests.Wait()
}

const (
	driveType = "robot_msgs/action/Drive"
	drive     = "nodes: {Drive: {action: /drive, type: " + driveType + ", feedback: {left: left}}}\n"
)

// A robot is a mock, a client of it and a tree.
type robot struct {
	*rostest.Server
	t      testing.TB
	client *ros.Client
	tree   *tree.Tree

	mutex  sync.Mutex
	frames []message
}

func newRobot(t testing.TB, options rostest.Options) *robot {
	r := &robot{t: t}
	if options.OnFrame == nil {
		options.OnFrame = func(frame message) {
			r.mutex.Lock()
			defer r.mutex.Unlock()
			r.frames = append(r.frames, frame)
		}
	}
	r.Server = rostest.NewServer(options)
	t.Cleanup(r.Close)
	return r
}

// load takes a configuration in YAML, and a whole file or the body of its tree.
func (r *robot) load(configuration, source string) error {
	var config ros.Config
	must(r.t, yaml.Unmarshal([]byte(configuration), &config))
	config.URL = r.URL
	config.Logger = slog.New(slog.DiscardHandler)
	client, err := ros.New(config)
	if err != nil {
		return err
	}
	r.client = client
	r.t.Cleanup(func() { client.Close() })
	registry := &btxml.Registry{}
	for id := range config.Nodes {
		registry.Bind(id, client.Build)
	}
	if !strings.HasPrefix(source, "<root") {
		source = `<root BTCPP_format="4"><BehaviorTree ID="T">` + source + `</BehaviorTree></root>`
	}
	document, err := btxml.ReadFS(fstest.MapFS{"t.xml": {Data: []byte(source)}}, "t.xml")
	must(r.t, err)
	root, err := registry.Build(document, "")
	r.tree = tree.New(root, nil)
	return err
}

func (r *robot) connect(configuration, source string) {
	r.t.Helper()
	must(r.t, r.load(configuration, source))
	must(r.t, r.client.Connect(r.t.Context(), r.tree.Board()))
}

func (r *robot) run() (tree.Status, error) {
	ctx, cancel := context.WithTimeout(r.t.Context(), time.Minute)
	defer cancel()
	return r.tree.Run(ctx, time.Millisecond)
}

func (r *robot) wantStatus(want tree.Status) {
	r.t.Helper()
	if status, err := r.run(); status != want || err != nil {
		r.t.Fatalf("the run ended in %v, %v; want %v", status, err, want)
	}
}

// start ticks a tree that must then be running.
func (r *robot) start() {
	r.t.Helper()
	if status, err := r.tree.Tick(r.t.Context()); status != tree.Running {
		r.t.Fatalf("the tick gave %v, %v", status, err)
	}
}

func (r *robot) received(op string) (frames []message) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	for _, frame := range r.frames {
		if frame["op"] == op {
			frames = append(frames, frame)
		}
	}
	return frames
}

// entry returns nil for one that is unset.
func (r *robot) entry(name string) any {
	entry, _ := r.tree.Board().Lookup(name)
	if entry.Writes == 0 {
		return nil
	}
	return entry.Value
}

func (r *robot) await(what string, holds func() bool) {
	r.t.Helper()
	for deadline := time.Now().Add(30 * time.Second); !holds(); time.Sleep(time.Millisecond) {
		if time.Now().After(deadline) {
			r.t.Fatalf("gave up waiting for %s", what)
		}
	}
}

func (r *robot) awaitEntry(name string, want any) {
	r.t.Helper()
	r.await("the entry "+name, func() bool { return r.entry(name) == want })
}

// driveUntilCancelled is an action that gives feedback once, and never arrives.
func driveUntilCancelled(ctx context.Context, goal *rostest.Goal) (any, error) {
	goal.Feedback(message{"left": 3})
	<-ctx.Done()
	return nil, ctx.Err()
}

func arrive(context.Context, *rostest.Goal) (any, error) { return nil, nil }

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func wantError(t testing.TB, err error, text string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), text) {
		t.Errorf("got the error %v, want one with %q", err, text)
	}
}

func wantJSON(t testing.TB, got any, want string) {
	t.Helper()
	var wanted any
	must(t, json.Unmarshal([]byte(want), &wanted))
	if !reflect.DeepEqual(got, wanted) {
		encoded, _ := json.Marshal(got)
		t.Errorf("got  %s\nwant %s", encoded, want)
	}
}
