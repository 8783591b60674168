package toolcall

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/sapwood/sapwood"
	"github.com/sapwood/sapwood/internal/grammar"
)

var errParameters = errors.New("the parameters of the tool that is called for")

// fill returns a call of a tool, with the arguments that were given. The request begins at the message start.
func (f *finder) fill(ctx context.Context, tool Tool, start int) (Call, error) {
	parameters, err := grammar.Compile(tool.Schema)
	if err != nil {
		return Call{}, &sapwood.RequestError{Err: fmt.Errorf("%w, %s, cannot be used: %w", errParameters, tool.Name, err)}
	}
	if parameters.IsEmptyObject() {
		return Call{Tool: tool.Name, Arguments: json.RawMessage("{}")}, nil
	}
	named := allProperties(parameters.Objects())
	attempt := func(form json.RawMessage, results []Result) (Call, error) {
		written, err := f.write(ctx, tool, named, form)
		if err != nil {
			return Call{}, err
		}
		given, missing, err := f.newChecker(tool, written, start, results).check(ctx, written, parameters, "input")
		if given == nil {
			given = map[string]any{}
		}
		// Arguments that are each given may still not go together, as when only one of two is allowed.
		if len(missing) == 0 && !parameters.Allows(given) {
			missing = []Argument{{"arguments of " + tool.Name, tool.Description}}
		}
		return Call{Tool: tool.Name, Arguments: encode(given), Missing: missing}, err
	}
	if f.Forced { // nobody can be asked for what the model overlooks, and what it invents is still taken out
		return attempt(tool.Schema, f.Done)
	}
	first, err := attempt(withNulls(tool.Schema, slices.Sorted(maps.Keys(named))), f.Done)
	if err != nil || len(first.Missing) == 0 {
		return first, err
	}
	// A small model also writes null for what was given. Made to write a value, it often finds it.
	// If there is none it takes any figure in sight, such as a balance, so the tools' results no longer count.
	second, err := attempt(tool.Schema, nil)
	if errors.Is(err, sapwood.ErrUnfinished) || err == nil && len(second.Missing) >= len(first.Missing) {
		return first, nil
	}
	return second, err
}

// worked comes before each task, to show a small model how to copy, and that it may write null.
var worked = []sapwood.Message{
	{Role: sapwood.System, Content: "Copy a tool's arguments from the conversation, word for word. Write null for one that was not given."},
	{Role: sapwood.User, Content: "Tool: rent_bike. Rents a bike.\n- days\n- kind (road or cargo)\n- shop: Where to pick it up\n\n" +
		`User: "I need a cargo bike for three days"`},
	{Role: sapwood.Assistant, Content: `{"days": 3, "kind": "cargo", "shop": null}`},
	{Role: sapwood.User, Content: "Tool: leave_note. Leaves a note.\n- body\n- guest\n\n" + `User: "Leave Mia a note that lunch is ready"`},
	{Role: sapwood.Assistant, Content: `{"body": "lunch is ready", "guest": "Mia"}`},
	{Role: sapwood.User, Content: "Tool: engrave. Engraves a ring.\n- inscription\n- owner\n\n" + `User: "Engrave a ring for Sam"`},
	{Role: sapwood.Assistant, Content: `{"inscription": null, "owner": "Sam"}`},
	{Role: sapwood.User, Content: "Tool: count_stock. Counts the stock.\n- product\n- store (north or south)\n\n" +
		`User: "how much flour does our north store have?"`},
	{Role: sapwood.Assistant, Content: `{"product": "flour", "store": "north"}`},
	{Role: sapwood.User, Content: "Tool: feed. Feeds an animal.\n- animal (cat or dog)\n- grams\n\n" + `User: "Could you feed one of them?"`},
	{Role: sapwood.Assistant, Content: `{"animal": null, "grams": null}`},
}

// workedMoments follows it for a tool that takes a date or a time. Held to a format that it has
// not been shown, a model begins with the day, and writes the year 1430 for 14 March.
var workedMoments = []sapwood.Message{
	{Role: sapwood.User, Content: "Tool: book_court. Books a court.\n- day\n- length\n- start\n\n" +
		`User: "A court on 9 June 2031 at 4:15 pm, for two hours"`},
	{Role: sapwood.Assistant, Content: `{"day": "2031-06-09", "length": "PT2H", "start": "16:15:00Z"}`},
}

var momentFormats = []string{"date", "time", "date-time", "duration"}

// write has the model write the arguments, to a form's schema.
func (f *finder) write(ctx context.Context, tool Tool, named properties, form json.RawMessage) (any, error) {
	var task strings.Builder
	examples := worked
	fmt.Fprintf(&task, "Tool: %s. %s\n", tool.Name, oneLine(tool.Description))
	for _, name := range slices.Sorted(maps.Keys(named)) {
		property := named[name].Value
		if property.HasFormat(momentFormats...) {
			examples = slices.Concat(worked, workedMoments)
		}
		line := fmt.Sprintf("- %s%s: %s", name, hint(property.Listed()), oneLine(property.Description()))
		fmt.Fprintln(&task, strings.TrimSuffix(line, ": "))
	}
	speakers := map[sapwood.Role]string{sapwood.System: "System", sapwood.User: "User", sapwood.Assistant: "Assistant"}
	for _, message := range f.Messages {
		fmt.Fprintf(&task, "\n%s: %s", speakers[message.Role], encode(message.Content))
	}
	for _, done := range f.Done {
		fmt.Fprintf(&task, "\nAlready done: %s %s, which gave %s", done.Tool, oneLine(string(done.Arguments)), encode(done.Report))
	}

	messages := append(slices.Clip(examples), sapwood.Message{Role: sapwood.User, Content: task.String()})
	reply, err := f.generator.Generate(ctx, sapwood.GenerateRequest{
		Prompt: sapwood.Chat(messages...), Schema: form, MaxTokens: cmp.Or(f.MaxTokens, 512), Reserve: 64,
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

// hint spells out a few listed values. The schema holds the model to a longer list without that.
func hint(listed []any) string {
	if len(listed) == 0 || len(listed) > 16 {
		return ""
	}
	var values []string
	for _, value := range listed {
		values = append(values, oneLine(fmt.Sprint(value)))
	}
	return " (" + strings.Join(values, " or ") + ")"
}
