package btxml

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/sapwood/sapwood"
	"github.com/sapwood/sapwood/internal/testkit/stub"
	"github.com/sapwood/sapwood/tree"
	"github.com/sapwood/sapwood/tree/agent"
)

// A puppet plays every model and device, and notes what it is asked.
type puppet struct {
	mutex sync.Mutex
	notes []string
}

func (p *puppet) note(values ...any) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	p.notes = append(p.notes, strings.TrimSpace(fmt.Sprintln(values...)))
}

func last(prompt sapwood.Prompt) string {
	if len(prompt.Messages) == 0 {
		return prompt.Text
	}
	return prompt.Messages[len(prompt.Messages)-1].Content + prompt.ReplyStart
}

// Choose favours the first completion after "FIRST", and otherwise the second.
func (p *puppet) Choose(_ context.Context, request sapwood.ChooseRequest) (sapwood.Choice, error) {
	c := sapwood.Choice{Index: 1, Probabilities: make([]float64, len(request.Completions))}
	if strings.Contains(last(request.Prompt), "FIRST") {
		c.Index = 0
	}
	c.Text, c.Probabilities[c.Index], c.Probabilities[1-c.Index] = request.Completions[c.Index], 0.99, 0.01
	return c, nil
}

func (p *puppet) Decide(ctx context.Context, request sapwood.DecideRequest) (sapwood.Decision, error) {
	return stub.Decider(func(text string, question sapwood.Question) (string, float64) {
		if strings.Contains(text+question.Text, "FIRST") {
			return question.Answers()[0], 0.99
		}
		return question.Answers()[1], 0.99
	}).Decide(ctx, request)
}

func (p *puppet) Generate(_ context.Context, request sapwood.GenerateRequest) (sapwood.Reply, error) {
	text := last(request.Prompt)
	switch text {
	case "long":
		return sapwood.Reply{}, &sapwood.ContextError{Tokens: 9000, Limit: 4096}
	case "broken":
		return sapwood.Reply{}, fmt.Errorf("the model broke")
	}
	p.note("generate", request.Prompt.Messages, request.MaxTokens, request.Temperature, request.Stop)
	reply := sapwood.Reply{Text: "Re: " + text + ".", Finish: sapwood.FinishEnd}
	if request.Stream != nil {
		return reply, request.Stream(sapwood.Chunk{Text: reply.Text})
	}
	return reply, nil
}

func (p *puppet) Score(_ context.Context, request sapwood.ScoreRequest) (scores []sapwood.Score, _ error) {
	for _, text := range request.Completions {
		scores = append(scores, sapwood.Score{LogProb: -float64(len(request.Prompt.Text + text))})
	}
	return scores, nil
}

func (p *puppet) Likelihood(_ context.Context, request sapwood.LikelihoodRequest) (sapwood.Score, error) {
	return sapwood.Score{LogProb: -float64(len(request.Text))}, nil
}

func (p *puppet) Speak(_ context.Context, request sapwood.SpeakRequest) (sapwood.Speech, error) {
	if request.More != nil {
		for piece := range request.More {
			request.Text += piece
		}
	}
	time.Sleep(time.Second)
	p.note("say", request.Text)
	return sapwood.Speech{Text: request.Text}, nil
}

func (p *puppet) Listen(ctx context.Context, report func(sapwood.Turn)) error {
	report(sapwood.Turn{Stage: sapwood.TurnSpeaking})
	report(sapwood.Turn{Stage: sapwood.TurnEnded, Audio: sapwood.Audio{Samples: []float32{1}, Rate: 1}})
	<-ctx.Done()
	return ctx.Err()
}

func (p *puppet) Transcribe(_ context.Context, request sapwood.TranscribeRequest) (sapwood.Transcript, error) {
	return sapwood.Transcript{Text: "FIRST in " + request.Language}, nil
}

func (p *puppet) agent(lines ...string) Agent {
	typed := make(chan string, len(lines))
	for _, line := range lines {
		typed <- line
	}
	close(typed)
	return Agent{
		Chooser: p, Generator: p, Scorer: p, TextScorer: p, Speaker: p, Listener: p, Transcriber: p, Lines: typed,
		Chat: agent.VoiceChatOptions{ChatOptions: agent.ChatOptions{
			Speaker:  p,
			OnReady:  func() { p.note("ready") },
			OnReply:  func(text string) { p.note("reply", text) },
			OnNotice: func(text string) { p.note("notice", text) },
		}},
	}
}

func (p *puppet) play(t *testing.T, root tree.Node) string {
	status, err := run(t, tree.New(root, nil))
	if p.note(status); err != nil {
		p.note(err)
	}
	return strings.Join(p.notes, "|")
}

func (p *puppet) load(text string, lines ...string) tree.Node {
	var registry Registry
	registry.Add(p.agent(lines...).Models()...)
	registry.StandIn("Drive", func(*Element) tree.Node { return tree.AlwaysSuccess("") })
	return must(registry.Build(must(parse(text)), ""))
}

func TestTheChatFileBehavesAsTheChatDoes(t *testing.T) {
	random, seen := rand.New(rand.NewPCG(3, 4)), ""
	for range 60 {
		lines := make([]string, random.IntN(7))
		for i := range lines {
			lines[i] = []string{"hi", "hi", "more", "", " \r", "long", "broken", "FIRST"}[random.IntN(8)]
		}
		synctest.Test(t, func(t *testing.T) {
			inGo, inXML := &puppet{}, &puppet{}
			a := inGo.agent(lines...)
			want := inGo.play(t, agent.Chat(inGo, inGo, a.Lines, &a.Chat.ChatOptions))
			if got := inXML.play(t, inXML.load(example(t, "chat.xml"), lines...)); got != want {
				t.Errorf("%q:\ngot  %s\nwant %s", lines, got, want)
			}
			seen += want
		})
	}
	for _, event := range []string{"say Goodbye!", "say Re: hi.", "too long", "chat/turn/converse/reply: the model broke"} {
		if !strings.Contains(seen, event) {
			t.Errorf("no conversation had %q", event)
		}
	}
}

func TestEveryModelAndSpeechNodeWorksFromXMLAndIsInThePalette(t *testing.T) {
	tests := [][2]string{
		{`<ReadLine line="{l}"/><Ask input="{l}" question="Is it?"/><Say text="{l}"/><Ask input="no" question="Is it?"/>`, "say FIRST|failure"},
		{`<CompletionCondition input="x" completions="a;b" accept="b" answer="{a}" probability="{p}" _onSuccess="a += '' .. p"/><Say text="{a}"/><CompletionCondition input="FIRST" completions="a;b" threshold="0.995"/>`, "say b0.99|failure"},
		{`<Select input="x" descriptions="one; two" answer="{a}"><AlwaysFailure/><Say text="{a}"/></Select><Select input="x" descriptions="a;b" threshold="1"><AlwaysFailure/><AlwaysFailure/><Say text="unsure"/></Select>`, "say two|say unsure|success"},
		{`<IfUnsure><Ask input="FIRST" question="Is it?" yes="a | b" no="c" threshold="0.995" probability="{p}"/><Say text="{p}"/></IfUnsure>`, "say 0.99|success"},
		{`<Generate input="42" system="Be brief." max_tokens="9" temperature="0.5" stop="a;b" output="{o}"/><Say text="{o}"/>`, "generate [{system Be brief.} {user 42}] 9 0.5 [a b]|say Re: 42.|success"},
		{`<LogLikelihood input="ab" chat="false" completions=" c; de" log_probs="{l}"/><LoopDouble queue="{l}" value="{p}"><Say text="{p}"/></LoopDouble>`, "say -4|say -5|success"},
		{`<RollingLogLikelihood input="abc" log_prob="{p}"/><ScriptCondition code="p == -3"/>`, "success"},
		{`<SetBlackboard output_key="q" value="It is one. It is two."/><SplitSentences queue="{q}"/><Speak queue="{q}"/><Speak queue="{q}"/>`, "say It is one.\nIt is two.|failure"},
		{`<Listen audio="{a}"/><Transcribe audio="{a}" text="{w}" language="de"/><Say text="{w}"/>`, "say FIRST in de|success"},
		{`<Inverter><ChatHear/></Inverter><ChatHear/><ChatFarewell/><ChatReply system="S"/><ChatGoodbye goodbye="Ciao."/>`, "ready|ready|generate [{system S} {user FIRST}] 256 0.5 []|reply Re: FIRST.|say Re: FIRST.|reply Ciao.|say Ciao.|success"},
		{`<VoiceChat system="S" goodbye="Ciao."/>`, "generate [{system S} {user Hello}] 1 0.5 []|ready|reply Ciao.|say Ciao.|success"},
	}
	for _, test := range tests {
		synctest.Test(t, func(t *testing.T) {
			p := &puppet{}
			if got := p.play(t, p.load(wrap("<Sequence>"+test[0]+"</Sequence>"), " ", "FIRST")); got != test[1] {
				t.Errorf("%s\ngot  %s\nwant %s", test[0], got, test[1])
			}
		})
	}

	var palette strings.Builder
	if err := robot(nil).WritePalette(&palette); err != nil {
		t.Fatal(err)
	}
	var imported Registry
	imported.Declare(must(parse(palette.String())))
	for _, test := range tests {
		if err := imported.Check(must(parse(wrap("<Sequence>" + test[0] + "</Sequence>")))); err != nil {
			t.Errorf("against the palette: %v", err)
		}
	}
	for _, model := range agent.Models() {
		isTested := slices.ContainsFunc(tests, func(test [2]string) bool { return strings.Contains(test[0], "<"+model.ID) })
		if !isTested && !strings.HasSuffix(model.ID, "Image") { // those have a test of their own
			t.Errorf("%s is not tested", model.ID)
		}
	}
}

func TestTheOrdersExampleObeys(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		p := &puppet{}
		if got := p.play(t, p.load(example(t, "orders.xml"), "FIRST", "x", "x")); got != "say I am at the kitchen.|say I am at the dock.|say I am at the dock.|success" {
			t.Errorf("got %s", got)
		}
	})
}

func TestAMissingModelIsAnError(t *testing.T) {
	document, registry := must(parse(wrap(`<Ask input="a" question="b"/>`))), robot(nil)
	if _, err := registry.Build(document, ""); err == nil || err.Error() != "a.xml:1: Ask needs the Chooser of the btxml.Agent, which is nil" {
		t.Errorf("got %v", err)
	}
}

func TestNeedsAreThoseOfTheNodesThatWillRun(t *testing.T) {
	const tell = `<Tell text="Hi"/>`
	for nodes, want := range map[string]Needs{
		`<Ask input="a" question="b"/>`:                                     {Model: true},
		`<DescribeImage image="{a}"/>`:                                      {Model: true, Generator: true, Vision: true, OnlyVision: true},
		`<AskImage image="{a}" question="b"/><Ask input="a" question="b"/>`: {Model: true, Vision: true},
		`<ReadImage path="a" image="{a}"/><Ask input="a" question="b"/>`:    {Model: true},
		`<ReadImage path="a" image="{a}"/><Generate input="{a}"/>`:          {Model: true, Generator: true, Vision: true},
		`<Say text="a"/>`:         {}, // it is stood in for
		`<ChatHear/><ChatReply/>`: {Model: true, Generator: true, Encoder: true, Speaker: true, Lines: true},
		`<VoiceChat/>`:            {Model: true, Generator: true, Encoder: true, Speaker: true, Listener: true, Transcriber: true},
		`<Conversation><Question><On number="n" intent="">` + tell + `</On></Question></Conversation>`: {Speaker: true, Channel: true},
		`<Conversation><Question><On intent="go">` + tell + `</On></Question></Conversation>`:          {Model: true, Speaker: true, Channel: true},
	} {
		registry := robot(nil)
		registry.StandIn("Say", func(*Element) tree.Node { return tree.AlwaysSuccess("") })
		got, err := registry.Needs(must(parse(wrap(`<Sequence><Say text="a"/>`+nodes+`</Sequence>`))), "")
		if got != want || err != nil {
			t.Errorf("%s needs %+v, %v", nodes, got, err)
		}
	}
}

func TestWhatStopsARunHasAnErrorOfItsOwn(t *testing.T) {
	needs := func(registry *Registry, text string) error {
		_, err := registry.Needs(must(parse(text)), "")
		return err
	}
	for text, want := range map[string]error{
		wrap(`<Teleport/>`): ErrNoCode,
		wrap(`<Lift/>`, `<TreeNodesModel><Action ID="Lift"/></TreeNodesModel>`): ErrNoCode,
		wrap(`<Conversation><ReadLine/></Conversation>`):                        ErrSharedLines,
	} {
		if err := needs(robot(nil), text); !errors.Is(err, want) {
			t.Errorf("%s gave %v", text, err)
		}
	}
	if err := needs(robot(nil), wrap(`<Sleep msec="register it"/>`)); err == nil || errors.Is(err, ErrNoCode) {
		t.Errorf("a wrong port gave %v", err)
	}
	registry := robot(nil)
	registry.StandIn("Lift", func(*Element) tree.Node { return tree.AlwaysSuccess("") })
	if unused, _ := errors.AsType[*UnusedStandInError](needs(registry, wrap(`<AlwaysSuccess/>`))); unused == nil || unused.ID != "Lift" {
		t.Errorf("got %v", unused)
	}
}

// An asker keeps the last choice that it was asked for.
type asker struct{ request sapwood.ChooseRequest }

func (a *asker) Choose(_ context.Context, request sapwood.ChooseRequest) (sapwood.Choice, error) {
	a.request = request
	return sapwood.Choice{Probabilities: make([]float64, len(request.Completions))}, nil
}

func TestRepliesThatBeginOneAnotherAreComparedWhole(t *testing.T) {
	for ports, want := range map[string]bool{
		`completions="10;1"`: true, `completions="1;2"`: false, `completions="1;10" end_of_turn="false"`: false, `completions="1;10" chat="false"`: false,
	} {
		model := &asker{}
		var registry Registry
		registry.Add(Agent{Chooser: model}.Models()...)
		root := must(registry.Build(must(parse(wrap(`<CompletionCondition input="Rate it." `+ports+`/>`))), ""))
		must(tree.New(root, nil).Run(t.Context(), time.Millisecond))
		if model.request.EndOfTurn != want {
			t.Errorf("with %s, EndOfTurn is %v", ports, !want)
		}
	}
}
