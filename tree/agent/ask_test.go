package agent

import (
	"context"
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"
	"testing/synctest"

	"github.com/sapwood/sapwood"
	"github.com/sapwood/sapwood/internal/decision"
	"github.com/sapwood/sapwood/internal/testkit/stub"
	"github.com/sapwood/sapwood/tree"
	"github.com/sapwood/sapwood/tree/internal/turn"
)

// hesitant gives the answer and the probability that its input names, as in "yes 0.6".
var hesitant = stub.Decider(func(text string, _ sapwood.Question) (option string, probability float64) {
	_, _ = fmt.Sscan(text, &option, &probability)
	return option, probability
})

func noting(log *[]string, name string) tree.Node {
	return tree.Action(name, func(*tree.Place) (tree.Status, error) {
		*log = append(*log, name)
		return tree.Success, nil
	})
}

func TestADoubtGoesToTheUnsureBranchIfThereIsOne(t *testing.T) {
	for _, test := range []struct {
		input       string
		threshold   float64
		bare, below string // what runs without an IfUnsure, and below one
	}{
		{"yes 0.9", 0, "yes", "yes"},
		{"no 0.9", 0, "no", "no"},
		{"yes 0.6", 0, "yes", "unsure"},
		{"no 0.6", 0, "no", "unsure"},
		{"yes 0.6", 0.55, "yes", "yes"},
		{"yes 0.9", 0.95, "no", "unsure"},
	} {
		var log []string
		yes, no := noting(&log, "yes"), noting(&log, "no")
		for kind, node := range map[string]tree.Node{
			"Ask": tree.IfThenElse("", AskWith("", hesitant, Inquiry{Input: sensed, Question: "So?", Threshold: test.threshold}), yes, no),
			"Select": Select("", hesitant, Selection{
				Input: sensed, Threshold: test.threshold, Branches: []Branch{{"yes", nil, yes}, {"no", nil, no}}, Default: Branch{Node: no},
			}),
		} {
			log = nil
			for _, root := range []tree.Node{node, IfUnsure("", node, noting(&log, "unsure"))} {
				bt := tree.New(root, nil)
				sensed.Set(bt.Board(), test.input)
				synctest.Test(t, func(t *testing.T) { mustRun(t, bt, tree.Success) })
			}
			if !slices.Equal(log, []string{test.bare, test.below}) {
				t.Errorf("%s ran %v for %+v", kind, log, test)
			}
		}
	}
}

func TestAnUnsureFarewellEndsNothing(t *testing.T) {
	for line, want := range map[string]bool{"goodbye 0.99": true, "goodbye 0.4": false, "thanks 0.99": false} {
		if _, goodbye, err := NewFarewell(hesitant).Check(t.Context(), line); goodbye != want || err != nil {
			t.Errorf("%s gave %v, %v", line, goodbye, err)
		}
	}
}

// A counter notes the questions of each request, and refuses any with the question "Broken?".
type counter struct {
	stub.Decider
	record[string]
	warmed record[sapwood.Question]
}

func (c *counter) Decide(ctx context.Context, request sapwood.DecideRequest) (sapwood.Decision, error) {
	if decision.IsWarming(ctx) {
		c.warmed.add(request.Questions[0])
		return sapwood.Decision{}, errBroken
	}
	asked := request.Input.Text + ":"
	for _, question := range request.Questions {
		asked += " " + question.Text
	}
	c.add(asked)
	if strings.Contains(asked, "Broken?") {
		return sapwood.Decision{}, errBroken
	}
	return c.Decider.Decide(ctx, request)
}

func TestConditionsOnOneEntryShareOneRequest(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		model := &counter{Decider: func(text string, question sapwood.Question) (string, float64) {
			if strings.Contains(question.Text, text) {
				return sapwood.Yes, 0.9
			}
			return sapwood.No, 0.7
		}}
		other, chance := tree.NewKey[string]("other", ""), tree.NewKey[float64]("chance", "")
		bt := tree.New(tree.Fallback("",
			AskWith("", model, Inquiry{Input: sensed, Question: "A?", Yes: []string{"a"}, No: []string{"b"}, Probability: chance}),
			Ask(model, sensed, "B?"), Ask(model, sensed, "C?"), Ask(model, other, "D?"),
		), nil)
		for _, input := range []string{"C", "A", "B"} {
			sensed.Set(bt.Board(), input)
			mustRun(t, bt, tree.Success)
		}
		if got := model.all(); !slices.Equal(got, []string{"C: A? B? C?", "A: A? B? C?", "B: A? B? C?"}) {
			t.Errorf("the requests were %q", got)
		}
		if got := chance.Get(bt.Board()); math.Abs(got-0.3) > 1e-9 {
			t.Errorf("the probability of yes is %v", got)
		}
	})
}

func TestAQuestionThatIsNotReachedFailsNoOther(t *testing.T) {
	model := &counter{Decider: stub.YesTo("A")}
	bt := tree.New(tree.Fallback("", Ask(model, sensed, "A?"), Ask(model, sensed, "Broken?")), nil)
	sensed.Set(bt.Board(), "A")
	mustRun(t, bt, tree.Success)
}

func TestQuestionsAreWarmedBeforeThereIsAnInput(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		model := &counter{}
		bt := tree.New(tree.Sequence("", tree.Sleep("", period), tree.ForceSuccess("", tree.Fallback("",
			Ask(model, sensed, "A?"), Select("", model, errands(nil)), ChatFarewell("", model),
		))), nil)
		mustRun(t, bt, tree.Success) // though each warm-up fails
		warmed := model.warmed.all()
		if len(warmed) != 3 || slices.ContainsFunc(warmed, func(q sapwood.Question) bool { return !q.Keep }) || model.all() != nil {
			t.Errorf("warmed %v, and asked %v", warmed, model.all())
		}
	})
}

// A rememberer is a parrot with an encoder. It does not repeat what is recalled for it.
type rememberer struct {
	parrot
	stub.Encoder
	last string // message
}

func (r *rememberer) Generate(ctx context.Context, request sapwood.GenerateRequest) (sapwood.Reply, error) {
	if request.Stream == nil { // a summary
		return sapwood.Reply{Text: "talked."}, nil
	}
	r.last = lastMessage(request.Prompt)
	request.Prompt.Messages[len(request.Prompt.Messages)-1].Content = turn.WithoutRecalled(r.last)
	return r.parrot.Generate(ctx, request)
}

func TestAChatRecallsWhatItsContextHasLost(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		model := &rememberer{parrot: parrot{limit: 400}}
		lines := make(chan string, 100)
		lines <- "My ferret answers to Biscuit."
		for i := range 60 {
			lines <- fmt.Sprintf("Line %d of an idle and a dull talk.", i)
		}
		lines <- "Who is my ferret?"
		close(lines)
		mustRun(t, tree.New(Chat(model, &judge{}, lines, nil), nil), tree.Success)
		if !strings.Contains(model.last, `User: "My ferret answers to Biscuit."`) {
			t.Errorf("the last message is %q", model.last)
		}
	})
}
