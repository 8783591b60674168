package watch

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/sapwood/sapwood/tree"
	"github.com/sapwood/sapwood/tree/btxml"
	"github.com/sapwood/sapwood/tree/standin"
)

func nav2Tree(t *testing.T, name string) tree.Node {
	if os.Getenv("SAPWOOD_TESTDATA") == "" && os.Getenv("CI") == "" {
		t.Skip("SAPWOOD_TESTDATA does not name the folder that holds nav2/")
	}
	folder := filepath.Join(os.Getenv("SAPWOOD_TESTDATA"), "nav2")
	models, err := btxml.ReadFile(filepath.Join(folder, "nav2_tree_nodes.xml"))
	must(t, err)
	build, err := standin.New("running", func(string) {})
	must(t, err)
	registry := &btxml.Registry{}
	registry.Declare(models)
	registry.StandIn("*", build)
	root, err := registry.Load(filepath.Join(folder, name))
	must(t, err)
	return root
}

func testNav2(t *testing.T, w *Watcher, open func() page) {
	robot := attach(t, w, nav2Tree(t, "navigate_to_pose_w_replanning_and_recovery.xml"))
	must(t, robot.Board().Assign("selected_controller", "RegulatedPurePursuit"))
	must(t, robot.Board().Assign("dock", "bay seven"))
	start(t, robot)
	page := open()
	page.Await(".entry .name", "compute_path_error_msg")

	page.Press("/follow_path_error_msg")
	page.Await("#selection h3", "FollowPath")
	page.Await(".port.found", "error_msg{follow_path_error_msg}unset")
	page.Await(".entry.found", "follow_path_error_msg")
	page.Await(".port", `controller_id{selected_controller}"RegulatedPurePursuit"`)
	page.Await(".port.absent", "server_timeout")
	page.Screenshot("nav2")
	const cut = "[...document.querySelectorAll('.name, #selection')]" +
		".filter(e => e.scrollWidth > e.clientWidth || e.scrollHeight > e.clientHeight)"
	if hidden := page.Evaluate(cut + ".map(e => e.textContent).join()"); hidden != "" {
		t.Errorf("these are cut: %s", hidden)
	}

	page.Evaluate("document.getElementById('find').select()")
	page.Press("regulated")
	page.Await("#selection h3", "ControllerSelector")
	page.Evaluate("document.getElementById('find').select()")
	page.Press("bay seven")
	page.Await(".entry.found", "dock")
	page.Await("#find[aria-invalid=false]", "")
}

func TestAPortInASubtreeShowsItsOwnEntry(t *testing.T) {
	inner := tree.UnsetBlackboard("", tree.NewKey[string]("goal", ""))
	w := New(nil)
	robot := attach(t, w, tree.Sequence("", inner, tree.SubTree("", tree.Scope{Aliases: map[string]string{"goal": "dock"}}, inner)))
	must(t, robot.Board().Store("goal", "kitchen"))
	must(t, robot.Board().Store("dock", "bay"))
	view := w.view.Load()
	linked := w.frame(view).Linked
	for place, want := range map[int]string{1: `"kitchen"`, 3: `"bay"`} {
		if got := linked[*view.outline().shapes[place].Ports[0].Link]; got != want {
			t.Errorf("place %d shows %s, want %s", place, got, want)
		}
	}
}
