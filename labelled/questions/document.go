package questions

import (
	"cmp"
	"encoding/json"
	"errors"
	"io"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v4"
)

var (
	// notYAML finds a script's comments and Markdown's fences, which YAML would take for texts.
	notYAML    = regexp.MustCompile("(?m)(?:^|[,\\[\\]{])[ \t]*(//|```)")
	jsonString = regexp.MustCompile(`"(?:[^"\\]|\\.)*"`)
)

// parseDocument returns the root of a file's one document.
func parseDocument(text string) (*yaml.Node, error) {
	if json.Valid([]byte(text)) {
		text = jsonString.ReplaceAllStringFunc(text, quoteForYAML)
	} else if at := notYAML.FindStringSubmatchIndex(text); at != nil {
		line := 1 + strings.Count(text[:at[2]], "\n")
		return nil, lineError(line, "remove the %s, which neither YAML nor JSON has; a comment starts with #", text[at[2]:at[3]])
	}
	var root *yaml.Node
	for decoder := yaml.NewDecoder(strings.NewReader(text)); ; {
		var document yaml.Node
		err := decoder.Decode(&document)
		if syntax, ok := errors.AsType[*yaml.LoadError](err); ok {
			return nil, lineError(max(syntax.Mark.Line, 1), "%s; indent with spaces, and quote an example that has a colon or a #, or starts with punctuation", syntax.Message)
		}
		switch {
		case errors.Is(err, io.EOF) && root == nil:
			return nil, errors.New("it is empty")
		case errors.Is(err, io.EOF):
			return root, nil
		case err != nil:
			return nil, err
		case document.Content[0].Tag == "!!null": // as after a last ---
		case root != nil:
			return nil, lineError(document.Line, "the file has more than one document; remove the --- between them")
		default:
			root = document.Content[0]
		}
	}
}

// quoteForYAML rewrites a JSON string, since YAML has no surrogate pairs.
func quoteForYAML(quoted string) string {
	var text string
	_ = json.Unmarshal([]byte(quoted), &text) // the whole file is valid
	return strconv.Quote(text)
}

// resolveAliases puts each alias's node in its place. It returns what is left of some bytes, and
// stops once that is less than none.
func resolveAliases(node *yaml.Node, room, depth int) int {
	const deepest = 8           // past what any question has, so an alias that holds itself ends there
	room -= len(node.Value) + 1 // a node costs, even if it is empty
	for i, child := range node.Content {
		if room < 0 || depth == deepest {
			break
		}
		node.Content[i] = cmp.Or(child.Alias, child)
		room = resolveAliases(node.Content[i], room, depth+1)
	}
	return room
}

// An entry is a name in the file, and what it has.
type entry struct {
	name       string
	key, value *yaml.Node
}

// entriesOf reads a mapping, or a list of names that have nothing.
func entriesOf(node *yaml.Node) (entries []entry, _ error) {
	size := 2
	if node.Kind == yaml.SequenceNode {
		size = 1
	}
	seen := map[string]bool{}
	for pair := range slices.Chunk(node.Content, size) {
		e := entry{name: strings.TrimSpace(pair[0].Value), key: pair[0], value: &yaml.Node{Kind: yaml.ScalarNode}}
		if size == 2 {
			e.value = pair[1]
		}
		if err := checkText(e.key); err != nil {
			return nil, err
		}
		if e.name == "" || seen[e.name] {
			return nil, lineError(e.key.Line, "the name %q is empty or used twice", e.name)
		}
		seen[e.name] = true
		entries = append(entries, e)
	}
	return entries, nil
}

func textOf(node *yaml.Node) (string, error) {
	if node.Tag == "!!null" {
		return "", nil
	}
	return strings.TrimSpace(node.Value), checkText(node)
}
