package agent

import (
	"context"
	"slices"
	"strings"

	"github.com/sapwood/sapwood"
	"github.com/sapwood/sapwood/internal/decide"
	"github.com/sapwood/sapwood/internal/decision"
	"github.com/sapwood/sapwood/tree"
	"github.com/sapwood/sapwood/tree/internal/service"
)

// A Branch is one of the things that a [Select] node can do.
type Branch struct {
	// Description says what the branch is for. A few plain
	// words are best, and each branch needs its own.
	Description string
	// Examples are inputs that should pick it. Small models need two or three.
	Examples []string
	Node     tree.Node
}

// A Selection is what a [Select] node chooses among. Input and Branches are required.
type Selection struct {
	Input    tree.Key[string]
	Branches []Branch
	// Default runs when no branch is likely enough, unless an [IfUnsure] takes that. Without a
	// Node, Select fails then. With a Description, such as "something else", the model can also pick it.
	Default Branch
	// Threshold is the least probability, from 0 to 1, that the best branch needs. With zero,
	// the likeliest runs, or below an [IfUnsure], the model's own threshold holds.
	Threshold float64
	// Instruction replaces the question, which asks what the person wants.
	Instruction string
	// Reactive goes on scoring new inputs while a branch runs. If another branch
	// wins, the running one is halted before that starts.
	Reactive bool
	// Choice receives each new answer, with a probability for each description.
	Choice tree.Key[sapwood.Choice]
}

var (
	descriptions = tree.Constant[[]string]("descriptions", "A few words for each child, between semicolons. One more child is the default.")
	otherwise    = tree.Constant[string]("otherwise", "Describes the default, so that the model can pick it too.").Default("")
	examples     = service.Examples(tree.Constant[[]string]("examples",
		"Inputs for each description: | between inputs, and semicolons between descriptions.")).Default("")
	instruction = tree.Constant[string]("instruction", "Replaces the question, which asks what the person wants.").Default("")
	reactive    = tree.Constant[bool]("reactive", "Whether to go on scoring new inputs while a child runs.").Default("false")
	rawExamples = service.Code[[][]string]("Examples") // those that the port examples cannot spell

	selectModel = catalog.Declare(tree.ControlNode, "Select", "Runs the child whose description the model finds best for a text.", buildSelect,
		service.Chooser, subject, descriptions, otherwise, examples, sureFrom, instruction, reactive, answerText, probability, wholeChoice)
)

// Select returns a control that has a model decide which of its branches' descriptions
// fits the input, and then runs that branch and gives its
// status. It waits for and keeps its answer as a [CompletionCondition] does, and
// like one fails until the input is first written.
func Select(name string, model sapwood.Chooser, s Selection) tree.Node {
	var children []tree.Node
	var described, spelt []string
	var groups [][]string
	for _, branch := range append(slices.Clip(s.Branches), s.Default) {
		children = append(children, branch.Node)
		described = append(described, branch.Description)
		groups = append(groups, branch.Examples)
		spelt = append(spelt, strings.Join(branch.Examples, "|"))
	}
	count := len(s.Branches)
	if s.Default.Description == "" {
		groups = groups[:count]
		spelt = spelt[:count]
	}
	if s.Default.Node.Kind() == "" {
		children = children[:count]
	}
	given := examples.Is(spelt)
	if !slices.EqualFunc(splitExamples(spelt), groups, slices.Equal) {
		given = rawExamples.Is(groups)
	} else if strings.Join(spelt, "") == "" {
		given = examples.Is(nil)
	}
	return selectModel.New(name, children, service.Chooser.Is(model), subject.Is(s.Input), descriptions.Is(described[:count]), otherwise.Is(s.Default.Description),
		given, sureFrom.Is(s.Threshold), instruction.Is(s.Instruction), reactive.Is(s.Reactive), wholeChoice.Is(s.Choice))
}

func splitExamples(spelt []string) [][]string {
	groups := make([][]string, len(spelt))
	for i, group := range spelt {
		for example := range strings.SplitSeq(group, "|") {
			if trimmed := strings.TrimSpace(example); trimmed != "" {
				groups[i] = append(groups[i], trimmed)
			}
		}
	}
	return groups
}

func buildSelect(e *tree.Element) tree.Node {
	branches := len(descriptions.Value(e))
	if children := len(e.Children); branches == 0 || children != branches && children != branches+1 {
		e.Errorf("Select has %d descriptions and %d children; describe each child, or all but the last", branches, children)
	}
	var labels []string
	for i, description := range append(slices.Clip(descriptions.Value(e)), otherwise.Value(e)) {
		label := strings.TrimSpace(description)
		if slices.Contains(labels, label) || label == "" && i < branches {
			e.Errorf("description %d is %q; give each child one of its own", i+1, label)
		}
		if label != "" {
			labels = append(labels, label)
		}
	}
	groups := append(splitExamples(examples.Value(e)), rawExamples.Value(e)...)
	if stray := slices.Concat(groups[min(len(labels), len(groups)):]...); len(stray) > 0 {
		e.Errorf("the examples %q have no description", stray)
	}
	question := sapwood.Question{Kind: sapwood.OneOf, Text: instruction.Value(e), Keep: true}
	groups = append(groups, make([][]string, len(labels))...)
	for i, label := range labels {
		if i < branches {
			question.Options = append(question.Options, sapwood.Option{Name: label, Examples: groups[i]})
		} else {
			question.None = &sapwood.Option{Description: label, Examples: groups[i]}
		}
	}
	decider := decide.With(service.Chooser.Value(e))
	initial := selector{condition: newCondition(e, subject.Key(e).Name()), decider: decider, question: question, branches: branches}
	warm := func(ctx context.Context, _ *tree.Place) { decision.Warm(ctx, decider, question) }
	return e.Define(func() tree.Behavior { return new(initial) }).WarmUp(warm)
}

type selector struct {
	condition
	decider  sapwood.Decider
	question sapwood.Question
	branches int         // the child after them is the default
	picked   *tree.Place // in this run
}

func (s *selector) Tick(place *tree.Place) (tree.Status, error) {
	starting := place.Status() != tree.Running
	if starting {
		s.picked = nil
	}
	if s.picked == nil || reactive.Value(s.Element) {
		// Once a branch runs, each new input counts as a start, and so is scored.
		status, err := s.consult(place, starting || s.picked != nil, s)
		if err != nil || s.raised || status != tree.Success && s.picked == nil {
			return status, err
		}
		best := s.verdict.Index
		if !s.verdict.sure {
			if s.raise(place) {
				return tree.Running, nil
			}
			best = s.branches
		}
		if best >= len(place.Children()) {
			return tree.Failure, nil
		}
		if s.picked != nil && s.picked != place.Children()[best] {
			s.picked.Halt()
		}
		s.picked = place.Children()[best]
	}
	return s.picked.Tick()
}

func (s *selector) ask(place *tree.Place, input any) {
	if only := s.question.Answers(); len(only) == 1 {
		s.accept(place.Board(), verdictOf(s.question, sapwood.Answer{Option: only[0], Probability: 1, Probabilities: []float64{1}, Sure: true}))
		return
	}
	s.job.Start(place, func(ctx context.Context) (verdict, error) {
		answer, err := decision.One(ctx, s.decider, inputOf(input), s.withThreshold(place, s.question))
		v := verdictOf(s.question, answer)
		if v.Index == s.branches {
			v.Text = s.question.None.Description
		}
		return v, err
	})
}
