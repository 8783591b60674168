package btxml

import (
	"context"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/fstest"
	"testing/synctest"
	"time"

	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/unicode"

	"github.com/sapwood/sapwood/tree"
)

func example(t *testing.T, name string) string {
	t.Helper()
	return string(must(os.ReadFile(filepath.Join("..", "..", "examples", "xml", name))))
}

func written(t *testing.T, d *Document) string {
	t.Helper()
	var out strings.Builder
	if err := d.Write(&out); err != nil {
		t.Fatal(err)
	}
	return out.String()
}

func drawn(t *testing.T, d *Document) string {
	t.Helper()
	var out strings.Builder
	if err := new(Registry).Draw(&out, d, "", "text"); err != nil {
		t.Fatal(err)
	}
	return out.String()
}

func TestXMLAsPeopleSaveItLoadsTheSame(t *testing.T) {
	plain := wrap("<Sequence>\n<Text name='café' in='{x}' _skipIf=\"a &lt; b &amp;&amp; c > 'd'\"/>\n</Sequence>")
	declared := func(encoding string) string {
		return `<?xml version="1.0" encoding="` + encoding + `"?>` + "\n" + plain
	}
	for name, text := range map[string]string{
		"BOM":               "\ufeff" + declared("UTF-8"),
		"CRLF":              strings.ReplaceAll(plain, "\n", "\r\n"),
		"comments":          "<!-- it's <b> -->" + strings.ReplaceAll(plain, "\n", `<!------ " <Sleep/> ------>`),
		"UTF-16 LE":         must(unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(declared("UTF-16"))),
		"UTF-16 BE":         must(unicode.UTF16(unicode.BigEndian, unicode.UseBOM).NewEncoder().String(declared("UTF-8"))),
		"Latin-1":           must(charmap.ISO8859_1.NewEncoder().String(declared("ISO-8859-1"))),
		"stale declaration": "\n  " + declared("utf-16"),
		"bare < and &":      strings.NewReplacer("&lt;", "<", "&amp;", "&").Replace(plain),
		"reference":         strings.ReplaceAll(plain, "é", "&#xE9;"),
		"editors' notes":    strings.ReplaceAll(plain, "<Text ", `<Text _description="x" _uid="3" _fullpath="a::3" _while="" xmlns:x="y" `),
	} {
		document, err := parse(text)
		if err == nil {
			err = robot(nil).Check(document)
		}
		if err != nil {
			t.Errorf("%s: %v", name, err)
		} else if got := drawn(t, document); got != "Sequence\n└─ Text \"café\" in={x} _skipIf=\"a < b && c > 'd'\"\n" {
			t.Errorf("%s: got %s", name, got)
		}
	}
}

func TestWritingKeepsAFileAsItWas(t *testing.T) {
	if source := example(t, "chat.xml"); written(t, must(parse(source))) != source {
		t.Errorf("got %s", written(t, must(parse(source))))
	}
	const text = "\"a\" <b> & 'c'\n\td"
	document := must(parse(wrap(`<Text in="&quot;a&quot; <b> & 'c'` + "\n\t" + `d"/>`)))
	if got := must(robot(nil).Build(must(parse(written(t, document))), "")).Port("in"); got != text {
		t.Errorf("got %q", got)
	}
}

func TestIncludesAreRelativeAndReadOnceAndWrittenInPlace(t *testing.T) {
	file := func(contents string) *fstest.MapFile {
		return &fstest.MapFile{Data: []byte(`<root BTCPP_format="4">` + contents + `</root>`)}
	}
	document := must(ReadFS(fstest.MapFS{
		"main.xml":    file(`<include path="parts\a.xml"/><include path="parts/b.xml"/>` + named("Main", `<SubTree ID="A"/>`) + `<TreeNodesModel/>`),
		"parts/a.xml": file(`<include path="b.xml"/>` + named("A", `<SubTree ID="B"/>`)),
		"parts/b.xml": file(named("B", "<Dock/>") + named("Main", "<Old/>") + `<TreeNodesModel><Action ID="Dock"/></TreeNodesModel>`),
	}, "main.xml"))
	text := written(t, document)
	for _, d := range []*Document{document, must(parse(text))} {
		if got, err := drawn(t, d), new(Registry).Check(d); got != "SubTree A\n└─ SubTree B\n   └─ Dock\n" || err != nil {
			t.Errorf("got %s%v", got, err)
		}
	}
	if strings.Count(text, "<TreeNodesModel") != 1 || !strings.Contains(text, `main_tree_to_execute="Main"`) {
		t.Errorf("BehaviorTree.CPP would not load\n%s", text)
	}
}

func TestWritingKeepsTheCommentsOfAnInclude(t *testing.T) {
	text := written(t, must(ReadFS(fstest.MapFS{
		"main.xml": {Data: []byte(wrap(`<SubTree ID="Dock"/>`, `<!--why--><include path="dock.xml"/><!--again--><include path="dock.xml"/>`))},
		"dock.xml": {Data: []byte(`<!--licence--><root>` + named("Dock", "<AlwaysSuccess/>") + `<!--end--></root>`)},
	}, "main.xml")))
	for _, comment := range []string{"why", "again", "licence", "end"} {
		if strings.Count(text, "<!--"+comment+"-->") != 1 {
			t.Errorf("want the comment %q once in\n%s", comment, text)
		}
	}
}

func TestADeclaredTreeServesAsASubtreeUnlessTheFileHasItsOwn(t *testing.T) {
	var registry Registry
	registry.Declare(must(parse(wrap("<Broken/>", named("Dock", "<AlwaysSuccess/>"), named("Unused", "<Broken/>")))))
	document := must(parse(wrap(`<SubTree ID="Dock"/>`)))
	if err := registry.Check(document); err != nil {
		t.Error(err)
	}
	if got := tree.New(must(registry.Build(document, "")), nil).String(); got != "SubTree \"Dock\"\n└─ AlwaysSuccess" {
		t.Errorf("got %s", got)
	}
}

func TestIncludeFindsAROSPackage(t *testing.T) {
	prefix := t.TempDir()
	t.Setenv("AMENT_PREFIX_PATH", t.TempDir()+string(filepath.ListSeparator)+prefix)
	err := os.CopyFS(prefix, fstest.MapFS{
		"main.xml":          {Data: []byte(wrap(`<SubTree ID="Dock"/>`, `<include ros_pkg="docks" path="d.xml"/>`))},
		"share/docks/d.xml": {Data: []byte(`<root>` + named("Dock", "<AlwaysSuccess/>") + `</root>`)},
	})
	if err == nil {
		_, err = new(Registry).Load(filepath.Join(prefix, "main.xml"))
	}
	if err != nil {
		t.Error(err)
	}
}

func TestNav2sTreesCheckSurviveWritingAndRun(t *testing.T) {
	data := os.Getenv("SAPWOOD_TESTDATA")
	if data == "" {
		t.Skip("SAPWOOD_TESTDATA is unset")
	}
	var registry Registry
	registry.Declare(must(ReadFile(filepath.Join(data, "nav2", "nav2_tree_nodes.xml"))))
	// The first attempt to follow a path fails, and so each tree shows how it recovers.
	// Only the third tree plans at 1 Hz for long enough to plan again.
	for name, want := range map[string]string{
		"follow_point": "ComputePathToPose FollowPath failure",
		"navigate_through_poses_w_replanning_and_recovery": "ComputePathThroughPoses FollowPath ClearEntireCostmap FollowPath success",
		"navigate_to_pose_w_replanning_and_recovery":       "ComputePathToPose FollowPath ClearEntireCostmap FollowPath ComputePathToPose success",
		"navigate_w_replanning_only_if_goal_is_updated":    "ComputePathToPose FollowPath failure",
		"navigate_w_replanning_time":                       "ComputePathToPose FollowPath failure",
		"odometry_calibration":                             strings.Repeat("DriveOnHeading Spin ", 3*4) + "success",
	} {
		t.Run(name, func(t *testing.T) {
			first := must(ReadFile(filepath.Join(data, "nav2", name+".xml")))
			second := must(parse(written(t, first)))
			if drawn(t, first) != drawn(t, second) || written(t, first) != written(t, second) || new(Registry).Check(first) == nil {
				t.Error("writing changed the tree, or it needs no models")
			}
			for _, document := range []*Document{first, second} {
				if err := registry.Check(document); err != nil {
					t.Fatal(err)
				}
				synctest.Test(t, func(t *testing.T) {
					if got := navigate(t, registry, document); got != want {
						t.Errorf("got  %s\nwant %s", got, want)
					}
				})
			}
		})
	}
}

// navigate returns the plans, motions and recoveries of a run, and its result.
func navigate(t *testing.T, registry Registry, document *Document) string {
	var events []string
	followed := 0
	registry.StandIn("*", func(e *Element) tree.Node {
		note := func(place *tree.Place) {
			if place.Status() != tree.Running {
				events = append(events, e.ID)
			}
		}
		switch {
		case e.ID == "GoalUpdatedController":
			return tree.RunOnce("", false, e.Children[0])
		case len(e.Children) > 0:
			return tree.Sequence("", e.Children...)
		case e.ID == "FollowPath":
			return tree.Sequence("", tree.Sleep("", 700*time.Millisecond), tree.Condition("", func(*tree.Place) bool {
				followed++
				return followed > 1
			})).Before(note)
		case strings.HasPrefix(e.ID, "Compute"), strings.HasPrefix(e.ID, "Clear"), e.ID == "Spin", e.ID == "DriveOnHeading":
			return tree.AlwaysSuccess("").Before(note)
		case strings.Contains(e.ID, "Updated"), e.ID == "IsGoalNearby":
			return tree.AlwaysFailure("")
		}
		return tree.AlwaysSuccess("")
	})
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	status := must(tree.New(must(registry.Build(document, "")), nil).Run(ctx, 100*time.Millisecond))
	return strings.Join(append(events, status.String()), " ")
}
