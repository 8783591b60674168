package dialog

import (
	"context"
	"encoding/json"
	"fmt"
	"regexp"
	"slices"

	"github.com/sapwood/sapwood"
)

// A Tool is a function that the model of a [Reply] may call.
type Tool struct {
	name, description string
	schema            json.RawMessage
	call              func(ctx context.Context, arguments []byte) (any, error)
	readOnly          bool
	mistake           error
}

// NewTool makes a tool of a function. It is called only when the person asks for it, with an
// input of values that they gave, under the schema of In, which is usually a struct. A missing
// one is asked for. The model reads the output as JSON, or the error as text.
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
