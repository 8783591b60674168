package dialog

import (
	"testing"

	"github.com/sapwood/sapwood"
	"github.com/sapwood/sapwood/internal/testkit/stub"
	"github.com/sapwood/sapwood/tree"
	"github.com/sapwood/sapwood/tree/agent"
)

func hesitant() *fake {
	return &fake{replies: []string{"Fine."}, picks: map[string]string{
		"peckish": "fetch_food?", "hungry": "fetch_food", "mop": "clean", "go ahead": "yes", "wrong": "no",
		"rude": "yes", "cheeky": "yes?", "odd": "no?", "huge": "large", "biggish": "large?", "hm": "wave?",
	}}
}

func TestAnUnsureIntentIsAskedAbout(t *testing.T) {
	routes := []tree.Node{
		intent("fetch_food", Tell("Food, for {{ message.text }}.")), Helper(Tell("Pardon?")),
		intent("clean", ask("Where?", on(OneOf("room", "hall"), Tell("Cleaning.")))),
	}
	play(t, hesitant().options(), ask("Well?", routes...), "Well? / > peckish / Food, for peckish. / (end)")

	const asked = "Well? / > peckish / Did you mean: fetch food? / "
	root := ask("Well?", append(routes, OnUnsure(Tell("Did you mean: {{ context.guess }}?")))...)
	play(t, hesitant().options(), root,
		"Well? / > hungry / Food, for hungry. / (end)",
		"Well? / > tuba / Pardon? / Well?",
		asked+"> Yes please. / Food, for peckish. / (end)",
		asked+"> go ahead / Food, for peckish. / (end)",
		asked+"> no / Well? / > yes / Pardon? / Well?",
		asked+"> that's wrong / Well?",
		asked+"> yes, but not now / Pardon? / Well?",
		asked+"> no, mop up / Where?",
		asked+"> tuba / Pardon? / Well? / > yes / Pardon? / Well?",
		"Well? / > mop / Where? / > peckish / Did you mean: fetch food? / > yes / Food, for peckish. / Where? / > hall / Cleaning. / (end)",
		"Well? / > mop / Where? / > peckish / Did you mean: fetch food? / > no / Where?",
	)
	play(t, hesitant().options(), ask("Well?", append(routes, OnUnsure(tree.AlwaysFailure("")))...), "Well? / > peckish / Well? / > yes / Pardon? / Well?")
}

func TestEveryDecidingNodeCanTakeAnUnsureBranch(t *testing.T) {
	size := sequence(Fill("context.size", "Which size?", []byte(`{"enum": ["large", "small"]}`)), Tell("{{ context.size }}."))
	gesture := Improvise("", Improvisation{MaxSteps: 1}, Allow(Skill{Name: "wave"}, Tell("(waves)")), Allow(Skill{Name: "nod"}, Tell("(nods)")))
	rail := Rail{Question: "Rude?", Refusal: "Hush."}
	for _, test := range []struct {
		node        tree.Node
		bare, below string
	}{
		{always(size), "> biggish / large.", "> huge / large. / > biggish / Unsure: large."},
		{always(gesture), "> hm / (waves)", "> so / (nods) / > hm / Unsure: wave."},
		{ask("Well?", intent("fetch_food", Tell("Food."))), "Well? / > peckish / Food.", "Well? / > peckish / Unsure: fetch food."},
		{InputRail(rail, always(Tell("Passed."))), "> cheeky / Hush. / > odd / Passed.", "> rude / Hush. / > hi / Passed. / > odd / Unsure: no."},
		{OutputRail(rail, always(Tell("{{ message.text }}"))), "> cheeky / Hush. / > odd / odd", "> rude / Hush. / > cheeky / Unsure: yes."},
	} {
		model := hesitant()
		play(t, model.options(), test.node, test.bare)
		play(t, model.options(), agent.IfUnsure("", test.node, Tell("Unsure: {{ context.guess }}.")), test.below)
	}
}

func TestARailsThresholdIsTheProbabilityThatBlocks(t *testing.T) {
	for threshold, script := range map[float64]string{0.3: "> odd / Hush. / > hi / Passed.", 0.7: "> cheeky / Passed. / > rude / Hush."} {
		play(t, hesitant().options(), InputRail(Rail{Question: "Rude?", Refusal: "Hush.", Threshold: threshold}, always(Tell("Passed."))), script)
	}
}

func TestNestedRailsShareOneRequest(t *testing.T) {
	model := hesitant()
	root := InputRail(Rail{Question: "A?", Refusal: "Outer."}, InputRail(Rail{Question: "B?", Refusal: "Inner."}, always(Tell("Passed."))))
	if play(t, model.options(), root, "> hi / Passed. / > rude / Outer."); model.choices != 2 {
		t.Errorf("two messages took %d requests", model.choices)
	}
}

func TestAConversationResumesInItsUnsureBranch(t *testing.T) {
	size := Fill("context.size", "Which size?", []byte(`{"enum": ["large", "small"]}`))
	root := unnamed("Well?", agent.IfUnsure("", sequence(Tell("Once."), size), unnamed("{{ context.guess }}?", Tell("Good."))))
	store := &shelf{}
	for _, script := range []string{"Well? / > biggish / Once. / large?", "large? / > yes / Good. / (end)"} {
		play(t, &Options{Chooser: hesitant(), History: open(t, HistoryOptions{Store: store})}, root, script)
	}
}

func TestAConfirmedRouteDecidesAboutTheFirstMessage(t *testing.T) {
	model := hesitant()
	model.picks["hello"] = "wave"
	size := sequence(Fill("context.size", "Which size?", []byte(`{"enum": ["large", "small"]}`)), Tell("{{ context.size }}."))
	gesture := Improvise("", Improvisation{MaxSteps: 1}, Allow(Skill{Name: "wave"}, Tell("(waves)")), Allow(Skill{Name: "nod"}, Tell("(nods)")))
	root := ask("Well?", intent("fetch_food", gesture, size), OnUnsure(Tell("Food?")))
	play(t, model.options(), root, "Well? / > hello, I have a huge, peckish dog / Food? / > yes / (waves) / large. / (end)")
}

func TestAYesOrANoInMoreWordsNeedsNoExample(t *testing.T) {
	root := ask("Right?", intent("yes", Tell("Good.")), intent("no", Tell("Pity.")), Otherwise(Tell("Pardon?")))
	for reply, want := range map[string]string{
		"yes I am 20": "Good.", "Yeah, that is my name": "Good.", "no, you misheard me": "Pity.", "nope": "Pity.",
		"yes, but not now": "Pardon?", "no idea": "Pardon?", "okay so who is it": "Pardon?", "yes... no wait": "Pardon?",
		"I didn't say yes": "Pardon?", "no onions": "Pardon?", "yes if it's a friend": "Pardon?", "yes?": "Good.",
	} {
		play(t, (&fake{}).options(), root, "Right? / > "+reply+" / "+want)
	}
}

func TestAWeakGuessGivesWayToAValue(t *testing.T) {
	options := &Options{Chooser: stub.Decider(func(string, sapwood.Question) (string, float64) { return sapwood.None, 0.5 })}
	stop := On(Match{Intent: Intent{Name: "stop"}, Preempt: true}, Tell("Stopped."))
	root := ask("Table?", on(Number("table"), Tell("Coming.")), stop, intent("help", Tell("Helping.")), OnUnsure(Tell("Did you mean it?")))
	play(t, options, root, "Table? / > table 4, by the window / Coming.", "Table? / > eek / Stopped.")
}
