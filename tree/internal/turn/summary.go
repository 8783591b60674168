package turn

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/sapwood/sapwood"
)

const (
	summaryTokens = 160

	summaryPrompt = "Summarise all of the above in two or three sentences. Keep every name and personal fact, also from earlier notes."
	// summaryStart keeps a small model from going on with the transcript instead.
	summaryStart = "The user"
)

// SummaryMessage returns a summary as a prompt has it.
func SummaryMessage(summary string) sapwood.Message {
	return sapwood.Message{Role: sapwood.System, Content: "The conversation so far: " + summary}
}

// SplitSummary returns the system message at the start of a history, if any, and the rest.
func SplitSummary(history []sapwood.Message) (summary, rest []sapwood.Message) {
	if len(history) > 0 && history[0].Role == sapwood.System {
		return history[:1], history[1:]
	}
	return nil, history
}

// A Summarizer has a model summarise a conversation.
type Summarizer struct {
	Model  sapwood.Generator
	Prompt string // if not empty, it replaces the instruction
}

// Shorten makes room in a conversation that has filled the context. It returns a
// summary that also stands for the oldest messages, and how many those are.
//
// Each rewriting of a summary loses facts. So the old one stays as it is, and is only
// added to, until it takes half the room of the messages that go.
func (s Summarizer) Shorten(ctx context.Context, summary string, messages []sapwood.Message) (_ string, count int, _ error) {
	oldest := messages[:oldestQuarter(messages)]
	if len(oldest) == 0 {
		return summary, 0, nil
	}
	kept, rewritten := summary, ""
	if 2*len(summary) > Size(oldest) {
		kept, rewritten = "", summary
	}
	more, count, err := s.Fold(ctx, rewritten, oldest)
	if err != nil {
		return summary, 0, err
	}
	return strings.TrimSpace(kept + "\n" + more), count, nil
}

// RepliesInATurn makes turns of an agent that talks on by itself.
const RepliesInATurn = 3

// oldestQuarter counts the messages of the first turns that hold a quarter of the
// text. A last message of the user's awaits its answer, and is never among them.
//
// After any cut the model computes the rest again, so a smaller share would stall
// every few turns.
func oldestQuarter(messages []sapwood.Message) int {
	if last := len(messages) - 1; last >= 0 && messages[last].Role == sapwood.User {
		messages = messages[:last]
	}
	count := 0
	for wanted := Size(messages)/4 + 1; count < len(messages) && wanted > 0; count++ {
		wanted -= len(messages[count].Content)
	}
	for range RepliesInATurn {
		if count < len(messages) && messages[count].Role != sapwood.User {
			count++
		}
	}
	return count
}

// Size returns the bytes of text in some messages.
func Size(messages []sapwood.Message) (bytes int) {
	for _, m := range messages {
		bytes += len(m.Content)
	}
	return bytes
}

// Fold writes one summary of an older one and of as many of the messages as fit, and
// says how many. There must be at least one.
func (s Summarizer) Fold(ctx context.Context, summary string, messages []sapwood.Message) (_ string, count int, _ error) {
	messages = slices.Clone(messages)
	for {
		folded, err := s.write(ctx, summary, messages)
		if !TooLong(err) {
			return folded, len(messages), err
		}
		if len(messages) > 3 {
			messages = messages[:(len(messages)+1)/2]
		} else if !halveLongest(messages) {
			return "", 0, err
		}
	}
}

func (s Summarizer) write(ctx context.Context, summary string, messages []sapwood.Message) (string, error) {
	text := Quote(messages)
	if summary != "" {
		text = fmt.Sprintf("Earlier notes: %q\n\n%s", summary, text)
	}
	task := sapwood.Message{Role: sapwood.User, Content: text + "\n" + cmp.Or(s.Prompt, summaryPrompt)}
	request := sapwood.GenerateRequest{Prompt: sapwood.Chat(task), MaxTokens: summaryTokens, Reserve: summaryTokens}
	if s.Prompt == "" {
		request.Prompt.ReplyStart = summaryStart
	}
	reply, err := s.Model.Generate(ctx, request)
	if errors.Is(err, errors.ErrUnsupported) { // a hosted model cannot go on from a start, and needs none
		request.Prompt.ReplyStart = ""
		reply, err = s.Model.Generate(ctx, request)
	}
	if err != nil {
		return "", err
	}
	if strings.TrimSpace(reply.Text) == "" {
		return "", errors.New("the model wrote nothing")
	}
	return strings.TrimSpace(request.Prompt.ReplyStart + reply.Text), nil
}

// halveLongest is for a message that no context holds, whose start must stand for it.
func halveLongest(messages []sapwood.Message) bool {
	longest := &messages[0].Content
	for i := range messages {
		if len(messages[i].Content) > len(*longest) {
			longest = &messages[i].Content
		}
	}
	*longest = strings.ToValidUTF8((*longest)[:len(*longest)/2], "")
	return len(*longest) > 40
}

// TooLong reports whether an error is that of a request that does not fit the context.
func TooLong(err error) bool {
	_, is := errors.AsType[*sapwood.ContextError](err)
	return is
}

// Quote puts each message on a line, in quotes, so that none can pass for another.
func Quote(messages []sapwood.Message) string {
	labels := map[sapwood.Role]string{sapwood.User: "User: ", sapwood.Assistant: "Assistant: "}
	var text strings.Builder
	for _, m := range messages {
		if !m.Image.IsZero() {
			m.Content = "(shows an image) " + m.Content
		}
		fmt.Fprintf(&text, "%s%q\n", labels[m.Role], m.Content)
	}
	return text.String()
}
