package dialog

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/sapwood/sapwood"
	"github.com/sapwood/sapwood/tree"
	"github.com/sapwood/sapwood/tree/dialog/internal/template"
)

// A Tool is a function that the model of a [Reply] may call.
type Tool struct {
	name, description string
	schema            json.RawMessage
	call              func(ctx context.Context, arguments []byte) (any, error)
	readOnly          bool
	mistake           error
}

// NewTool makes a tool of a function. The model writes its input under the schema of
// In, which is usually a struct, and reads its output as JSON, or its error as text.
//
// A call is saved before it is made, and a resumed conversation never makes it again: the
// model gets the result that was saved, or the [Reply] fails because that is unknown.
func NewTool[In, Out any](name, description string, function func(context.Context, In) (Out, error)) Tool {
	schema, err := sapwood.SchemaFor[In]()
	return Tool{name: name, description: description, schema: schema, mistake: err, call: func(ctx context.Context, arguments []byte) (any, error) {
		var input In
		if err := json.Unmarshal(arguments, &input); err != nil {
			return nil, err
		}
		return function(ctx, input)
	}}
}

// Name returns the name that the tool was given.
func (t Tool) Name() string { return t.name }

// ReadOnly returns a copy of the tool that is known to change nothing. Its calls are not
// saved, and may be made again after a restart.
func (t Tool) ReadOnly() Tool {
	t.readOnly = true
	return t
}

type keyKey struct{}

// IdempotencyKey returns the key of the tool call that a context is for, to pass to a
// service that takes one. It is "" for a tool that is [Tool.ReadOnly].
func IdempotencyKey(ctx context.Context) string {
	key, _ := ctx.Value(keyKey{}).(string)
	return key
}

const (
	noTool = "none"
	// maxResultBytes is how much of a result the model is shown.
	maxResultBytes = 4000
)

var toolName = regexp.MustCompile(`^[\pL\d_-]+$`)

func checkTools(tools []Tool, steps int) error {
	if steps < 0 {
		return fmt.Errorf("MaxSteps is %d, and cannot be negative", steps)
	}
	names := []string{noTool}
	for _, tool := range tools {
		if !toolName.MatchString(tool.name) || slices.Contains(names, tool.name) {
			return fmt.Errorf("a tool is named %q; give each one word of its own, other than %s", tool.name, noTool)
		}
		if tool.mistake != nil {
			return fmt.Errorf("the tool %s: %w", tool.name, tool.mistake)
		}
		names = append(names, tool.name)
	}
	return nil
}

// smallTalk comes before the conversation. Without it, a small model answers a greeting
// with a tool, and makes up the arguments.
var smallTalk = []sapwood.Message{
	{Role: sapwood.User, Content: "Nice to meet you."}, {Role: sapwood.Assistant, Content: "Tool: " + noTool},
	{Role: sapwood.User, Content: "Are you fond of marbles?"}, {Role: sapwood.Assistant, Content: "Tool: " + noTool},
}

// A toolRun is the calls that come before one reply.
type toolRun struct {
	c           *conversation
	place       *tree.Place
	tools       []Tool
	steps       int       // the most calls, until they have been made
	interrupted []sending // the calls that had been made when the conversation stopped

	calls   []string // with their arguments
	results string
}

// run has the model pick and call tools: once, however often the history must be shortened.
func (r *toolRun) run(ctx context.Context, history []sapwood.Message) error {
	if err := r.resume(); err != nil {
		return err
	}
	if err := r.use(ctx, history); err != nil {
		return err
	}
	r.steps = 0
	return nil
}

func (r *toolRun) use(ctx context.Context, history []sapwood.Message) error {
	system := "Pick the tool that is needed to answer the user. The tools are:\n"
	var completions []string
	for _, tool := range r.tools {
		system += fmt.Sprintf("%s: %s\n", tool.name, tool.description)
		completions = append(completions, " "+tool.name+"\n")
	}
	system += noTool + ": No tool is needed, or its result is here already."
	for len(r.calls) < r.steps {
		prompt := chatOf(system, history, r.results)
		prompt.Messages = slices.Concat(prompt.Messages[:1], smallTalk, prompt.Messages[1:])
		prompt.ReplyStart = "Tool:"
		choice, err := r.c.Chooser.Choose(ctx, sapwood.ChooseRequest{Prompt: prompt, Completions: append(slices.Clip(completions), " "+noTool+"\n")})
		if err != nil || choice.Index == len(r.tools) {
			return err
		}
		tool := r.tools[choice.Index]
		prompt.ReplyStart += " " + tool.name + "\nArguments:\n"
		reply, err := r.c.Generator.Generate(ctx, sapwood.GenerateRequest{Prompt: prompt, Schema: tool.schema, MaxTokens: valueTokens, Reserve: valueTokens / 8})
		call := tool.name + " " + reply.Text
		if slices.Contains(r.calls, call) { // it has nothing new to ask
			return nil
		}
		var gave string
		switch {
		case errors.Is(err, sapwood.ErrUnfinished):
			gave = report(nil, err)
		case err != nil:
			return err
		default:
			if gave, err = r.call(ctx, tool, reply.Text); err != nil {
				return err
			}
		}
		r.addResult(toolResult{call, gave})
	}
	return ctx.Err()
}

// A toolResult is a call and its report, as the model reads them.
type toolResult struct {
	Call   string `json:"call"`
	Report string `json:"report"`
}

func (r *toolRun) addResult(result toolResult) {
	r.calls = append(r.calls, result.Call)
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
