package questions

import (
	"fmt"
	"regexp"
	"strings"

	"go.yaml.in/yaml/v4"

	"github.com/sapwood/sapwood/labelled"
)

// examplesOf takes a list, one text, or a block with an example on each line.
func examplesOf(key, value *yaml.Node) (examples []string, _ error) {
	items := value.Content
	startsBelow := value.Style == 0 && value.Line > key.Line
	switch {
	case value.Kind == yaml.SequenceNode:
	case value.Kind == yaml.MappingNode:
		return nil, lineError(key.Line, "%q must have a list of examples, with no other names between, as in greeting: [hi, hello]", key.Value)
	case value.Value != "" && (startsBelow || value.Style == yaml.FoldedStyle):
		return nil, lineError(value.Line, "YAML would join these lines into one example; start each with a dash and a space")
	case value.Tag == "!!null":
		return nil, nil
	case value.Style == yaml.LiteralStyle:
		for line := range strings.Lines(value.Value) {
			examples = append(examples, strings.TrimPrefix(strings.TrimSpace(line), "- "))
		}
		return examples, nil
	default:
		items = []*yaml.Node{value}
	}
	for _, item := range items {
		if err := checkText(item); err != nil {
			return nil, err
		}
		if item.Value != "" {
			examples = append(examples, item.Value)
		}
	}
	return examples, nil
}

// numbered is a comment that was meant as text, as in "track order #12".
var numbered = regexp.MustCompile(`^#\d+`)

func checkText(item *yaml.Node) error {
	number := numbered.FindString(item.LineComment)
	switch {
	case item.Kind != yaml.ScalarNode:
		return lineError(item.Line, "this must be a text; put quotes around one that has a colon or brackets")
	case item.Style&yaml.TaggedStyle != 0 && !strings.HasPrefix(item.Tag, "!!"):
		return lineError(item.Line, "YAML would drop %s; put quotes around a text that has ! at its start", item.Tag)
	case item.Style == 0 && number != "":
		return lineError(item.Line, "YAML would drop %s as a comment; put quotes around a text that has a #", number)
	}
	return nil
}

func lineError(line int, format string, args ...any) error {
	return &labelled.LineError{Line: line, Err: fmt.Errorf(format, args...)}
}
