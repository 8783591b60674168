package toolcall

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"maps"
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

	var texts []string
	for _, message := range f.Messages {
		texts = append(texts, message.Content)
	}
	for _, done := range f.Done {
		texts = append(texts, done.Report)
	}
	c := &checker{finder: f, evidence: newEvidence(texts...)}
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

// A checker takes out of a value what the conversation does not hold.
type checker struct {
	*finder
	evidence evidence
}

// check returns the part of a value that was given. If that is not enough for its schema, it
// also returns what is missing.
func (c *checker) check(ctx context.Context, value any, s schema, name string) (given any, missing []Argument, err error) {
	absent := []Argument{{name, s.description()}}
	if listed := s.listed(); len(listed) > 0 {
		given, err = c.choose(ctx, value, listed, absent[0])
		if given != nil || err != nil {
			return given, nil, err
		}
	}
	switch value := value.(type) {
	case map[string]any:
		return c.checkObject(ctx, value, s.forObject(value))
	case []any:
		return c.checkList(ctx, value, s, absent[0])
	case string, json.Number:
		if len(s.listed()) == 0 && c.evidence.holds(fmt.Sprint(value)) {
			return value, nil, nil
		}
	}
	return nil, absent, nil
}

func (c *checker) checkObject(ctx context.Context, object map[string]any, s schema) (any, []Argument, error) {
	given := map[string]any{}
	var missing []Argument
	for _, name := range slices.Sorted(maps.Keys(object)) {
		property := s.property(name)
		member, lacking, err := c.check(ctx, object[name], property, name)
		switch {
		case err != nil:
			return nil, nil, err
		case len(lacking) == 0:
			given[name] = member
		case !s.requires(name):
		case property.allowsNull():
			given[name] = nil
		case len(property.listed()) == 1:
			given[name] = property.listed()[0]
		default:
			missing = append(missing, lacking...)
		}
	}
	return given, missing, nil
}

// checkList takes a list whole or not at all, since an item that fails may be a garbled one that was given.
func (c *checker) checkList(ctx context.Context, list []any, s schema, argument Argument) (any, []Argument, error) {
	items := s.at(nil)
	if all := s.gather("items"); len(all) > 0 {
		items = s.at(map[string]any{"anyOf": all})
	}
	var given []any
	for _, item := range list {
		item, lacking, err := c.check(ctx, item, items, argument.Name)
		if err != nil || len(lacking) > 0 {
			return nil, []Argument{argument}, err
		}
		given = append(given, item)
	}
	if len(given) == 0 {
		return nil, []Argument{argument}, nil
	}
	return given, nil, nil
}

// choose returns the one of some listed values that was given, or nil. A person may give one
// in other words, as "warmer" gives "up".
func (c *checker) choose(ctx context.Context, written any, listed []any, argument Argument) (any, error) {
	if written == nil {
		return nil, nil
	}
	_, isBoolean := written.(bool)
	if len(listed) == 1 || !isBoolean && c.evidence.holds(fmt.Sprint(written)) {
		return written, nil
	}
	text := fmt.Sprintf("Does the user say that %s should be %s? %s", inWords(argument.Name), encode(written), oneLine(argument.Description))
	answers, err := c.decide(ctx, sapwood.Question{Name: argument.Name, Text: strings.TrimSpace(text)})
	if err != nil || !answers[0].Sure || answers[0].Option != sapwood.Yes {
		return nil, err
	}
	return written, nil
}
