package toolcall

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/sapwood/sapwood"
)

// A span is the user's messages that are read as one request. A small model that is shown more
// of a conversation takes it all for the past.
type span struct {
	text string
	// start is the index of the first message whose values are surely meant for this request.
	start int
	// needsValue says that the last message only goes on from another, so it must give an argument.
	needsValue bool
}

// followUp matches the English ways to ask for the same again with another value.
var followUp = regexp.MustCompile(`(?i)^\W*(and|also|now|same|the same|what about|how about)\b`)

// spans returns the ways to read the last message, the likeliest first.
func (f *finder) spans() []span {
	last := len(f.Messages) - 1
	said := f.Messages[last].Content
	alone := span{text: said, start: last}

	whole := span{text: said, start: last, needsValue: true}
	for f.isReply(whole.start) && strings.Contains(f.Messages[whole.start-1].Content, askingFor) {
		whole.start -= 2
		whole.text = joined(f.Messages[whole.start].Content, whole.text)
	}
	if whole.start < last {
		return []span{whole, alone}
	}
	if !f.isReply(last) {
		return []span{alone}
	}
	const shortAnswer = 4 // words
	isAnswer := strings.HasSuffix(strings.TrimSpace(f.Messages[last-1].Content), "?") && len(strings.Fields(said)) <= shortAnswer
	if !isAnswer && !followUp.MatchString(said) {
		return []span{alone}
	}
	whole.text = joined(f.Messages[last-2].Content, said)
	return []span{alone, whole}
}

// isReply reports whether a message follows the assistant's reply to the user.
func (f *finder) isReply(index int) bool {
	return index >= 2 && f.Messages[index-1].Role == sapwood.Assistant && f.Messages[index-2].Role == sapwood.User
}

func joined(first, second string) string { return strings.TrimRight(first, " .?!") + ", " + second }

// These were set on testdata/development.yaml.
const (
	threshold = 0.65 // the least probability of a tool that is surely asked for
	noneBias  = -1.1 // since kindQuestion catches much of what wants no tool
)

// mentions are ways to speak of a tool without asking for it.
var mentions = []string{
	"Are you able to %s at all?", "Jo told me to %s", "I did the %s yesterday", "How does %s work?", `The note says "%s"`,
	"No need to %s", "Which options are there for %s?", "I'll %s myself later", "Why did you %s?",
}

// With fewer options than this, nearly all that the model is shown has the answer None, and it misses plain requests.
const leastOptions = 3

// decoys make up that number. To pick one is to pick no tool.
var decoys = []Tool{
	{Name: "knit_scarf", Description: "Knits a woollen scarf."},
	{Name: "polish_telescope", Description: "Polishes the mirror of a telescope."},
	{Name: "tune_harp", Description: "Tunes the strings of a harp."},
}

func withDecoys(tools []Tool) []Tool {
	tools = slices.Clone(tools)
	for _, decoy := range decoys {
		isTaken := slices.ContainsFunc(tools, func(tool Tool) bool { return tool.Name == decoy.Name })
		if len(tools) < leastOptions && !isTaken {
			tools = append(tools, decoy)
		}
	}
	return tools
}

func (f *finder) question(tools []Tool) sapwood.Question {
	which := sapwood.Question{Name: "tool", Threshold: threshold, Keep: f.Keep}
	if !f.Forced {
		tools = withDecoys(tools)
	}
	var names []string
	for _, tool := range tools {
		which.Options = append(which.Options, sapwood.Option{Name: tool.Name, Description: tool.Description})
		names = append(names, inWords(tool.Name))
	}
	if f.Forced {
		return which
	}
	slices.Sort(names)
	which.Calibration = &sapwood.Calibration{Temperature: 1, Bias: map[string]float64{sapwood.None: noneBias}}
	which.None = &sapwood.Option{}
	for i, mention := range mentions {
		which.None.Examples = append(which.None.Examples, fmt.Sprintf(mention, names[i%len(names)]))
	}
	return which
}

// pick returns the index of the tool that a text asks for, or -1.
func (f *finder) pick(ctx context.Context, text string, tools []Tool) (index int, sure bool, _ error) {
	if f.Forced && len(tools) == 1 {
		return 0, true, nil
	}
	questions := []sapwood.Question{f.question(tools)}
	if !f.Forced {
		kind := kindQuestion
		kind.Keep = f.Keep
		questions = append(questions, kind)
	}
	answers, err := f.decide(ctx, sapwood.Input{Text: text}, questions...)
	if err != nil || len(answers) == 0 { // a decider that only warms up gives none
		return -1, false, err
	}
	if !f.Forced && (answers[1].Option == statement || answers[1].Option == faq) {
		return -1, false, nil
	}
	index = slices.IndexFunc(tools, func(tool Tool) bool { return tool.Name == answers[0].Option })
	return index, f.Forced || answers[0].Sure, nil
}
