package watch

import (
	"cmp"
	"context"
	"encoding/json"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/sapwood/sapwood"
	"github.com/sapwood/sapwood/internal/decision"
	"github.com/sapwood/sapwood/internal/toolcall"
)

// In a recording of version 1, each kind of node has a prompt of its own where it now has a
// decision. A firstReader knows those prompts, and makes a decision of each.
type firstReader struct {
	probes map[string]map[string]float64 // by node, the log-odds of a farewell for each probe
	skills map[string]*call              // by node, the choice among the skills that were scored so far
}

func newFirstReader() *firstReader {
	return &firstReader{probes: map[string]map[string]float64{}, skills: map[string]*call{}}
}

// firstRequest has as much of a decision as those prompts kept: a predicate's question or a
// choice's options, and the input's last message, all without their spacing.
func firstRequest(question string, options []string, input message) request {
	spaced := func(text string) string { return strings.Join(strings.Fields(text), " ") }
	inWords := func(option string) string { return spaced(strings.NewReplacer("_", " ", ",", " ").Replace(option)) }
	last := message{Content: spaced(input.Content), Image: input.Image}
	return request{Kind: decideKind, Question: question, Completions: each(options, inWords), Messages: []message{last}}
}

// firstRequestOf returns the request under which a question of today's is filed.
func firstRequestOf(asked request, question sapwood.Question) request {
	input := message{Content: asked.Text}
	if len(asked.Messages) > 0 {
		input = asked.Messages[len(asked.Messages)-1]
	}
	if question.Kind == sapwood.Predicate || question.Text == decision.Farewell {
		return firstRequest(question.Text, nil, input)
	}
	options := each(question.Options, func(o sapwood.Option) string { return cmp.Or(o.Description, o.Name) })
	if question.None != nil {
		options = append(options, cmp.Or(question.None.Description, noneLabel))
	}
	return firstRequest("", options, input)
}

const quoted = `("(?:[^"\\\n]|\\.)*")`

var (
	askPrompt     = regexp.MustCompile(`(?s)^Text: ` + quoted + `\n(.*)$`) // of Ask and of rails
	imagePrompt   = regexp.MustCompile(`(?s)^(.*) Answer with Yes or No\.$`)
	intentsPrompt = regexp.MustCompile(`^Label each thing that a person says as one of these: (.*), [^,]*\. Use .* when no label fits\.$`)
	labelStart    = regexp.MustCompile(quoted + ` is:$`) // of intents and farewells
	skillPrompt   = regexp.MustCompile(`(?s)^Message: ` + quoted + `\nAction: (.*)\nDoes the action suit the message\?$`)
	valuePrompt   = regexp.MustCompile(`^(?:User: ` + quoted + `\n|(?:Assistant: )?".*\n)*`)
	toolStart     = regexp.MustCompile(`^Tool: (.*)\nArguments:\n$`)
)

func unquoted(text string) message {
	content, _ := strconv.Unquote(text) // what does not parse matches no input
	return message{Content: content}
}

// convert returns the decision or the tool's call that a call stands for, or nil.
func (f *firstReader) convert(old *call) *call {
	asked := old.Request
	if len(asked.Messages) == 0 {
		return nil
	}
	last := asked.Messages[len(asked.Messages)-1]
	c := &call{Node: old.Node, Seconds: old.Seconds, Answer: old.Answer}
	if strings.HasPrefix(asked.ReplyStart, "Tool:") {
		return asToolCall(c, asked, last)
	}
	if asked.Kind == generateKind {
		return asValue(c, asked, last)
	}
	if asked.Kind != chooseKind {
		return nil
	}

	isYesOrNo := slices.Equal(asked.Completions, []string{"Yes", "No"})
	ask := askPrompt.FindStringSubmatch(last.Content)
	image := imagePrompt.FindStringSubmatch(last.Content)
	skill := skillPrompt.FindStringSubmatch(last.Content)
	intents := intentsPrompt.FindStringSubmatch(last.Content)
	labelled := labelStart.FindStringSubmatch(asked.ReplyStart)
	switch {
	case asked.EndOfTurn: // Select
		c.Request = firstRequest("", asked.Completions, last)
	case isYesOrNo && ask != nil:
		c.Request = firstRequest(ask[2], nil, unquoted(ask[1]))
	case isYesOrNo && image != nil:
		c.Request = firstRequest(image[1], nil, message{Image: last.Image})
	case isYesOrNo && skill != nil:
		return f.asSkills(c, firstRequest("", []string{skill[2]}, unquoted(skill[1])))
	case labelled != nil && intents != nil:
		options := append(strings.Split(intents[1], ", "), noneLabel)
		c.Request = firstRequest("", options, unquoted(labelled[1]))
	case labelled != nil && len(asked.Completions) == farewellLabels:
		return f.asFarewell(c, unquoted(labelled[1]))
	default:
		return nil
	}
	if options := len(c.Request.Completions); options > 0 && options != len(asked.Completions) {
		return nil
	}
	return c
}

// asSkills adds a skill, which was scored alone, to those before it.
func (f *firstReader) asSkills(c *call, skill request) *call {
	if c.Answer.failed() {
		return nil
	}
	c.Request = skill
	c.Answer.Probabilities = c.Answer.Probabilities[:1]
	before := f.skills[c.Node]
	if before != nil && before.Request.Messages[0] == skill.Messages[0] && before.Request.Completions[0] != skill.Completions[0] {
		c.Seconds += before.Seconds
		c.Request.Completions = slices.Concat(before.Request.Completions, skill.Completions)
		c.Answer.Probabilities = slices.Concat(before.Answer.Probabilities, c.Answer.Probabilities)
	}
	f.skills[c.Node] = c

	shares := *c
	shares.Answer.Index = max(slices.Index(c.Answer.Probabilities, slices.Max(c.Answer.Probabilities)), 0)
	shares.Answer.Probabilities = softmax(each(c.Answer.Probabilities, func(p number) score {
		return score{LogProb: number(math.Log(max(float64(p), least)))}
	}))
	return &shares
}

// least keeps a probability's logarithm finite.
const least = 1e-12

// farewellLabels is how many options the check had then, and has now, with "goodbye" first.
const farewellLabels = 7

// The farewell check scored these first, and drew its boundary between the two groups.
var (
	farewellProbes = []string{"Right, I'm off now. Bye!", "see you next week", "it was fun talking with you", "I should get moving"}
	otherProbes    = []string{"thanks, that's useful", "hello again", "I'm going to the shops later", "okay"}
)

func (f *firstReader) asFarewell(c *call, line message) *call {
	c.Request = firstRequest(decision.Farewell, nil, line)
	if c.Answer.failed() {
		return c
	}
	raw := float64(c.Answer.Probabilities[0])
	odds := math.Log(max(raw, least) / max(1-raw, least))
	if f.probes[c.Node] == nil {
		f.probes[c.Node] = map[string]float64{}
	}
	probes := f.probes[c.Node]
	isProbe := slices.Contains(farewellProbes, line.Content) || slices.Contains(otherProbes, line.Content)
	if isProbe && len(probes) < len(farewellProbes)+len(otherProbes) {
		probes[line.Content] = odds
		return nil
	}

	oddsOf := func(probe string) float64 { return probes[probe] }
	farewells, others := mean(each(farewellProbes, oddsOf)), mean(each(otherProbes, oddsOf))
	boundary := others + 0.55*(farewells-others)
	if farewells <= others {
		boundary = max(0, slices.Max(each(otherProbes, oddsOf)))
	}
	yes := 1 / (1 + math.Exp(boundary-odds))
	scale := (1 - yes) / max(1-raw, least) // of the other labels
	scaled := each(c.Answer.Probabilities, func(p number) number { return p * number(scale) })
	scaled[0] = number(yes)
	c.Answer = answer{Index: max(slices.Index(scaled, slices.Max(scaled)), 0), Probabilities: scaled, Threshold: 0.5, Usage: c.Answer.Usage}
	return c
}

func mean(all []float64) (sum float64) {
	for _, x := range all {
		sum += x
	}
	return sum / float64(len(all))
}

// asValue makes a choice of a value that was written under the schema of an enum.
func asValue(c *call, asked request, last message) *call {
	var schema struct {
		Properties struct{ Answer json.RawMessage }
	}
	var written struct{ Answer json.RawMessage }
	_ = json.Unmarshal([]byte(asked.Schema), &schema) // anything else has no enum
	_ = json.Unmarshal([]byte(c.Answer.Text), &written)
	options, _ := decision.Enum(schema.Properties.Answer)
	index := slices.Index(options, decision.NameOf(written.Answer))
	if index < 0 {
		return nil
	}
	c.Request = firstRequest("", options, unquoted(valuePrompt.FindStringSubmatch(last.Content)[1]))
	c.Answer = answer{Index: index, Probabilities: make([]number, len(options)), Usage: c.Answer.Usage}
	c.Answer.Probabilities[index] = 1
	return c
}

func toolRequest(last string) request { return request{Kind: "tool", Text: last} }

// asToolCall gives an answer whose text is a tool's name and its arguments, or is empty.
func asToolCall(c *call, asked request, last message) *call {
	c.Request = toolRequest(last.Content)
	tool := toolStart.FindStringSubmatch(asked.ReplyStart)
	switch {
	case tool != nil:
		c.Answer.Text = tool[1] + " " + c.Answer.Text
	case c.Answer.failed() || c.Answer.Index == len(asked.Completions)-1:
		c.Answer.Text = ""
	default:
		return nil // the next call has its arguments
	}
	return c
}

// FirstRelease is for Sapwood's own nodes. It returns nil unless the recording has version 1.
func (r *Replay) FirstRelease() decision.FirstRelease {
	if r.version != 1 {
		return nil
	}
	return firstReplay{r}
}

type firstReplay struct{ *Replay }

func (r firstReplay) ToolCall(ctx context.Context, message string) (toolcall.Call, error) {
	recorded, err := r.play(ctx, toolRequest(message), nil)
	if err != nil {
		return toolcall.Call{}, err
	}
	tool, arguments, _ := strings.Cut(recorded.Text, " ")
	return toolcall.Call{Tool: tool, Arguments: json.RawMessage(arguments), Sure: true}, nil
}
