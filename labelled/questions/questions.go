// Package questions reads the file of "sapwood decide --questions", and keeps what is fitted to it.
// The file is YAML or JSON:
//
//	questions:
//	  urgent: Is the delivery urgent?
//	  place:
//	    text: Where should it go?
//	    options: [lab, pharmacy, ward]
//	    none: true
//
// An intents file, which maps each intent's name to its examples, is read as one choice.
//
// Names and examples are taken as they are written, so yes, no and 007 are texts. Where
// YAML would drop or join something without a word, as it would the #12 of an unquoted
// "play track #12", the file is refused with a [labelled.LineError].
package questions

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v4"

	"github.com/sapwood/sapwood"
	"github.com/sapwood/sapwood/labelled/internal/textfile"
)

// Intent is the name of an intents file's question.
const Intent = "intent"

// maxBytes bounds a file, also with its aliases written out.
const maxBytes = 4 << 20

// Read returns a file's questions, in order and with Keep set. The file is UTF-8, or UTF-16
// with a byte-order mark, of up to 4 MiB.
func Read(path string) ([]sapwood.Question, error) {
	text, err := textfile.Read(path, maxBytes)
	if err != nil {
		return nil, fmt.Errorf("read %s: %w", path, err)
	}
	questions, err := parse(text)
	if err != nil {
		return nil, fmt.Errorf("read %s: %w", path, err)
	}
	return questions, nil
}

func parse(text string) (questions []sapwood.Question, _ error) {
	root, err := parseDocument(text)
	if err != nil {
		return nil, err
	}
	if resolveAliases(root, maxBytes, 0) < 0 {
		return nil, fmt.Errorf("with its aliases written out, it is larger than the limit of %d MiB; a few examples of each option are enough", maxBytes>>20)
	}
	if root.Kind != yaml.MappingNode || len(root.Content) == 0 {
		return nil, lineError(root.Line, "start with questions:, or map each intent's name to a list of examples, as in greeting: [hi, hello]")
	}
	entries, err := entriesOf(root)
	if err != nil {
		return nil, err
	}
	if !slices.ContainsFunc(entries, holdsQuestions) {
		question, err := intentsOf(entries)
		return []sapwood.Question{question}, err
	}
	if len(entries) > 1 || entries[0].value.Kind != yaml.MappingNode || len(entries[0].value.Content) == 0 {
		return nil, lineError(root.Line, "indent each question below questions:, under its name, as in urgent: Is it urgent?")
	}
	if entries, err = entriesOf(entries[0].value); err != nil {
		return nil, err
	}
	for _, e := range entries {
		question, err := questionOf(e)
		if err != nil {
			return nil, err
		}
		questions = append(questions, question)
	}
	return questions, nil
}

// holdsQuestions is false of an intent that is named "questions", which holds examples.
func holdsQuestions(e entry) bool {
	isMapping := func(node *yaml.Node) bool { return node.Kind == yaml.MappingNode }
	hasNoExamples := isMapping(e.value) || e.value.Tag == "!!null" || slices.ContainsFunc(e.value.Content, isMapping)
	return strings.EqualFold(e.name, "questions") && hasNoExamples
}

func intentsOf(entries []entry) (sapwood.Question, error) {
	q := sapwood.Question{Name: Intent, Kind: sapwood.OneOf, None: &sapwood.Option{}, Keep: true}
	for _, e := range entries {
		if strings.EqualFold(e.name, "unhandled") {
			return q, lineError(e.key.Line, "%q is what no intent is called; use another name", e.name)
		}
		examples, err := examplesOf(e.key, e.value)
		if err != nil {
			return q, err
		}
		q.Options = append(q.Options, sapwood.Option{Name: e.name, Examples: examples})
	}
	return q, nil
}

func questionOf(named entry) (q sapwood.Question, err error) {
	q = sapwood.Question{Name: named.name, Kind: sapwood.Predicate, Keep: true}
	fields := []entry{{"text", named.key, named.value}}
	if named.value.Kind == yaml.MappingNode {
		if fields, err = entriesOf(named.value); err != nil {
			return q, err
		}
	}
	kinds := map[string]sapwood.QuestionKind{"options": sapwood.OneOf, "levels": sapwood.Rating, "yes": sapwood.Predicate, "no": sapwood.Predicate}
	for _, field := range fields {
		if kind, ok := kinds[field.name]; ok {
			if len(q.Options) > 0 && kind != q.Kind {
				return q, lineError(field.key.Line, "%q may have options, or levels, or yes and no, but only one of those", q.Name)
			}
			q.Kind = kind
		}
		if err := setField(&q, field); err != nil {
			return q, err
		}
	}
	switch {
	case q.Kind != sapwood.OneOf && q.Text == "":
		return q, lineError(named.key.Line, "%q has no text; write the question, as in text: Is it urgent?", q.Name)
	case q.Kind != sapwood.OneOf && q.None != nil:
		return q, lineError(named.key.Line, "%q has none, which only a question with options may have", q.Name)
	}
	return q, nil
}

func setField(q *sapwood.Question, field entry) (err error) {
	switch field.name {
	case "text":
		q.Text, err = textOf(field.value)
	case "options", "levels":
		q.Options, err = optionsOf(field)
	case sapwood.Yes, sapwood.No:
		var option sapwood.Option
		option, err = optionOf(field)
		q.Options = append(q.Options, option)
	case "none":
		q.None, err = noneOf(field)
	case "threshold":
		q.Threshold, err = strconv.ParseFloat(field.value.Value, 64)
		if err != nil || !(q.Threshold > 0 && q.Threshold <= 1) {
			err = lineError(field.key.Line, "the threshold must be a probability above 0, such as 0.9")
		}
	default:
		err = lineError(field.key.Line, "a question has no %.40q; it has text, options, none, levels, yes, no and threshold", field.name)
	}
	return err
}

// optionsOf takes a list of names, or a mapping from each name to what [optionOf] takes.
func optionsOf(field entry) (options []sapwood.Option, _ error) {
	if len(field.value.Content) == 0 {
		return nil, lineError(field.key.Line, "list the %s, as in [low, high]", field.name)
	}
	entries, err := entriesOf(field.value)
	if err != nil {
		return nil, err
	}
	for _, e := range entries {
		option, err := optionOf(e)
		if err != nil {
			return nil, err
		}
		options = append(options, option)
	}
	return options, nil
}

// optionOf takes a description, a list or a block of examples, or a mapping with both.
func optionOf(named entry) (option sapwood.Option, err error) {
	option.Name = named.name
	fields := []entry{{"description", named.key, named.value}}
	switch {
	case named.value.Kind == yaml.MappingNode:
		if fields, err = entriesOf(named.value); err != nil {
			return option, err
		}
	case named.value.Kind == yaml.SequenceNode, named.value.Style == yaml.LiteralStyle:
		fields[0].name = "examples"
	}
	for _, field := range fields {
		switch field.name {
		case "description":
			option.Description, err = textOf(field.value)
		case "examples":
			option.Examples, err = examplesOf(field.key, field.value)
		default:
			err = lineError(field.key.Line, "an option has no %.40q; it has a description and examples", field.name)
		}
		if err != nil {
			return option, err
		}
	}
	return option, nil
}

// noneOf takes true, false, or what [optionOf] takes.
func noneOf(field entry) (*sapwood.Option, error) {
	switch strings.ToLower(field.value.Value) {
	case "true", "yes", "on":
		return &sapwood.Option{}, nil
	case "false", "no", "off":
		return nil, nil
	}
	field.name = ""
	option, err := optionOf(field)
	return &option, err
}
