package toolcall

import (
	"context"
	"slices"
	"strings"

	"github.com/sapwood/sapwood"
)

// recentMessages reach back from an answer to the request that it completes, over two questions.
const recentMessages = 5

// input is what the decisions are about.
func (f *finder) input() sapwood.Input {
	recent := f.Messages[max(len(f.Messages)-recentMessages, 0):]
	if len(recent) > 1 && recent[0].Role == sapwood.System {
		recent = recent[1:]
	}
	return sapwood.Input{Messages: recent}
}

// requestStart returns the index of the message that began the present request. That is the last
// one, unless it answers the assistant's question.
func (f *finder) requestStart() int {
	start := len(f.Messages) - 1
	for start >= 2 && f.Messages[start-1].Role == sapwood.Assistant && isQuestion(f.Messages[start-1].Content) {
		start -= 2
	}
	return start
}

func isQuestion(text string) bool {
	return strings.HasPrefix(text, askingFor) || strings.HasSuffix(strings.TrimSpace(text), "?")
}

// pick returns the index of the tool that is asked for, or -1.
func (f *finder) pick(ctx context.Context, tools []Tool) (index int, sure bool, _ error) {
	if f.Forced && len(tools) == 1 {
		return 0, true, nil
	}
	which := sapwood.Question{Name: "tool", Text: "Which tool does the user ask the assistant to use?", Keep: f.Keep}
	for _, tool := range tools {
		which.Options = append(which.Options, sapwood.Option{Name: tool.Name, Description: tool.Description})
	}
	if !f.Forced {
		which.None = &sapwood.Option{Description: "The user asks for none of them."}
	}
	answers, err := f.decide(ctx, which)
	if err != nil {
		return -1, false, err
	}
	index = slices.IndexFunc(tools, func(tool Tool) bool { return tool.Name == answers[0].Option })
	return index, f.Forced || answers[0].Sure, nil
}
