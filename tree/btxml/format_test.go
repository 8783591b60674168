package btxml

import (
	"regexp"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/sapwood/sapwood/tree"
)

var betweenTags = regexp.MustCompile(`>\s+`)

// unstated makes a file that does not say which format it has.
func unstated(nodes string, more ...string) string {
	return strings.Replace(wrap(nodes, more...), ` BTCPP_format="4"`, "", 1)
}

func TestAFileWithNoFormatIsJudgedByWhatItHoldsAndWrittenInFormat4(t *testing.T) {
	for source, want := range map[string]string{
		`<RetryUntilSuccesful num_attempts="2"><A/></RetryUntilSuccesful>`: `<RetryUntilSuccessful num_attempts="2" _format="3">`,
		`<Control ID="SequenceStar" name=""><A/></Control>`:                `<SequenceWithMemory _format="3"><A/>`,
		`<Parallel threshold="1"><A/></Parallel>`:                          `<Parallel success_count="1" failure_count="-1" _format="3">`,
		`<RoundRobin><A/></RoundRobin>`:                                    `<RoundRobin wrap_around="true">`,
		`<RoundRobin><Sleep seconds="1"/></RoundRobin>`:                    `<RoundRobin wrap_around="true">`,
		`<RoundRobin><Sleep msec="1"/></RoundRobin>`:                       `<RoundRobin><Sleep`,
		`<RoundRobin><A _skipIf="x"/></RoundRobin>`:                        `<RoundRobin><A`,
		`<RoundRobin><Say text="${5}"/></RoundRobin>`:                      `<RoundRobin><Say text="${5}"/>`,
		`<RoundRobin><Say phrase="a"/></RoundRobin>`:                       `<RoundRobin wrap_around="true">`,
		`<RoundRobin><A in="{@b}"/></RoundRobin>`:                          `<RoundRobin><A`,
		`<Parallel><A/></Parallel>`:                                        `<Parallel><A/>`,
		`<A in="=" out="${b}"/>`:                                           `<A in="{=}" out="{b}"/>`,

		`<ReactiveSequence><Action ID="A"/><Action ID="a b"/></ReactiveSequence>`: `<A/><Action ID="a b"/>`,

		`<SubTree ID="S" in="goal" out=""/>`:                     `<SubTree ID="S" in="{goal}"/>`,
		`<SubTree ID="S" in="{goal}"/>`:                          `<SubTree ID="S" in="{goal}"/>`,
		`<SubTree ID="S" in="goal" _autoremap="1"/>`:             `<SubTree ID="S" in="goal" _autoremap="1"/>`,
		`<SubTree ID="S" in="goal" __shared_blackboard="True"/>`: `<SubTree ID="S" _autoremap="true" _format="3"/>`,
		`<SubTreePlus ID="S" in="goal" __autoremap="1"/>`:        `<SubTree ID="S" in="goal" _autoremap="1" _format="3"/>`,

		`<BlackboardCheckBool value_A="{a}" value_B="1" return_on_mismatch="SUCCESS"><A/></BlackboardCheckBool>`: `<Switch2 ` +
			`variable="{a}" case_1="1" name="BlackboardCheckBool"><A/><AlwaysFailure/><AlwaysSuccess/></Switch2>`,
	} {
		got := betweenTags.ReplaceAllString(written(t, must(parse(unstated(source)))), ">")
		if !strings.Contains(got, want) || !strings.Contains(got, `<root BTCPP_format="4"`) {
			t.Errorf("%s\ngot  %s\nwant %s", source, got, want)
		}
	}
}

func TestAFileWithNoFormatKeepsItsSubtreesDefaults(t *testing.T) {
	const model = `<TreeNodesModel><SubTree ID="S"><input_port name="goal" default="dock"/></SubTree></TreeNodesModel>`
	check := `<Switch2 variable="{goal}" case_1="dock" case_2="hall"><AlwaysSuccess/><AlwaysFailure/><AlwaysFailure/></Switch2>`
	root := must(robot(nil).Build(must(parse(unstated(`<SubTree ID="S"/>`, named("S", check), model))), ""))
	if status := must(tree.New(root, nil).Tick(t.Context())); status != tree.Success {
		t.Errorf("got %v", status)
	}
	fromGroot1 := strings.Replace(model, "<input_port", `<input_port name="__shared_blackboard" default="false"/><input_port`, 1)
	if got := written(t, must(parse(unstated(`<SubTree ID="S"/>`, named("S", check), fromGroot1)))); !strings.Contains(got, `_format="3"`) {
		t.Errorf("a file of format 3 was written as %s", got)
	}
}

func TestFormat3KeepsTheFirstTreeOfAnIDAndIgnoresASubtreesModel(t *testing.T) {
	const model = `<TreeNodesModel><SubTree ID="S"><input_port name="goal"/></SubTree></TreeNodesModel>`
	files := fstest.MapFS{
		"a.xml": {Data: []byte(unstated(`<SubTree ID="S"/>`, named("S", "<AlwaysFailure/>"), `<include path="b.xml"/>`, model))},
		"b.xml": {Data: []byte("<root>" + named("S", "<AlwaysSuccess/>") + "</root>")},
	}
	root := must(robot(nil).Build(must(ReadFS(files, "a.xml")), ""))
	if status := must(tree.New(root, nil).Tick(t.Context())); status != tree.Success {
		t.Errorf("got %v", status)
	}
}

func TestAnEndlessRetryOfFormat3DoesNotHangTheTree(t *testing.T) {
	document := must(parse(unstated(`<RetryUntilSuccesful num_attempts="-1"><AlwaysFailure/></RetryUntilSuccesful>`)))
	root := must(robot(nil).Build(document, ""))
	if status := must(tree.New(root, nil).Tick(t.Context())); status != tree.Running {
		t.Errorf("got %v", status)
	}
	var exported strings.Builder
	if err := Write(&exported, root); err != nil || !strings.Contains(exported.String(), `_format="3"`) {
		t.Errorf("wrote %s, %v", &exported, err)
	}
}

func TestBracesOnASubTreeOfFormat3GetAWarning(t *testing.T) {
	var warning *Error
	registry := Registry{OnWarning: func(err *Error) { warning = err }}
	document := must(parse(unstated(`<SubTree ID="S" in="{goal}" __shared_blackboard="false"/>`, named("S", "<AlwaysSuccess/>"))))
	if err := registry.Check(document); err != nil || warning == nil || !strings.Contains(warning.Cause, "{goal}") {
		t.Errorf("got %v, and the warning %v", err, warning)
	}
}

func TestABranchOfFormat3WithTooFewChildrenIsAnErrorOnlyIfItIsTicked(t *testing.T) {
	for first, isTicked := range map[string]bool{"<AlwaysSuccess/>": false, "<AlwaysFailure/>": true} {
		warned := false
		registry := Registry{OnWarning: func(*Error) { warned = true }}
		document := must(parse(unstated("<Fallback>" + first + "<IfThenElse><AlwaysSuccess/></IfThenElse></Fallback>")))
		_, err := tree.New(must(registry.Build(document, "")), nil).Tick(t.Context())
		if !warned || (err != nil) != isTicked {
			t.Errorf("after %s: warned: %t, %v", first, warned, err)
		}
	}
}
