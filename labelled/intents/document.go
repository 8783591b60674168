package intents

import (
	"encoding/json"
	"errors"
	"io"
	"regexp"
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
