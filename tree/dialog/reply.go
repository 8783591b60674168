package dialog

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/sapwood/sapwood"
	"github.com/sapwood/sapwood/tree"
	"github.com/sapwood/sapwood/tree/dialog/internal/template"
)

const (
	defaultInstructions = "You are a friendly assistant. Answer in one to three short, plain sentences."
	defaultTokens       = 256
)

// ReplyOptions configure [Reply]. The zero value works, and so does nil.
type ReplyOptions struct {
	// Instructions is a template, which is added to the conversation's own.
	Instructions string
	// Tools may be called before the reply, up to MaxSteps times: by default 4.
	Tools    []Tool
	MaxSteps int
	// Adjust may change the request, all but its Stream. It finds the prompt,
	// MaxTokens 256 and greedy sampling with a RepetitionPenalty of 1.05.
	Adjust func(*sapwood.GenerateRequest)
}

// Reply returns a leaf that has the model go on with the conversation, in its own
// words, which are shown and spoken as they come. It succeeds when they have been said.
func Reply(name string, options *ReplyOptions) tree.Node {
	o := *cmp.Or(options, &ReplyOptions{})
	own, err := template.Parse(o.Instructions)
	node := slow("Reply", name, func(c *conversation, place *tree.Place) (work, error) {
		if c.Generator == nil {
			return nil, errNoGenerator
		} else if len(o.Tools) > 0 && c.Chooser == nil {
			return nil, errNoChooser
		}
		instructions, err := own.Render(c.scopes(place), template.Plain)
		system, history := c.system(instructions), c.History.Load()
		interrupted := c.requests.interruptedAt(place)
		return c.say(place, true, func(ctx context.Context, u *utterance) error {
			if err := u.resumeTools(interrupted); err != nil {
				return err
			}
			alone := func() sapwood.GenerateRequest { return o.request(system, history[max(0, len(history)-1):], "") }
			err := c.fitting(ctx, history, alone, func(history []sapwood.Message) error { return o.write(ctx, u, system, history) })
			if !tooLong(err) {
				return err
			}
			if len(history) > 0 { // in the memory, it would crowd out all that came before it
				c.History.withdraw(history[len(history)-1])
			}
			return u.write(ctx, tooLongReply)
		}), err
	}).With(contentKey{}, []string{o.Instructions})
	if len(o.Tools) > 0 {
		node = node.OnHalt(func(*tree.Place) {}) // a tool may move something, so a hold must halt it
	}
	return marked(node, err, checkTools(o.Tools, o.MaxSteps))
}

const tooLongReply = "Sorry, that is too long for me. Please say it more briefly."

func (o *ReplyOptions) write(ctx context.Context, u *utterance, system string, history []sapwood.Message) error {
	if !u.usedTools { // however often the history must be shortened
		if err := u.useTools(ctx, o.Tools, cmp.Or(o.MaxSteps, 4), history); err != nil {
			return err
		}
		u.usedTools = true
	}
	request := o.request(system, history, u.results)
	request.Stream = func(chunk sapwood.Chunk) error { return u.write(ctx, chunk.Text) }
	reply, err := u.Generator.Generate(ctx, request)
	if err == nil && reply.Text == "" && reply.Finish == sapwood.FinishLength {
		u.notify("the model used all of the reply's tokens on reasoning, and said nothing; allow it more")
	}
	return err
}

func (o *ReplyOptions) request(system string, history []sapwood.Message, results string) sapwood.GenerateRequest {
	request := sapwood.GenerateRequest{Prompt: chatOf(system, history, results), MaxTokens: defaultTokens, RepetitionPenalty: 1.05}
	if o.Adjust != nil {
		o.Adjust(&request)
	}
	request.Reserve = cmp.Or(request.Reserve, min(cmp.Or(request.MaxTokens, defaultTokens), defaultTokens))
	return request
}

func (c *conversation) system(instructions string) string {
	parts := []string{cmp.Or(c.Instructions, defaultInstructions), instructions}
	if c.Sample != "" {
		parts = append(parts, "Speak as the assistant does in this sample of another conversation:\n"+c.Sample)
	}
	return strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), "\n\n")
}

// chatOf lays a history out as every chat template takes it: one system message, and
// then roles that alternate from the user to the user. A note ends the last message.
func chatOf(system string, history []sapwood.Message, note string) sapwood.Prompt {
	messages := []sapwood.Message{{Role: sapwood.System, Content: system}}
	add := func(m sapwood.Message) {
		if last := &messages[len(messages)-1]; last.Role == m.Role && m.Image.IsZero() {
			last.Content += "\n\n" + m.Content
		} else if last.Role == sapwood.System && m.Role == sapwood.Assistant {
			messages = append(messages, sapwood.Message{Role: sapwood.User, Content: "(The user is here.)"}, m)
		} else {
			messages = append(messages, m)
		}
	}
	for _, m := range history {
		add(m)
	}
	if note != "" || messages[len(messages)-1].Role != sapwood.User {
		add(sapwood.Message{Role: sapwood.User, Content: cmp.Or(note, "(The user is listening. Go on.)")})
	}
	return sapwood.Chat(messages...)
}
