package agent

import (
	"context"
	"reflect"
	"strings"
	"sync/atomic"
	"time"

	"github.com/sapwood/sapwood"
	"github.com/sapwood/sapwood/internal/decide"
	"github.com/sapwood/sapwood/internal/decision"
	"github.com/sapwood/sapwood/tree"
	"github.com/sapwood/sapwood/tree/internal/deciding"
	"github.com/sapwood/sapwood/tree/internal/service"
)

// An Inquiry is what [AskWith] asks. It needs a Question, and an Input or an Image.
type Inquiry struct {
	Input tree.Key[string]
	Image tree.Key[sapwood.Image] // for a vision model
	// Question has the answer yes or no.
	Question string
	// Yes and No are examples of texts that have each answer.
	Yes, No []string
	// Threshold is the least probability of a yes or a no that is sure. With zero, the likelier
	// answer counts, or below an [IfUnsure], the model's own threshold.
	Threshold float64
	// Probability receives that of yes, for each new answer.
	Probability tree.Key[float64]
	// MaxAge is as in a [Question].
	MaxAge time.Duration
}

var (
	yesOrNo     = tree.Constant[string]("question", "A question with the answer yes or no.")
	yesExamples = examplesPort("yes", "Texts whose answer is yes, with | between them.")
	noExamples  = examplesPort("no", "Texts whose answer is no, likewise.")
	sureFrom    = tree.Constant[float64](threshold.Name, "The least probability of an answer that is sure, from 0 to 1.").Default("0")
	chanceOfYes = tree.Output[float64](probability.Name, "The probability of yes, from 0 to 1.")

	askModel = catalog.Declare(tree.ConditionNode, "Ask", "Succeeds if the model answers yes to a question about a text.",
		func(e *tree.Element) tree.Node { return buildAsk(e, subject.Key(e).Name()) },
		service.Chooser, subject, yesOrNo, yesExamples, noExamples, sureFrom, maxAge, chanceOfYes)
)

func examplesPort(name, description string) tree.Port[[]string] {
	p := tree.Constant[[]string](name, description).Default("")
	p.TypeName = "std::string"
	p.Parse = func(text string) (any, error) { return splitExamples([]string{text})[0], nil }
	p.Format = func(examples any) string { return strings.Join(examples.([]string), " | ") }
	return service.Examples(p)
}

// Ask is [AskWith] for a question that needs no more than its text.
func Ask(model sapwood.Chooser, input tree.Key[string], question string) tree.Node {
	return AskWith(question, model, Inquiry{Input: input, Question: question})
}

// AskWith returns a condition that succeeds if the model answers yes to a question. An answer
// under the threshold goes to an [IfUnsure], and with none the condition fails.
//
// It waits for and keeps its answer as a [CompletionCondition] does. All the questions that a
// tree has for one model about one input are answered in one request.
func AskWith(name string, model sapwood.Chooser, q Inquiry) tree.Node {
	kind, input := askModel, subject.Is(q.Input)
	if q.Image.Name() != "" {
		kind, input = askImageModel, imageIn.Is(q.Image)
	}
	return kind.New(name, nil, service.Chooser.Is(model), input, yesOrNo.Is(q.Question), yesExamples.Is(q.Yes), noExamples.Is(q.No),
		sureFrom.Is(q.Threshold), maxAge.Is(q.MaxAge), chanceOfYes.Is(q.Probability))
}

func buildAsk(e *tree.Element, input string) tree.Node {
	model := service.Chooser.Value(e)
	question := decision.Predicate(yesOrNo.Value(e), yesExamples.Value(e), noExamples.Value(e))
	initial := asker{condition: newCondition(e, input), model: model, decider: decide.With(model), question: question}
	warm := func(ctx context.Context, _ *tree.Place) { decision.Warm(ctx, initial.decider, question) }
	node := e.Define(func() tree.Behavior { return new(initial) }).Passive()
	if e.ID == "AskImage" { // whose prompt starts with the image
		return node
	}
	return node.WarmUp(warm)
}

// An asker is the behavior of an Ask or an AskImage.
type asker struct {
	condition
	model    sapwood.Chooser
	decider  sapwood.Decider
	question sapwood.Question

	askers []*tree.Place // of the same model in the tree, this one too
	round  *round        // one that has its question, and that it has yet to use
	seat   int           // the index of its question there
}

// A round is one request, with the questions that several askers have about an input.
type round struct {
	input     any
	askers    []*tree.Place
	questions []sapwood.Question

	sent    atomic.Bool
	done    chan struct{}                    // closed when the request has returned
	answers atomic.Pointer[[]sapwood.Answer] // nil until the request has succeeded
}

// answer sends the round's request, unless another asker has. If that fails, it asks one
// question alone: the fault may be another question's, or the sender may have been halted.
func (r *round) answer(ctx context.Context, decider sapwood.Decider, seat int) (sapwood.Answer, error) {
	if !r.sent.Swap(true) {
		r.send(ctx, decider)
	}
	select {
	case <-r.done:
	case <-ctx.Done():
	}
	if answers := r.answers.Load(); answers != nil {
		return (*answers)[seat], nil
	}
	if err := ctx.Err(); err != nil {
		return sapwood.Answer{}, err
	}
	return decision.One(ctx, decider, inputOf(r.input), r.questions[seat])
}

func (r *round) send(ctx context.Context, decider sapwood.Decider) {
	defer close(r.done)
	if len(r.questions) == 1 { // the asker does that itself, and so gets any error
		return
	}
	all, err := decision.All(deciding.For(ctx, r.askers...), decider, inputOf(r.input), r.questions...)
	if err == nil {
		r.answers.Store(&all.Answers)
	}
}

func (a *asker) Tick(place *tree.Place) (tree.Status, error) { return a.consultYesOrNo(place, a) }

func (a *asker) ask(place *tree.Place, input any) {
	if a.round == nil || a.round.input != input {
		a.openRound(place, input)
	}
	r, seat := a.round, a.seat
	a.round = nil
	if answers := r.answers.Load(); answers != nil {
		a.accept(place.Board(), a.verdictOf((*answers)[seat]))
		return
	}
	a.job.Start(place, func(ctx context.Context) (verdict, error) {
		answer, err := r.answer(ctx, a.decider, seat)
		return a.verdictOf(answer), err
	})
}

func (a *asker) verdictOf(answer sapwood.Answer) verdict {
	v := verdictOf(a.question, answer)
	v.probability = decision.ProbabilityOfYes(answer)
	return v
}

// openRound seats this asker, and each other one that has yet to ask about the same input.
func (a *asker) openRound(own *tree.Place, input any) {
	if a.askers == nil {
		root := own
		for root.Parent() != nil {
			root = root.Parent()
		}
		a.findAskers(root)
	}
	r := &round{input: input, done: make(chan struct{})}
	for _, place := range a.askers {
		other := place.Behavior().(*asker)
		its, writes := other.input.Read(place.Board())
		isSeated := other.round != nil && other.round.input == input
		if other == a || its == input && writes != other.askedWrites && !isSeated {
			other.round = r
			other.seat = len(r.questions)
			r.askers = append(r.askers, place)
			r.questions = append(r.questions, other.withThreshold(place, other.question))
		}
	}
}

func (a *asker) findAskers(place *tree.Place) {
	other, isAsker := place.Behavior().(*asker)
	canShare := reflect.ValueOf(a.model).Comparable() && decision.FirstReleaseOf(a.model) == nil
	if other == a || isAsker && canShare && other.model == a.model {
		a.askers = append(a.askers, place)
	}
	for _, child := range place.Children() {
		a.findAskers(child)
	}
}

func inputOf(value any) sapwood.Input {
	if image, isImage := value.(sapwood.Image); isImage {
		return sapwood.Input{Messages: []sapwood.Message{{Role: sapwood.User, Image: image}}}
	}
	text, _ := value.(string)
	return sapwood.Input{Text: text}
}
