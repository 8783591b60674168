package dialog

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/sapwood/sapwood"
	"github.com/sapwood/sapwood/internal/decision"
	"github.com/sapwood/sapwood/internal/toolcall"
	"github.com/sapwood/sapwood/tree"
	"github.com/sapwood/sapwood/tree/dialog/internal/template"
	"github.com/sapwood/sapwood/tree/internal/deciding"
)

// A toolRun is the calls that come before one reply.
type toolRun struct {
	c           *conversation
	place       *tree.Place
	tools       []Tool
	steps       int       // the most calls, until they have been made
	interrupted []sending // the calls that had been made when the conversation stopped
	confirmed   string    // the message, if its intent was asked about

	calls   []toolResult
	results string
}

// A counterQuestion is the error of a run that needs to know more. It is said in place of a reply.
type counterQuestion string

func (q counterQuestion) Error() string { return string(q) }

// run makes the calls that were asked for: once, however often the history must be shortened.
func (r *toolRun) run(ctx context.Context, history []sapwood.Message) error {
	if err := r.resume(); err != nil {
		return err
	}
	history = upToConfirmed(history, r.confirmed)
	for len(r.calls) < r.steps {
		call, err := r.next(ctx, history)
		if err != nil {
			return err
		}
		made := call.Tool + " " + string(call.Arguments)
		if call.Tool == "" || slices.ContainsFunc(r.calls, func(done toolResult) bool { return done.Call == made }) {
			break
		}
		if !call.Ready() {
			if err := r.inquire(call); err != nil {
				return err
			}
			break
		}
		index := slices.IndexFunc(r.tools, func(tool Tool) bool { return tool.name == call.Tool })
		if index < 0 {
			return fmt.Errorf("the model called %.40q, which is not among the tools", call.Tool)
		}
		gave, err := r.call(ctx, r.tools[index], string(call.Arguments))
		if err != nil {
			return err
		}
		r.addResult(toolResult{made, gave})
	}
	r.steps = 0
	return ctx.Err()
}

// inquire returns what to ask about a call that is not ready. After a call, the reply comes
// first, since it gives the result: it is told what is missing.
func (r *toolRun) inquire(call toolcall.Call) error {
	switch {
	case len(r.calls) > 0 && call.Sure:
		r.results += fmt.Sprintf("\n(The tool %s has not been used. End your reply with: %s)", call.Tool, call.Question())
		return nil
	case len(r.calls) > 0:
		return nil
	case call.Sure:
		return counterQuestion(call.Question())
	case deciding.BranchOf(r.place) != nil:
		return &doubt{r.place, describeCall(call)}
	}
	return counterQuestion(confirmation(call))
}

const didYouMean = "Did you mean: "

func confirmation(call toolcall.Call) string { return didYouMean + describeCall(call) + "?" }

// describeCall gives "send money, with amount 20, to Bo".
func describeCall(call toolcall.Call) string {
	var arguments map[string]json.RawMessage
	_ = json.Unmarshal(call.Arguments, &arguments) // which are an object
	var given []string
	for _, name := range slices.Sorted(maps.Keys(arguments)) {
		given = append(given, strings.ToLower(inWords(name))+" "+decision.NameOf(arguments[name]))
	}
	return strings.TrimSuffix(inWords(call.Tool)+", with "+strings.Join(given, ", "), ", with ")
}

// next returns the call that the conversation asks for.
//
// If that ends in the reply to a confirmation, the call is found again in what came before. So
// nothing need be stored, and what is called is what the person was shown.
func (r *toolRun) next(ctx context.Context, history []sapwood.Message) (toolcall.Call, error) {
	if replay := decision.FirstReleaseOf(r.c.Chooser); replay != nil {
		messages := chatOf("", history, r.results).Messages
		return replay.ToolCall(ctx, messages[len(messages)-1].Content)
	}
	history = upToLastHeard(history)
	count := len(history)
	if count < 3 || !strings.HasPrefix(history[count-2].Content, didYouMean) || history[count-2].Role != sapwood.Assistant {
		return r.find(ctx, history)
	}
	agreement, err := r.c.agreement(ctx, history[count-1].Content)
	if err != nil || agreement == sapwood.No || agreement == sapwood.Yes && len(r.calls) > 0 {
		return toolcall.Call{}, err
	}
	if agreement == sapwood.None {
		return r.find(ctx, history)
	}
	call, err := r.next(ctx, history[:count-2])
	call.Sure = confirmation(call) == history[count-2].Content
	return call, err
}

func (r *toolRun) find(ctx context.Context, history []sapwood.Message) (toolcall.Call, error) {
	request := toolcall.Request{Messages: history, Tools: offered(r.tools), MaxTokens: valueTokens, Keep: true}
	for _, done := range r.calls {
		name, arguments, _ := strings.Cut(done.Call, " ")
		request.Done = append(request.Done, toolcall.Result{Tool: name, Arguments: json.RawMessage(arguments), Report: done.Report})
	}
	call, err := toolcall.Find(ctx, r.c.decider, r.c.Generator, request)
	if errors.Is(err, sapwood.ErrUnfinished) {
		r.results = strings.TrimSpace(r.results + "\n(A tool could not be used, since its arguments are too long.)")
		return toolcall.Call{}, nil
	}
	return call, err
}

func offered(tools []Tool) (all []toolcall.Tool) {
	for _, tool := range tools {
		all = append(all, toolcall.Tool{Name: tool.name, Description: tool.description, Schema: tool.schema})
	}
	return all
}

// warmTools has the model read the tools, through a message that asks for none.
func warmTools(tools []Tool) func(context.Context, *tree.Place) {
	return func(ctx context.Context, place *tree.Place) {
		if c := conversationKey.Get(place.Board()); c != nil && c.decider != nil {
			messages := []sapwood.Message{{Role: sapwood.User, Content: decision.WarmUpText}}
			request := toolcall.Request{Messages: messages, Tools: offered(tools), Keep: true}
			_, _ = toolcall.Find(ctx, decision.Warmer{Decider: c.decider}, c.Generator, request)
		}
	}
}

// A toolResult is a call and its report, as the model reads them.
type toolResult struct {
	Call   string `json:"call"`
	Report string `json:"report"`
}

func (r *toolRun) addResult(result toolResult) {
	r.calls = append(r.calls, result)
	r.results = strings.TrimSpace(fmt.Sprintf("%s\n(The tool %s %s.)", r.results, result.Call, result.Report))
}

// call returns the report of one call.
func (r *toolRun) call(ctx context.Context, tool Tool, arguments string) (string, error) {
	if tool.readOnly {
		return report(tool.call(ctx, []byte(arguments))), nil
	}
	done, err := r.c.sendOnce(ctx, r.place, "the call of "+tool.name, "tool "+tool.name, arguments, func(key string) *outcome {
		gave := report(tool.call(context.WithValue(ctx, keyKey{}, key), []byte(arguments)))
		result, _ := json.Marshal(toolResult{tool.name + " " + arguments, gave}) // two strings
		return &outcome{Result: result}
	})
	if err != nil {
		return "", err
	}
	var result toolResult
	err = json.Unmarshal(done.Result, &result)
	return result.Report, err
}

func (r *toolRun) resume() error {
	for _, s := range r.interrupted {
		if s.Outcome == nil {
			return &notSentError{"a tool's call", whyUnknown}
		}
		var result toolResult
		if err := json.Unmarshal(s.Outcome.Result, &result); err != nil {
			return fmt.Errorf("the saved conversation is damaged: %w", err)
		}
		r.addResult(result)
	}
	r.interrupted = nil
	return nil
}

// report quotes what a tool gave, so that it cannot pass for the user's words.
func report(result any, err error) string {
	verb := "returned"
	text := ""
	if err == nil {
		text, err = template.Marshal(result)
	}
	if err != nil {
		verb = "failed with the error"
		text = fmt.Sprintf("%q", err.Error())
	}
	if len(text) > maxResultBytes {
		text = fmt.Sprintf("%s, and %d more bytes", strings.ToValidUTF8(text[:maxResultBytes], ""), len(text)-maxResultBytes)
	}
	return verb + " " + text
}
