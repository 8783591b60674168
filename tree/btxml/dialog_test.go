package btxml

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/sapwood/sapwood"
	"github.com/sapwood/sapwood/internal/testkit/stub"
	"github.com/sapwood/sapwood/tree"
	"github.com/sapwood/sapwood/tree/dialog"
)

// A parrot writes its replies in turn, and says yes only of a rude text.
type parrot struct {
	sapwood.Chooser
	replies []string
}

func (p *parrot) Decide(ctx context.Context, request sapwood.DecideRequest) (sapwood.Decision, error) {
	return stub.Decider(func(text string, question sapwood.Question) (string, float64) {
		if question.None != nil || strings.Contains(text, "rude") {
			return question.Answers()[0], 1
		}
		return sapwood.No, 1
	}).Decide(ctx, request)
}

func (p *parrot) Generate(_ context.Context, r sapwood.GenerateRequest) (reply sapwood.Reply, _ error) {
	if reply.Text, p.replies = p.replies[0], p.replies[1:]; r.Stream != nil {
		return reply, r.Stream(sapwood.Chunk{Text: reply.Text})
	}
	return reply, nil
}

func TestEveryDialogueNodeWorksFromXML(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		_, _ = fmt.Fprint(w, r.Header.Get("X-Key"), r.URL.Path)
	}))
	defer server.Close()
	text := wrap(`<Conversation properties="key=7 | api=` + server.URL + `"><InputRail question="Is it bad?" refusal="No."><Sequence>
		<Question prompts="{{ false || true }}? | a\|b?">
			<On pattern="code=[a-z]\d|x" one_of="size=small/little, big"><Question><Otherwise><Tell text="{{ context.size }}"/></Otherwise></Question></On>
			<OnChange><Tell text="Changed."/></OnChange><OnSilence for="1m"><Tell text="Hello?"/></OnSilence><Helper><Tell text="Eh?"/></Helper>
			<OnUnsure><Tell text="Really?"/></OnUnsure>
		</Question>
		<Silence for="1ms"/><SetField field="global.n" value="tree.key + 1"/><Compare if="global.n == 8"/>
		<HTTPRequest url="{{ tree.api }}/{{ context.code }}" headers="X-Key={{ global.n }}" field="context.got"/><Tell text="{{ context.got }}"/>
		<Value instruction="A word." field="volatile.word"/><ScriptCondition code="word == 'jam'"/>
		<Improvise description="Go on."><Allow action="talk" description="Talks."><Reply tools="note" max_steps="1"/></Allow></Improvise>
		<OutputRail question="Is it bad?" blocked="a | b" passed="c" threshold="0.9" refusal="Hush."><Tell text="rude :{ | never"/></OutputRail>
		<End/><AlwaysFailure/></Sequence></InputRail></Conversation>`)
	model, noted := &parrot{replies: []string{`{"answer": "jam"}`, `{"answer": [{"action": "talk"}]}`, "5", "Done."}}, 0
	note := dialog.NewTool("note", "", func(_ context.Context, n int) (int, error) { noted = n; return n, nil })
	script := must(dialog.ParseScript("true?\n> rude\nNo.\na|b?\n> what\nEh?\ntrue?\n(silence 1m)\nHello?\na|b?\n> b2, big\n> c3, little\nChanged.\n> note 5\nsmall\n8/c3\nDone.\nHush.\n(end)"))
	err := script.Play(t.Context(), func(channel dialog.Channel, clock tree.Clock) (*tree.Tree, error) {
		var registry Registry
		registry.Add(Agent{Chooser: model, Generator: model, Channel: channel, Tools: []dialog.Tool{note}}.Models()...)
		root, err := registry.Build(must(parse(text)), "")
		return tree.New(root, &tree.Options{Clock: clock}), err
	})
	if err != nil || noted != 5 {
		t.Errorf("got %v, and the tool got %d", err, noted)
	}
	for _, model := range dialog.Models() {
		if !strings.Contains(text, "<"+model.ID) {
			t.Errorf("%s is not tested", model.ID)
		}
	}
}

func TestAGivenPropertyTakesTheTypeOfTheFiles(t *testing.T) {
	text := wrap(`<Conversation properties="age=18 | code=x | n=7"><Tell text="{{ tree.age + 1 }} {{ tree.code + '!' }} {{ tree.n % 4 }} :{ | b"/></Conversation>`)
	for age, want := range map[string]string{"21": "<nil>", "adult": `the property age is given as "adult"`} {
		err := must(dialog.ParseScript("22 12! 3 :{\n(end)")).Play(t.Context(), func(channel dialog.Channel, _ tree.Clock) (*tree.Tree, error) {
			var registry Registry
			registry.Add(Agent{Channel: channel, Dialog: dialog.Options{Properties: map[string]any{"age": age, "code": "12"}}}.Models()...)
			root, err := registry.Build(must(parse(text)), "")
			return tree.New(root, nil), err
		})
		if !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("%s gave %v, want %s", age, err, want)
		}
	}
}

func TestCheckFindsWhatADialogueWouldRefuseWhenItRuns(t *testing.T) {
	const tell = `<Tell text="Hi"/>`
	number := func(bounds string) string {
		return wrap(`<Conversation><Question><On number="n=` + bounds + `">` + tell + `</On></Question></Conversation>`)
	}
	for _, test := range [][2]string{
		{wrap(`<Value field="volatile.dest" instruction="Where to?"/>`), "Value must be below a Conversation"},
		{wrap(`<Sequence><Conversation>` + tell + `</Conversation><HTTPRequest url="http://localhost/"/></Sequence>`), "HTTPRequest must be below"},
		{wrap(`<SubTree ID="S"/>`, named("S", tell)), "Tell must be below a Conversation"},
		{wrap(`<Sequence><SubTree ID="S"/><SubTree ID="S"/></Sequence>`, named("S", `<Conversation>`+tell+`</Conversation>`)), "only one Conversation"},
		{wrap(`<Conversation><Value field="context.a" instruction="A?" type='{"type": "text"}'/></Conversation>`), "a schema that a local model refuses"},
		{wrap(`<Conversation><Improvise description="Go."><Allow action="a" description="A." argument='{"not": {}}'>` + tell + `</Allow></Improvise></Conversation>`), "a local model refuses"},
		{number("1-5"), "write its bounds as in"},
		{number("1...5"), "write its bounds as in"},
		{number("5..1"), "lower bound first"},
		{number(" -0.5 .. "), "<nil>"},
		{wrap(`<Conversation><SubTree ID="S"/></Conversation>`, named("S", tell)), "<nil>"},
	} {
		if err := check(test[0]); !strings.Contains(fmt.Sprint(err), test[1]) {
			t.Errorf("%s\ngave %v, want %q", test[0], err, test[1])
		}
	}
}

func TestARoutePreemptsAndAGuessIsConfirmedInXML(t *testing.T) {
	document := must(parse(wrap(`<Conversation><Question loop="true">
		<On intent="drive" examples="go"><Sequence><Tell text="Going."/><Sleep msec="3600000"/></Sequence></On>
		<On intent="stop" examples="stop" preempt="true"><Tell text="Stopped."/></On>
		<OnUnsure><Tell text="Did you mean: {{ context.guess }}?"/></OnUnsure></Question></Conversation>`)))
	model := stub.Decider(func(string, sapwood.Question) (string, float64) { return "drive", 0.6 })
	script := must(dialog.ParseScript("> onward\nDid you mean: drive?\n> yes\nGoing.\n> stop\nStopped."))
	var registry Registry
	err := script.Play(t.Context(), func(channel dialog.Channel, clock tree.Clock) (*tree.Tree, error) {
		registry.Add(Agent{Chooser: model, Channel: channel}.Models()...)
		root, err := registry.Build(document, "")
		return tree.New(root, &tree.Options{Clock: clock}), err
	})
	if needs := must(registry.Needs(document, "")); err != nil || !needs.Preempt || !needs.Encoder {
		t.Errorf("got %v, and it needs %+v", err, needs)
	}
}
