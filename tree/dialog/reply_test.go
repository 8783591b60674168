package dialog

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/sapwood/sapwood"
	"github.com/sapwood/sapwood/tree"
)

func TestReplySeesInstructionsSampleAndAlternatingTurns(t *testing.T) {
	model := &fake{replies: []string{"Fine."}}
	options := model.options()
	options.Instructions, options.Sample = "Be brief.", "Bot: Yo."
	play(t, options, tree.Sequence("", Tell("One."), Tell("Two."), always(Reply("", &ReplyOptions{Instructions: "Call me {{ 1 + 1 }}."}))), "One. / Two. / > Well? / Fine.")
	wantIn(t, model.prompts, "<system>Be brief.\n\nCall me 2.", "Bot: Yo.\n<user>", "<assistant>One.\n\nTwo.\n<user>Well?\n")
}

func TestValuesAreTyped(t *testing.T) {
	model, items := &fake{replies: []string{`{"answer": ["tea", "jam"]}`, `{"answer": 3}`}}, tree.NewKey[[]string]("items", "")
	play(t, model.options(), always(Value("The order.", items), Fill("context.n", "Count {{ volatile.items }}.", []byte(`{"type": "integer"}`)), Tell("{{ context.n + 1 }}")), "> tea \"and\" jam / 4")
	wantIn(t, model.prompts[1], `User: "tea \"and\" jam"`, "Count tea, jam.")
}

func TestAPlanRunsOnlyWhatIsAllowed(t *testing.T) {
	root := always(Improvise("", Improvisation{Description: "Greet.", MaxSteps: 3},
		Allow(Skill{Name: "say", Argument: []byte(`{"type": "string"}`)}, Tell("{{ message.argument }}")), Allow(Skill{Name: "wave"}, Tell("(waves)"))))
	model := &fake{replies: []string{`{"answer": [{"action": "wave"}, {"action": "say", "argument": "{{ 1 }}"}, {"action": "wave"}]}`, `{"answer": [{"action": "wave"}]}`}}
	play(t, model.options(), root, "> hi / (waves) / {{ 1 }} / (waves) / > hi / (waves)")
	model = &fake{replies: []string{`{"answer": [{"action": "wave"}, {"action": "drive"}]}`}}
	wantIn(t, tryPlay(t, model.options(), root, "> hi / (waves)"), `planned "drive", which is not allowed`)
}

func TestAPlanOfOneStepIsScoredOnTheLastMessage(t *testing.T) {
	root := always(Improvise("", Improvisation{MaxSteps: 1},
		Allow(Skill{Name: "wave"}, Tell("(waves)")), Allow(Skill{Name: "count", Argument: []byte(`{"type": "integer"}`)}, Tell("{{ message.argument }}"))))
	model := &fake{picks: map[string]string{"hi": "wave", "count": "count"}, replies: []string{`{"answer": [{"action": "count", "argument": 3}]}`}}
	if play(t, model.options(), root, "> hi / (waves) / > count / 3 / > hi / (waves)"); len(model.prompts) != 1 || strings.Contains(model.prompts[0], "wave:") {
		t.Errorf("only the argument needed writing, and the prompts were %q", model.prompts)
	}
	model.err = &sapwood.ContextError{}
	play(t, model.options(), root, "> long / (end)")
}

func TestASkillKeepsItsArgumentThroughAQuestion(t *testing.T) {
	confirm := ask("Play {{ message.argument }}?", intent("yes", Tell("{{ message.text }}: {{ message.argument }}")))
	root := Improvise("", Improvisation{}, Allow(Skill{Name: "play", Argument: []byte(`{"type": "string"}`)}, confirm))
	model := &fake{replies: []string{`{"answer": [{"action": "play", "argument": "jazz"}]}`}}
	play(t, model.options(), root, "Play jazz? / > eh / Play jazz? / > yes / yes: jazz / (end)")
}

func TestRailsBlockAndStayOn(t *testing.T) {
	model := &fake{picks: map[string]string{"rude": "yes", "secret": "yes"}, replies: []string{"Well.\nThe secret is 7. Bye."}}
	options := model.options()
	options.History = &History{}
	guarded := func(child tree.Node) tree.Node {
		return InputRail(Rail{Question: "Bad?", Refusal: "No secret for you."}, OutputRail(Rail{Question: "Leak?", Refusal: "Hush."}, child))
	}
	play(t, options, guarded(always(Reply("", nil), Tell("A secret!"))), "> rude / No secret for you. / > hi / Well. Hush. / Hush. / > rude / No * / > hi / Well. Hush. / Hush.")
	if kept := fmt.Sprint(options.History.Load()); strings.Contains(kept, "rude") || strings.Contains(kept, "7") {
		t.Errorf("the history has %q", kept)
	}
	play(t, model.options(), tree.Sequence("", guarded(Tell("A secret!")), Tell("A secret!")), "Hush. / A secret! / (end)")
	wantIn(t, tryPlay(t, nil, guarded(Tell("Hi.")), "Hi."), "set the conversation's Chooser")
	model.err = errors.New("the model is down")
	wantIn(t, tryPlay(t, model.options(), guarded(Tell("Hi.")), "Hi."), "the model is down")
	model.err = &sapwood.ContextError{}
	play(t, model.options(), guarded(always(Tell("Passed."))), "> long / No secret for you.")
}

func TestARailAboveTheConversationGuardsAllOfIt(t *testing.T) {
	model := &fake{picks: map[string]string{"secret": "yes"}}
	script, err := ParseScript("Hush.\n(end)")
	must(t, err)
	must(t, script.Play(t.Context(), func(channel Channel, _ tree.Clock) (*tree.Tree, error) {
		return tree.New(OutputRail(Rail{Question: "Leak?", Refusal: "Hush."}, Conversation("", channel, model.options(), Tell("A secret!"))), nil), nil
	}))
}

func TestAValueTakesItsEntrysType(t *testing.T) {
	speed, stops := tree.NewKey[float64]("speed", ""), tree.NewKey[[]string]("stops", "")
	root := tree.Sequence("", SetField("volatile.n", "2"), SetField("volatile.n", "volatile.n / 4"), SetField("volatile.speed", "3"),
		Fill("volatile.stops", "Where?", []byte("true")), Tell("{{ volatile.n }} {{ volatile.speed }} {{ volatile.stops }}"), SetField("volatile.speed", "'fast'"),
	).Before(func(place *tree.Place) {
		if place.Status() != tree.Running {
			speed.Set(place.Board(), 1.5)
			stops.Set(place.Board(), nil)
		}
	})
	model := &fake{replies: []string{`{"answer": ["hall", "dock"]}`}}
	wantIn(t, tryPlay(t, model.options(), root, "0.5 3 hall, dock / (end)"), `line 2`, `the entry speed is a float64, and cannot hold "fast"`)
}

func TestWordsStayTextInsideABodysStrings(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		_, _ = fmt.Fprintf(w, "%s %s", r.URL.RawQuery, body)
	}))
	defer server.Close()
	request := Request{URL: "{{ tree.api }}/?key={{ tree.key }}", Body: `["{{ message.text }}", "\"{{ 1 }}", {{ 1 }}]`, Field: "context.got"}
	play(t, &Options{Properties: map[string]any{"api": server.URL, "key": "a+b c"}}, always(HTTPRequest("", request), Tell("{{ context.got }}")),
		`> ,2, / key=a%2Bb%20c [",2,", "\\"1", 1] / > a", "b / * ["a\\", \\"b", *`)
}

func TestARequestKeepsWordsAsTextAndKeepsItsLimits(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch body, _ := io.ReadAll(r.Body); r.URL.Query().Get("q") {
		case "slow":
			<-r.Context().Done()
		case "big":
			_, _ = w.Write(make([]byte, 501))
		case "gone":
			http.NotFound(w, r)
		default:
			_, _ = fmt.Fprintf(w, `{"path": %q, "keys": %d, "body": %s}`, r.URL.EscapedPath(), len(r.URL.Query()), body)
		}
	}))
	defer server.Close()
	fetch := func(timeout time.Duration) tree.Node {
		request := Request{URL: "{{ tree.api }}/a/{{ message.text }}?q={{ message.text }}", Body: `{"said": {{ message.text }}}`, Field: "context.got", Timeout: timeout, MaxBytes: 500, Client: server.Client()}
		return always(tree.IfThenElse("", HTTPRequest("", request), Tell("{{ context.got.path }} {{ context.got.keys }} {{ context.got.body.said }}"), Tell("{{ context.error }}")))
	}
	options := &Options{Properties: map[string]any{"api": server.URL}}
	play(t, options, fetch(0), `> ../b?c=1&d="# e / /a/..%2Fb%3Fc%3D1%26d%3D%22%23%20e 1 ../b?c=1&d="# e / > .. / * only dots * / > big / * limit of 500 bytes / > gone / * 404 Not Found`)
	play(t, options, fetch(20*time.Millisecond), "> slow / no answer within 20ms")
}

func TestAClassifierNeedsNoModelForAnExample(t *testing.T) {
	_, err := NewClassifier(nil, []Intent{{"a", []string{"Hi!"}}, {"b", []string{"hi"}}}, 0)
	wantIn(t, err, "both a and b")

	model := &fake{picks: map[string]string{"hello": "greet?"}}
	c, err := NewClassifier(model, []Intent{{"greet", []string{"Hi!"}}}, 0.7)
	must(t, err)
	for text, want := range map[string]Classification{"HI": {"greet", 1}, "hello": {"", 0.4}, "tuba": {"", 1}} {
		if found, err := c.Classify(t.Context(), text); found != want || err != nil {
			t.Errorf("%s gave %v, %v", text, found, err)
		}
	}
	if model.choices != 2 {
		t.Errorf("the model was asked %d times", model.choices)
	}
}
