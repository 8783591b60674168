package btxml

import (
	"context"
	"fmt"
	"strings"
	"testing"
	"testing/fstest"
	"testing/synctest"
	"time"

	"github.com/sapwood/sapwood/tree"
)

// wrap makes a file of the main tree's nodes, which start on line 1, and of more elements.
func wrap(nodes string, more ...string) string {
	return `<root BTCPP_format="4" main_tree_to_execute="Main"><BehaviorTree ID="Main">` + nodes + `</BehaviorTree>` + strings.Join(more, "") + `</root>`
}

func named(id, nodes string) string {
	return fmt.Sprintf("<BehaviorTree ID=%q>%s</BehaviorTree>", id, nodes)
}

func parse(text string) (*Document, error) {
	return ReadFS(fstest.MapFS{"a.xml": {Data: []byte(text)}}, "a.xml")
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

type pose struct{ X, Y float64 }

// robot has leaves that note their port's value, and some that write one.
func robot(notes *[]string) *Registry {
	registry := &Registry{Enums: map[string]int{"RED": 1, "BLUE": 2}}
	registry.Add(Agent{}.Models()...)
	registry.Add(
		noter[any]("Note", notes), noter[string]("Text", notes), noter[int]("Int", notes), noter[float64]("Real", notes),
		noter[pose]("Pose", notes), noter[[]int]("Ints", notes), noter[time.Duration]("Time", notes),
		writer("PutInt", 7), writer("PutText", "1;2"), writer("PutPose", pose{3, 4}),
	)
	return registry
}

func noter[T any](id string, notes *[]string) Model {
	in := Input[T]("in", "")
	return Model{ID: id, Ports: []AnyPort{in}, Build: func(e *Element) tree.Node {
		read := in.Reader(e)
		return tree.Action("", func(place *tree.Place) (tree.Status, error) {
			held, err := read(place)
			*notes = append(*notes, fmt.Sprint(held))
			return tree.Success, err
		})
	}}
}

func writer[T any](id string, constant T) Model {
	out := Output[T]("out", "")
	return Model{ID: id, Ports: []AnyPort{out}, Build: func(e *Element) tree.Node { return tree.SetBlackboard("", out.Key(e), constant) }}
}

// run needs synctest's clock, and gives up after an hour on it.
func run(t *testing.T, running *tree.Tree) (tree.Status, error) {
	ctx, cancel := context.WithTimeout(t.Context(), time.Hour)
	defer cancel()
	return running.Run(ctx, 10*time.Millisecond)
}

func TestTreesDoWhatTheySay(t *testing.T) {
	inSequence := func(nodes string, more ...string) string { return wrap("<Sequence>"+nodes+"</Sequence>", more...) }
	const (
		a, b, c = `<Note in="a"/>`, `<Note in="b"/>`, `<Note in="c"/>`
		fail    = `<AlwaysFailure/>`
	)
	for name, test := range map[string]struct{ file, want string }{
		"typed literals":     {inSequence(`<Int in=" 3 "/><Real in="1e-2"/><Pose in="1;2.5"/><Ints in="1; 2;"/><Ints in="json:[4]"/><Time in="1.5s"/><Text in=""/>`), "3|0.01|{1 2.5}|[1 2]|[4]|1.5s||success"},
		"explicit form":      {wrap(`<Control ID="Sequence"><Action ID="Note" in="a"/></Control>`), "a|success"},
		"entries convert":    {inSequence(`<PutInt out="{n}"/><Real in="{n}"/><Text in="{n}"/><PutText out="{s}"/><Pose in="{s}"/><Ints in="{s}"/>`), "7|7|{1 2}|[1 2]|success"},
		"same name":          {inSequence(`<PutInt out="{in}"/><Int in="{=}"/>`), "7|success"},
		"blank output":       {wrap(`<PutInt out=""/>`), "success"},
		"scripts feed ports": {inSequence(`<Script code="n := 2 * 3; p := '1;2'"/><Int in="{n}"/><Pose in="{p}"/>`), "6|{1 2}|success"},
		"ports make entries": {inSequence(`<Script code="x = 'a'; n = 2"/><Note in="{x}"/><Int in="{n}"/>`), "a|2|success"},
		"nothing to copy":    {wrap(`<SetBlackboard value="{none}" output_key="x"/>`), "failure"},
		"blank queue":        {wrap(`<LoopInt queue="" if_empty="FAILURE">` + a + `</LoopInt>`), "failure"},
		"set and unset":      {inSequence(`<SetBlackboard value="5" output_key="n"/><Int in="{n}"/><SetBlackboard value="{n}" output_key="{m}"/><Real in="{m}"/><UnsetBlackboard key="n"/><Int in="{n}"/>`), `5|5|0|Sequence/Int#2: blackboard entry "n" has no value; write it before this node runs`},
		"failed conversion":  {inSequence(`<PutText out="{s}"/><Int in="{s}"/>`), `Sequence/Int: port in reads {s}: "1;2" is not a number`},

		"remapping":         {inSequence(`<SubTree ID="S" x="{outer}" p="5;6"/><Int in="{outer}"/>`, named("S", `<Sequence><PutInt out="{x}"/><Pose in="{p}"/></Sequence>`)), "{5 6}|7|success"},
		"no inheritance":    {inSequence(`<PutInt out="{x}"/><SubTree ID="S"/>`, named("S", `<ScriptCondition code="x == 7"/>`)), `Sequence/S/ScriptCondition: script "x == 7": entry "x" has no value; write it first, or put text in 'quotes'`},
		"autoremap":         {inSequence(`<Script code="x := 1; y := 1; _z := 1"/><SubTree ID="S" _autoremap="true" y="5"/><Note in="{x}"/><Note in="{y}"/><Note in="{_z}"/>`, named("S", `<Script code="x += y; y = 9; _z := 9"/>`)), "6|1|1|success"},
		"root board":        {inSequence(`<SubTree ID="S"/><Int in="{x}"/>`, named("S", `<SubTree ID="T"/>`), named("T", `<PutInt out="{@x}"/>`)), "7|success"},
		"each use its own":  {inSequence(`<SubTree ID="S" v="007"/><SubTree ID="S"/>`, named("S", `<Text in="{v}"/>`), `<TreeNodesModel><SubTree ID="S"><input_port name="v" default="d"/></SubTree></TreeNodesModel>`), "007|d|success"},
		"unlisted port":     {inSequence(`<SubTree ID="S" goal2="e"/>`, named("S", `<Text in="{goal2}"/>`), `<TreeNodesModel><SubTree ID="S"><input_port name="goal" default="d"/></SubTree></TreeNodesModel>`), "e|success"},
		"subtree condition": {inSequence(`<Script code="x := 1"/><SubTree ID="S" _skipIf="x == 1" x="2"/>`+b, named("S", a)), "b|success"},

		"preconditions in order": {wrap(`<Note in="a" _skipIf="true" _successIf="true" _failureIf="true" _onFailure="x := 1" _post="x += 1; y = x"/>`), `Note: script "x += 1; y = x": there is no entry "y"; create it with := in place of =`},
		"successIf":              {inSequence(`<AlwaysFailure _successIf="1 < 2 && 2 < 3" _onSuccess="x := 'yes'"/><Note in="{x}"/>`), "yes|success"},
		"while halts":            {inSequence(`<Script code="go := true"/><Parallel><Sleep msec="900" _while="go" _onHalted="x := 'halted'" _post="x := 'post'"/><Delay delay_msec="50"><Script code="go = false"/></Delay></Parallel><Note in="{x}"/>`), "halted|success"},
		"skipIf only at start":   {inSequence(`<Script code="s := false"/><Sequence _skipIf="s"><Script code="s = true"/><Sleep msec="50"/>` + a + `</Sequence>`), "a|success"},
		"Precondition":           {inSequence(`<Precondition if="false" else="SKIPPED">` + a + `</Precondition><Precondition if="true">` + b + `</Precondition><Precondition if="0">` + c + `</Precondition>`), "b|failure"},

		"Switch":         {inSequence(`<Script code="v := BLUE"/><Switch2 variable="{v}" case_1="RED" case_2="BLUE">` + a + b + c + `</Switch2><Switch2 variable="1.0" case_1="1" case_2="x">` + a + b + c + `</Switch2><Switch2 variable="{none}" case_1="" case_2="x">` + a + b + c + `</Switch2>`), "b|a|c|success"},
		"counts":         {inSequence(`<Script code="n := 2"/><Repeat num_cycles="{n}">` + a + `</Repeat><RetryUntilSuccessful num_attempts="3"><ForceFailure>` + b + `</ForceFailure></RetryUntilSuccessful>`), "a|a|b|b|b|failure"},
		"loops":          {inSequence(`<SetBlackboard value="1;2" output_key="q"/><LoopInt queue="{q}" value="{i}"><Int in="{i}"/></LoopInt><LoopInt queue="{q}">` + a + `</LoopInt><LoopDouble queue="0.5" value="{d}" if_empty="FAILURE"><Real in="{d}"/></LoopDouble>`), "1|2|0.5|failure"},
		"Timeout":        {wrap(`<Timeout msec="100"><Sequence><Sleep msec="80"/>` + a + `<Sleep msec="80"/>` + b + `</Sequence></Timeout>`), "a|failure"},
		"Parallel":       {wrap(`<Parallel success_count="1" failure_count="2">` + fail + a + b + `</Parallel>`), "a|success"},
		"ParallelAll":    {wrap(`<ParallelAll max_failures="2">` + fail + a + `</ParallelAll>`), "a|success"},
		"TryCatch":       {wrap(`<TryCatch>` + fail + a + b + `</TryCatch>`), "b|failure"},
		"RunOnce":        {wrap(`<Repeat num_cycles="2"><RunOnce then_skip="false">` + a + `</RunOnce></Repeat>`), "a|success"},
		"updates":        {wrap(`<Repeat num_cycles="2"><Sequence><RunOnce><PutInt out="{n}"/></RunOnce><SkipUnlessUpdated entry="{n}">` + a + `</SkipUnlessUpdated>` + b + `</Sequence></Repeat>`), "a|b|b|success"},
		"Until":          {inSequence(`<Script code="n := 0"/><Until done="{over}"><History input="{n}" history="{all}" limit="2"><Script code="n += 1; over := n == 3"/></History></Until><Note in="{all}"/>`), "[1 2]|success"},
		"RecoveryNode":   {wrap(`<RecoveryNode number_of_retries="2">` + fail + `<RoundRobin wrap_around="true">` + a + b + `</RoundRobin></RecoveryNode>`), "a|b|failure"},
		"endless Repeat": {wrap(`<Timeout msec="30"><Repeat num_cycles="-1">` + a + `</Repeat></Timeout>`), "a|a|a|failure"},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				var notes []string
				status, err := run(t, tree.New(must(robot(&notes).Build(must(parse(test.file)), "")), nil))
				if notes = append(notes, status.String()); err != nil {
					notes[len(notes)-1] = err.Error()
				}
				if got := strings.Join(notes, "|"); got != test.want {
					t.Errorf("got  %s\nwant %s", got, test.want)
				}
			})
		})
	}
}

func TestSetTakesThePortsType(t *testing.T) {
	board := tree.New(must(robot(nil).Build(must(parse(wrap(`<Sequence><Text in="{s}"/><Int in="{n}"/></Sequence>`))), "")), nil).Board()
	for name, want := range map[string]any{"s": "007", "n": 7, "other": 7.0} {
		err := Set(board, name, "007")
		if entry, _ := board.Lookup(name); entry.Value != want {
			t.Errorf("%s is %#v, %v; want %#v", name, entry.Value, err, want)
		}
	}
	if err := Set(board, "n", "1.5"); err == nil {
		t.Error("an int took 1.5")
	}
}

func TestStandInsReplaceNodesAndSubtrees(t *testing.T) {
	var registry Registry
	for _, id := range []string{"*", "Dock", "Sleep"} {
		registry.StandIn(id, func(e *Element) tree.Node { return tree.Sequence("", e.Children...) })
	}
	document := must(parse(wrap(`<Odd x="1"><Sleep msec="9"/><SubTree ID="Dock"/><SubTree ID="Gone" y="{y}"/><SubTree ID="Kept"/></Odd>`,
		named("Dock", "<AlwaysFailure/>"), named("Kept", "<Beep/>"))))
	running := tree.New(must(registry.Build(document, "")), nil)
	must(running.Tick(t.Context()))
	if got := strings.ReplaceAll(running.String(), " [success]", "+"); got != "Odd+\n├─ Sleep+\n├─ Dock+\n├─ Gone+\n└─ SubTree \"Kept\"+\n   └─ Beep+" {
		t.Errorf("got %s", got)
	}
}

func TestARobotsOwnSayHidesOursAndOurPaletteDoesNot(t *testing.T) {
	registry := robot(nil)
	own := must(parse(wrap(`<Say message="hi"/>`, `<TreeNodesModel><Action ID="Say"><input_port name="message"/></Action></TreeNodesModel>`)))
	if err := registry.Check(own); err != nil {
		t.Error(err)
	}
	var palette strings.Builder
	if err := registry.WritePalette(&palette); err != nil {
		t.Fatal(err)
	}
	registry.Declare(must(parse(palette.String())))
	if _, err := registry.Build(must(parse(wrap(`<Preempt><Int in="1"/></Preempt>`))), ""); err != nil {
		t.Error(err)
	}
}

func TestAPortWithADotReachesItsNode(t *testing.T) {
	const model = `<TreeNodesModel><Action ID="Load"><input_port name="request.name"/></Action></TreeNodesModel>`
	leaf := `<Load request.name="arm"/>`
	for _, text := range []string{wrap(leaf), wrap(leaf, model)} {
		var registry Registry
		registry.StandIn("*", func(*Element) tree.Node { return tree.AlwaysSuccess("") })
		root := must(registry.Build(must(parse(text)), ""))
		if got := root.Port("request.name"); got != "arm" {
			t.Errorf("the node has %v", got)
		}
	}
}
