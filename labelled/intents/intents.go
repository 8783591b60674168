// Package intents reads the file of "sapwood classify --intents", for [dialog.NewClassifier].
// It is YAML or JSON, and maps each intent's name to its examples:
//
//	weather: [how hot is it?, will it rain?]
//	play music:
//	  - put on some jazz
//	  - "play track #12"
//
// Names and examples are taken as they are written, so yes, no and 007 are texts. Where
// YAML would drop or join something without a word, as it would that #12 without its
// quotes, the file is refused with a [labelled.LineError].
package intents

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v4"

	"github.com/sapwood/sapwood/labelled"
	"github.com/sapwood/sapwood/labelled/internal/textfile"
	"github.com/sapwood/sapwood/tree/dialog"
)

// Unhandled is the label of a text that has no intent. No intent may have it as its name.
const Unhandled = "unhandled"

// maxBytes bounds a file, also with its aliases written out.
const maxBytes = 4 << 20

// Read returns a file's intents, in order. The file is UTF-8, or UTF-16 with a
// byte-order mark, of up to 4 MiB.
func Read(path string) ([]dialog.Intent, error) {
	text, err := textfile.Read(path, maxBytes)
	if err != nil {
		return nil, fmt.Errorf("read %s: %w", path, err)
	}
	intents, err := parse(text)
	if err != nil {
		return nil, fmt.Errorf("read %s: %w", path, err)
	}
	return intents, nil
}

func parse(text string) (intents []dialog.Intent, _ error) {
	root, err := parseDocument(text)
	if err != nil {
		return nil, err
	}
	if root.Kind != yaml.MappingNode {
		return nil, lineError(root.Line, "map each intent's name to a list of examples, as in greeting: [hi, hello]")
	}
	size := 0
	for pair := range slices.Chunk(root.Content, 2) {
		key := pair[0]
		value := cmp.Or(pair[1].Alias, pair[1])
		name := strings.TrimSpace(key.Value)
		if strings.EqualFold(name, Unhandled) {
			return nil, lineError(key.Line, "%q is what no intent is called; use another name", name)
		}
		examples, err := examplesOf(key, value)
		if err != nil {
			return nil, err
		}
		size += len(strings.Join(examples, " ")) + len(value.Content) // an item costs, even if it is empty
		if size > maxBytes {
			return nil, fmt.Errorf("with its aliases written out, it is larger than the limit of %d MiB; a few examples of each intent are enough", maxBytes>>20)
		}
		intents = append(intents, dialog.Intent{Name: name, Examples: examples})
	}
	return intents, nil
}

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
		if err := checkExample(item); err != nil {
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

func checkExample(item *yaml.Node) error {
	number := numbered.FindString(item.LineComment)
	switch {
	case item.Kind != yaml.ScalarNode:
		return lineError(item.Line, "an example must be a text; put quotes around one that has a colon or brackets")
	case item.Style&yaml.TaggedStyle != 0 && !strings.HasPrefix(item.Tag, "!!"):
		return lineError(item.Line, "YAML would drop %s; put quotes around an example that has ! at its start", item.Tag)
	case item.Style == 0 && number != "":
		return lineError(item.Line, "YAML would drop %s as a comment; put quotes around an example that has a #", number)
	}
	return nil
}

func lineError(line int, format string, args ...any) error {
	return &labelled.LineError{Line: line, Err: fmt.Errorf(format, args...)}
}
