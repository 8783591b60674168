package toolcall

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/sapwood/sapwood"
	"github.com/sapwood/sapwood/internal/grammar"
)

// A checker takes out of a value what the conversation does not hold.
type checker struct {
	*finder
	tool    Tool
	written []string // each string and number that the model wrote
	// current is what the request itself holds, and earlier what the rest of the conversation does.
	// That includes the system's message, whose "the limit is 500" is no amount to send.
	current, earlier evidence
}

func (f *finder) newChecker(tool Tool, written any, start int, results []Result) *checker {
	var current, earlier []string
	for i, message := range f.Messages {
		if message.Role == sapwood.User && i >= start {
			current = append(current, message.Content)
		} else {
			earlier = append(earlier, message.Content)
		}
	}
	for _, done := range results {
		current = append(current, done.Report)
	}
	return &checker{f, tool, leavesOf(encode(written)), newEvidence(current...), newEvidence(earlier...)}
}

// check returns the part of a value that was given. If that is not enough for its *grammar.Shape, it
// also returns what is missing.
func (c *checker) check(ctx context.Context, value any, s *grammar.Shape, name string) (given any, missing []Argument, err error) {
	absent := []Argument{{name, s.Description()}}
	if text, isText := value.(string); isText && len(s.Listed()) == 0 {
		value = c.unwrapped(text)
	}
	switch value := value.(type) {
	case map[string]any:
		return c.checkObject(ctx, value, kindsOf(value, s))
	case []any:
		return c.checkList(ctx, value, s, absent[0])
	case string, json.Number, bool:
		isGiven, err := c.isGiven(ctx, value, s, absent[0])
		if isGiven || err != nil {
			return value, nil, err
		}
	}
	return nil, absent, nil
}

// unwrapped takes off the marks that a model puts around a value, as in "{90210}", unless they were said.
func (c *checker) unwrapped(text string) string {
	wasSaid := slices.ContainsFunc(c.Messages, func(message sapwood.Message) bool { return strings.Contains(message.Content, text) })
	wasReported := slices.ContainsFunc(c.Done, func(done Result) bool { return strings.Contains(done.Report, text) })
	if wasSaid || wasReported {
		return text
	}
	return strings.Trim(text, " {}[]<>\"`*$#:,")
}

// checkObject takes the object for whichever of some kinds lacks the least.
func (c *checker) checkObject(ctx context.Context, object map[string]any, kinds []properties) (any, []Argument, error) {
	named := allProperties(kinds)
	given := map[string]any{}
	lacks := map[string][]Argument{}
	names := slices.AppendSeq(slices.Collect(maps.Keys(named)), maps.Keys(object)) // a remote model may leave out one that is required
	slices.Sort(names)
	for _, name := range slices.Compact(names) {
		member, lacking, err := c.check(ctx, object[name], named[name].Value, name)
		if err != nil {
			return nil, nil, err
		}
		lacks[name] = lacking
		if len(lacking) == 0 {
			given[name] = member
		}
	}
	best := given
	var fewest []Argument
	for i, kind := range kinds {
		completed, missing := complete(given, kind, lacks)
		if i == 0 || len(missing) < len(fewest) {
			best = completed
			fewest = missing
		}
	}
	return best, fewest, nil
}

// complete adds the required members that need not be given, and returns those that must.
func complete(given map[string]any, kind properties, lacks map[string][]Argument) (completed map[string]any, missing []Argument) {
	completed = maps.Clone(given)
	for _, name := range slices.Sorted(maps.Keys(kind)) {
		switch property := kind[name]; {
		case len(lacks[name]) == 0, !property.Required:
		case property.Value.AllowsNull():
			completed[name] = nil
		case len(property.Value.Listed()) == 1:
			completed[name] = property.Value.Listed()[0]
		default:
			missing = append(missing, lacks[name]...)
		}
	}
	return completed, missing
}

// checkList takes a list whole or not at all, since an item that fails may be a garbled one that was given.
func (c *checker) checkList(ctx context.Context, list []any, s *grammar.Shape, argument Argument) (any, []Argument, error) {
	var given []any
	for i, item := range list {
		item, lacking, err := c.check(ctx, item, s.Item(i), argument.Name)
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

// isGiven goes by the words where those settle it, and otherwise asks the model.
func (c *checker) isGiven(ctx context.Context, value any, s *grammar.Shape, argument Argument) (bool, error) {
	text := fmt.Sprint(value)
	_, isBoolean := value.(bool)
	uses := 0
	for _, leaf := range c.written {
		if phraseOf(leaf) == phraseOf(text) {
			uses++
		}
	}
	isMoment := s.HasFormat(momentFormats...)
	switch {
	case len(s.Listed()) == 1, isMoment && c.current.spellsMoment(text):
		return true, nil
	case len(s.Listed()) == 0 && isVague(text, inWords(c.tool.Name)+" "+inWords(argument.Name)):
		return false, nil
	case !isBoolean && c.current.count(text) >= uses:
		return true, nil
	case isBoolean, len(s.Listed()) > 0: // it may be given in other words, as "warmer" gives "up"
	case isMoment && c.mayMeanMoment(text):
	case c.current.holds(text): // for two arguments, and it may be meant for only one
	case c.earlier.holds(text): // and it may belong to another request
	default:
		return false, nil
	}
	question := fmt.Sprintf("Does the user say that %s should be %s? %s", inWords(argument.Name), encode(value), oneLine(argument.Description))
	const recentMessages = 5 // reach back from an answer to its request, over two questions
	recent := sapwood.Input{Messages: c.Messages[max(len(c.Messages)-recentMessages, 0):]}
	answers, err := c.decide(ctx, recent, sapwood.Question{Name: argument.Name, Text: strings.TrimSpace(question)})
	if err != nil {
		return false, err
	}
	isGiven := answers[0].Sure && answers[0].Option == sapwood.Yes
	c.confirmed = c.confirmed || isGiven && (len(s.Listed()) > 0 || isMoment)
	return isGiven, nil
}

// placeholders are English words that stand for a value, and give none.
var placeholders = strings.Fields("a an the this that these those it them him her there some any my someone somebody something somewhere")

// isVague reports whether a text has only placeholders and the words of some names, as "that city" has.
func isVague(text, names string) bool {
	words := strings.Fields(phraseOf(text))
	if len(words) == 1 && len(words[0]) == 1 { // as ward A has
		return false
	}
	return !slices.ContainsFunc(words, func(word string) bool {
		return !slices.Contains(placeholders, word) && !slices.Contains(strings.Fields(names), word)
	})
}
