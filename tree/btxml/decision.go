package btxml

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/sapwood/sapwood"
	"github.com/sapwood/sapwood/tree"
	"github.com/sapwood/sapwood/tree/agent"
)

// The ports that a model's decisions share. A script or a switch cannot look inside
// a Choice, so its parts have ports of their own.
var (
	choice      = Output[sapwood.Choice]("choice", "The whole answer, with every probability.")
	answer      = Output[string]("answer", "The likeliest completion.")
	probability = Output[float64]("probability", "Its probability, from 0 to 1.")
	threshold   = Constant[float64]("threshold", "The least probability that counts, from 0 to 1.").Default("0")
	subject     = Input[string]("input", "The text to judge. Until it is written, the node fails.")
)

func (a Agent) decisionModels() []Model {
	question := Constant[string]("question", "A question with the answer yes or no.")
	return []Model{
		define(Condition, "Ask", "Succeeds if the model answers yes to a question about a text.", func(e *Element) tree.Node {
			return agent.Ask(need(a, e, "Chooser", a.Chooser), subject.Key(e), question.Value(e))
		}, subject, question),
		a.completionModel(), a.selectModel(),
	}
}

func (a Agent) completionModel() Model {
	accept := Constant[[]string]("accept", "The completions that mean success; by default the first.").Default("")
	maxAge := Constant[time.Duration]("max_age", "How long an answer may stand after its input changed, such as 500ms.").Default("")
	return define(Condition, "CompletionCondition", "Succeeds if the model's choice among completions is an accepted one.", func(e *Element) tree.Node {
		accepted, least := accept.Value(e), checkedThreshold(e)
		for _, text := range accepted {
			if listed := completions.Value(e); listed != nil && !slices.Contains(listed, text) {
				e.Errorf("accept has %q, which is not among the completions %q", text, listed)
			}
		}
		key, publish := relayChoice(e)
		prompt, endsTurn := prompter(e), comparesWholeReplies(e)
		return agent.CompletionCondition("", need(a, e, "Chooser", a.Chooser), agent.Question[any]{
			Input: promptInput.Key(e), Completions: completions.Key(e), Choice: key, MaxAge: maxAge.Value(e),
			Request: func(input any) sapwood.ChooseRequest {
				return sapwood.ChooseRequest{Prompt: prompt(input), EndOfTurn: endsTurn}
			},
			Rule: func(c sapwood.Choice) bool {
				return (accepted == nil && c.Index == 0 || slices.Contains(accepted, c.Text)) && c.Probabilities[c.Index] >= least
			},
		}).OnEnd(publish).After(whileRunning(publish))
	}, promptInput, completions, accept, threshold, systemPrompt, asChat, endOfTurn, maxAge, answer, probability, choice)
}

// comparesWholeReplies reports whether the end of the turn is scored. By default it is where
// one reply begins another: "1" would otherwise win on "1. First of all", which is no rating of 1.
func comparesWholeReplies(e *Element) bool {
	if e.tag.get(endOfTurn.name) != "" || !asChat.Value(e) {
		return endOfTurn.Value(e)
	}
	sorted := slices.Compact(slices.Sorted(slices.Values(completions.Value(e))))
	for i := 1; i < len(sorted); i++ {
		if strings.HasPrefix(sorted[i], sorted[i-1]) {
			return true
		}
	}
	return false
}

func (a Agent) selectModel() Model {
	descriptions := Constant[[]string]("descriptions", "A few words for each child, between semicolons. One more child is the default.")
	otherwise := Constant[string]("otherwise", "Describes the default, so that the model can pick it too.").Default("")
	examples := Constant[[]string]("examples", "Inputs for each description: | between inputs, and semicolons between descriptions.").Default("")
	instruction := Constant[string]("instruction", "Replaces the sentence before the descriptions.").Default("")
	reactive := Constant[bool]("reactive", "Whether to go on scoring new inputs while a child runs.").Default("false")
	return define(Control, "Select", "Runs the child whose description the model finds best for a text.", func(e *Element) tree.Node {
		count := len(descriptions.Value(e))
		if children := len(e.Children); count == 0 || children != count && children != count+1 {
			e.Errorf("Select has %d descriptions and %d children; describe each child, or all but the last", count, children)
			return tree.Node{}
		}
		key, publish := relayChoice(e)
		branches := describeBranches(e, append(slices.Clip(descriptions.Value(e)), otherwise.Value(e)), examples.Value(e))
		for i, child := range e.Children {
			branches[i].Node = child.Before(func(place *tree.Place) { _ = publish(place, tree.Running) })
		}
		return agent.Select("", need(a, e, "Chooser", a.Chooser), agent.Selection{
			Input: subject.Key(e), Branches: branches[:count], Default: branches[count], Choice: key,
			Threshold: checkedThreshold(e), Instruction: instruction.Value(e), Reactive: reactive.Value(e),
		}).OnEnd(publish).After(whileRunning(publish))
	}, subject, descriptions, otherwise, examples, threshold, instruction, reactive, answer, probability, choice)
}

// describeBranches takes the default's description last, and that may be empty.
func describeBranches(e *Element, descriptions, examples []string) []agent.Branch {
	branches, seen := make([]agent.Branch, len(descriptions)), map[string]bool{}
	for i, description := range descriptions {
		description = strings.TrimSpace(description)
		if seen[description] || description == "" && i < len(descriptions)-1 {
			e.Errorf("description %d is %q; give each child one of its own", i+1, description)
		}
		branches[i].Description, seen[description] = description, true
	}
	for i, group := range examples {
		if i >= len(branches) || branches[i].Description == "" {
			e.Errorf("the examples %q have no description", group)
			break
		}
		for example := range strings.SplitSeq(group, "|") {
			if example = strings.TrimSpace(example); example != "" {
				branches[i].Examples = append(branches[i].Examples, example)
			}
		}
	}
	return branches
}

func checkedThreshold(e *Element) float64 {
	least := threshold.Value(e)
	if !(least >= 0 && least <= 1) {
		e.Errorf("threshold is %v; give a probability, from 0 to 1", least)
	}
	return least
}

func relayChoice(e *Element) (tree.Key[sapwood.Choice], func(*tree.Place, tree.Status) error) {
	whole, text, best := choice.Key(e), answer.Key(e), probability.Key(e)
	return relay(func(board *tree.Blackboard, c sapwood.Choice) {
		whole.Set(board, c)
		text.Set(board, c.Text)
		best.Set(board, c.Probabilities[c.Index])
	})
}

// relay returns a key for a node's result, and a hook that hands each new result to
// publish. The hook empties the entry within the tick, so all nodes can share it.
func relay[T any](publish func(*tree.Blackboard, T)) (tree.Key[T], func(*tree.Place, tree.Status) error) {
	key := tree.NewKey[T](fmt.Sprintf("_%T()", *new(T)), "")
	return key, func(place *tree.Place, _ tree.Status) error {
		if result, writes := key.Read(place.Board()); writes > 0 {
			place.Board().Unset(key.Name())
			publish(place.Board(), result)
		}
		return nil
	}
}

// whileRunning publishes an answer that came too late to end its node.
func whileRunning(publish func(*tree.Place, tree.Status) error) func(*tree.Place, tree.Status) {
	return func(place *tree.Place, status tree.Status) { _ = publish(place, status) }
}
