package toolcall

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/sapwood/sapwood"
	"github.com/sapwood/sapwood/internal/grammar"
)

// fill returns a call of a tool, with the arguments that were given.
func (f *finder) fill(ctx context.Context, tool Tool) (Call, error) {
	if _, err := grammar.Compile(tool.Schema); err != nil {
		return Call{}, &sapwood.RequestError{Err: fmt.Errorf("the parameters of the tool %s cannot be used: %w", tool.Name, err)}
	}
	root, _ := decode(tool.Schema) // it has compiled
	parameters := schema{root: root}.at(root)
	if len(parameters.names()) == 0 && parameters.keywords["additionalProperties"] == false {
		return Call{Tool: tool.Name, Arguments: json.RawMessage("{}")}, nil
	}
	written, err := f.write(ctx, tool, parameters)
	if err != nil {
		return Call{}, err
	}

	c := f.newChecker(tool, written)
	given, missing, err := c.check(ctx, written, parameters, "input")
	if given == nil {
		given = map[string]any{}
	}
	return Call{Tool: tool.Name, Arguments: encode(given), Missing: missing}, err
}

// worked comes before each task, to show a small model that it may write null.
var worked = []sapwood.Message{
	{Role: sapwood.System, Content: "Copy a tool's arguments from the conversation, word for word. Write null for one that was not given."},
	{Role: sapwood.User, Content: "Tool: rent_bike. Rents a bike.\n- days\n- shop: Where to pick it up\n\nUser: \"Get me a bike for three days.\""},
	{Role: sapwood.Assistant, Content: `{"days": 3, "shop": null}`},
	{Role: sapwood.User, Content: "Tool: engrave. Engraves a ring.\n- size\n- text\n\nUser: \"Put always yours on a ring, size 7\""},
	{Role: sapwood.Assistant, Content: `{"size": 7, "text": "always yours"}`},
	{Role: sapwood.User, Content: "Tool: feed. Feeds an animal.\n- animal\n- grams\n\nUser: \"Could you feed one of the animals?\""},
	{Role: sapwood.Assistant, Content: `{"animal": null, "grams": null}`},
}

// write has the model write the arguments.
func (f *finder) write(ctx context.Context, tool Tool, parameters schema) (any, error) {
	var task strings.Builder
	fmt.Fprintf(&task, "Tool: %s. %s\n", tool.Name, oneLine(tool.Description))
	for _, name := range parameters.names() {
		line := fmt.Sprintf("- %s: %s", name, oneLine(parameters.property(name).description()))
		fmt.Fprintln(&task, strings.TrimSuffix(line, ": "))
	}
	speakers := map[sapwood.Role]string{sapwood.System: "System", sapwood.User: "User", sapwood.Assistant: "Assistant"}
	for _, message := range f.Messages {
		fmt.Fprintf(&task, "\n%s: %s", speakers[message.Role], encode(message.Content))
	}
	for _, done := range f.Done {
		fmt.Fprintf(&task, "\nAlready done: %s %s, which gave %s", done.Tool, oneLine(string(done.Arguments)), encode(done.Report))
	}

	messages := append(slices.Clip(worked), sapwood.Message{Role: sapwood.User, Content: task.String()})
	reply, err := f.generator.Generate(ctx, sapwood.GenerateRequest{
		Prompt: sapwood.Chat(messages...), Schema: parameters.withNulls(), MaxTokens: cmp.Or(f.MaxTokens, 512), Reserve: 64,
	})
	f.count(reply.Usage)
	if err != nil {
		return nil, err
	}
	written, err := decode([]byte(reply.Text))
	if err != nil {
		return nil, fmt.Errorf("the model did not keep to the schema of the tool %s, and wrote %.80q", tool.Name, reply.Text)
	}
	return written, nil
}
