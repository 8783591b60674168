package dialog

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/sapwood/sapwood"
	"github.com/sapwood/sapwood/tree"
	"github.com/sapwood/sapwood/tree/dialog/internal/template"
	"github.com/sapwood/sapwood/tree/internal/service"
	"github.com/sapwood/sapwood/tree/internal/turn"
)

const (
	defaultInstructions = "You are a friendly assistant. Answer in one to three short, plain sentences."
	tooLongReply        = "Sorry, that is too long for me. Please say it more briefly."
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

var (
	replyInstructions = textPort("instructions", "A template to add to the conversation's.").Default("")
	replyTools        = needing("Chooser", listPort("tools", "The program's tools that it may call, with | between them.")).Default("")
	replySteps        = tree.Constant[int]("max_steps", "The most calls of tools.").Default("4")
	replyTokens       = tree.Constant[int]("max_tokens", "The longest reply.").Default("256")
	replyAdjust       = service.Code[func(*sapwood.GenerateRequest)]("Adjust")
	toolService       = service.New[[]Tool]("Tools")

	replyModel = inner.Declare(tree.ActionNode, "Reply", "Has the model go on with the conversation.", buildReply,
		service.Generator, toolService, replyInstructions, replyTools, replySteps, replyTokens)
)

// Reply returns a leaf that has the model go on with the conversation, in its own
// words, which are shown and spoken as they come. It succeeds when they have been said.
func Reply(name string, options *ReplyOptions) tree.Node {
	o := *cmp.Or(options, &ReplyOptions{})
	var names []string
	for _, tool := range o.Tools {
		names = append(names, tool.name)
	}
	return replyModel.New(name, nil, replyInstructions.Is(o.Instructions), replyTools.Is(names), toolService.Is(o.Tools),
		unlessZero(replySteps, o.MaxSteps), replyAdjust.Is(o.Adjust))
}

type replier struct {
	settings     *tree.Element
	instructions template.Template
	tools        []Tool
}

func buildReply(e *tree.Element) tree.Node {
	r := replier{settings: e, instructions: templateOf(e, replyInstructions.Value(e))}
	for _, name := range replyTools.Value(e) {
		if i := slices.IndexFunc(toolService.Value(e), func(t Tool) bool { return t.name == name }); i >= 0 {
			r.tools = append(r.tools, toolService.Value(e)[i])
		} else if toolService.Given(e) { // a check has none
			e.Errorf("there is no tool %s; a Go program gives its own in btxml.Agent.Tools", name)
		}
	}
	e.Check(checkTools(r.tools, replySteps.Value(e)))
	if replyTokens.Value(e) < 1 {
		e.Errorf("max_tokens is %d, and must be at least 1", replyTokens.Value(e))
	}
	if len(r.tools) > 0 {
		return speaking(e, r.compose).WarmUp(warmTools(r.tools)) // a tool may move something, so a hold must halt it
	}
	return speaking(e, r.compose).Passive()
}

func (r replier) compose(u *utterance, history []sapwood.Message) error {
	c := u.c
	if c.Generator == nil {
		return errNoGenerator
	}
	if len(r.tools) > 0 && c.Chooser == nil {
		return errNoChooser
	}
	instructions, err := r.instructions.Render(c.scopes(u.place), template.Plain)
	system := c.system(instructions)
	tools := &toolRun{c: c, place: u.place, tools: r.tools, steps: cmp.Or(replySteps.Value(r.settings), 4), interrupted: c.requests.interruptedAt(u.place)}
	tools.confirmed = c.confirmedText()
	prompt := c.prompt(history, func(history []sapwood.Message) sapwood.GenerateRequest {
		return r.request(chatOf(system, history, tools.results))
	})
	prompt.Recall = c.History.Recall
	if len(r.tools) > 0 {
		prompt.Prepare = tools.run
	} else {
		u.basis = []any{system, history}
	}
	u.write = func(ctx context.Context) error {
		reply, err := u.Generate(ctx, prompt)
		if question, isAsked := errors.AsType[counterQuestion](err); isAsked {
			return u.Write(ctx, string(question))
		}
		if err == nil && u.IsEmpty() && reply.Finish == sapwood.FinishLength {
			u.Notify("the model used all of the reply's tokens on reasoning, and said nothing; allow it more")
		}
		if !turn.TooLong(err) {
			return err
		}
		if err := u.AwaitRelease(ctx); err != nil {
			return err
		}
		if len(history) > 0 { // in the memory, it would crowd out all that came before it
			c.History.withdraw(history[len(history)-1])
		}
		return u.Write(ctx, tooLongReply)
	}
	return err
}

func (r replier) request(prompt sapwood.Prompt) sapwood.GenerateRequest {
	request := sapwood.GenerateRequest{Prompt: prompt, MaxTokens: replyTokens.Value(r.settings), RepetitionPenalty: 1.05}
	if adjust := replyAdjust.Value(r.settings); adjust != nil {
		adjust(&request)
	}
	if request.Reserve == 0 && request.MaxTokens > turn.ReplyTokens {
		request.Reserve = turn.ReplyTokens
	}
	return request
}

func (c *conversation) prompt(history []sapwood.Message, request func([]sapwood.Message) sapwood.GenerateRequest) turn.Prompt {
	return turn.Prompt{Model: c.Generator, History: history, Request: request, Shorten: func(ctx context.Context) (int, []sapwood.Message, error) {
		count, err := c.History.Shorten(ctx, c.Generator)
		return count, c.History.Load(), err
	}}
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
