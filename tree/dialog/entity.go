package dialog

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"

	"github.com/sapwood/sapwood/internal/numerals"
	"github.com/sapwood/sapwood/tree"
	"github.com/sapwood/sapwood/tree/dialog/internal/meaning"
)

// An Entity is a kind of value that a message can hold. Its name is the context
// field that a route puts it in. Finding one needs no model.
//
// A value is taken only if the person meant it: "not 18, 15" and "18, sorry, 15" give 15,
// and "15 or 18" gives nothing, so the question is asked again.
type Entity struct {
	name string
	form form
	// kind is the same for entities that find the same values.
	kind        string
	find        func(text string) []mention
	least, most float64  // of a number
	values      []string // of a OneOf
	mistake     error

	topic meaning.Topic // of the question that it is in
}

// A form is a way to find values.
type form int

const (
	asNumber form = iota
	asOneOf
	asPattern
)

// A mention is a value in a message.
type mention struct {
	meaning.Mention `json:"-"`
	fit             meaning.Fit
	distinctive     bool // no other pattern would match it by chance

	Entity string `json:"entity"`
	Value  any    `json:"value"` // nil for a number with no sure reading

	// Of one that is kept for a later question:
	Span    string   `json:"span"` // the same for mentions of the same words
	HeardBy string   `json:"heard_by"`
	About   []string `json:"about,omitempty"` // its subject
	// BareCount says that it is a number with no subject, in a message that can mean it only as a count.
	BareCount bool `json:"bare_count,omitempty"`
}

func (m mention) overlaps(other mention) bool {
	return m.Span != "" && m.Span == other.Span || m.Start < other.End && other.Start < m.End
}

// Number is a number in digits or in English words, such as "22", "1 1/2", "fifteen" or
// "three oh five".
func Number(name string) Entity {
	return Entity{name: name, form: asNumber, kind: "number", find: findNumbers, least: math.Inf(-1), most: math.Inf(1)}
}

// Between returns a [Number] that takes only the values from least to most. Either may be infinite.
func (e Entity) Between(least, most float64) Entity {
	e.least, e.most = least, most
	if e.form != asNumber {
		e.mistake = errors.New("only a number can have bounds")
	} else if !(least <= most) {
		e.mistake = fmt.Errorf("no number is from %v to %v; give the lower bound first", least, most)
	}
	return e
}

// allows reports whether a value is one of the entity's.
func (e Entity) allows(value any) bool {
	switch value := value.(type) {
	case int:
		return e.allows(float64(value))
	case float64:
		return e.form == asNumber && e.least <= value && value <= e.most
	case string:
		return e.form == asPattern || e.form == asOneOf && slices.ContainsFunc(e.find(value), func(m mention) bool { return m.Value == value })
	}
	return false
}

func findNumbers(text string) []mention {
	var all []mention
	for _, n := range numerals.Find(text) {
		m := mention{Mention: meaning.Mention{Start: n.Start, End: n.End, Numeric: true, Ordinal: n.Ordinal}}
		if n.Doubtful {
			m.Stance = meaning.Doubted
		} else {
			m.Value, _ = storable(n.Value) // it is finite
		}
		all = append(all, m)
	}
	return all
}

// A spelling is one way to say a value of a [OneOf].
type spelling struct {
	text, value string
	pattern     *regexp.Regexp
	start       string // its first letters, folded, which are far quicker to look for
}

func newSpelling(text, value string) spelling {
	text = norm.NFC.String(strings.ToValidUTF8(text, "\ufffd"))
	return spelling{text, value, spellingPattern(text), foldCase(firstLetters.FindString(text))}
}

var firstLetters = regexp.MustCompile(`^[\pL\d]*`)

// foldCase gives one form to letters that match in any case, such as the three sigmas.
func foldCase(text string) string { return strings.ToLower(strings.ToUpper(text)) }

// OneOf is any of some words or phrases, in any case. A value may list other ways to
// say it after bars, as in "New York|NYC", and the field gets the first.
func OneOf(name string, values ...string) Entity {
	var spellings []spelling
	hasYesOrNo := false
	for _, value := range values {
		first, _, _ := strings.Cut(value, "|")
		for text := range strings.SplitSeq(value, "|") {
			text = strings.TrimSpace(text)
			if text != "" {
				spellings = append(spellings, newSpelling(text, strings.TrimSpace(first)))
				hasYesOrNo = hasYesOrNo || meaning.IsYesOrNo(text)
			}
		}
	}
	if len(spellings) == 0 {
		return Entity{name: name, mistake: errors.New("it has no values")}
	}
	// The longest is tried first, so that "New York" is not taken for "York".
	slices.SortStableFunc(spellings, func(a, b spelling) int { return len(b.text) - len(a.text) })

	find := func(text string) []mention {
		all := findSpellings(text, spellings)
		for i := range all {
			all[i].AmongYesAndNo = hasYesOrNo
		}
		return all
	}
	return Entity{name: name, form: asOneOf, kind: "one of " + strings.Join(values, ", "), values: values, find: find}
}

var wordBreak = regexp.MustCompile(`\b[\s-]+\b|\s+`)

// spellingPattern matches "living room" also as "Living-room" and "livingroom".
func spellingPattern(text string) *regexp.Regexp {
	words := wordBreak.Split(text, -1)
	apostrophes := strings.NewReplacer("'", "['’]?", "’", "['’]?")
	for i, word := range words {
		words[i] = apostrophes.Replace(regexp.QuoteMeta(word))
	}
	return regexp.MustCompile("(?i)" + strings.Join(words, `[\s\pZ\p{Pd}_]*`))
}

func findSpellings(text string, spellings []spelling) []mention {
	var all []mention
	folded := foldCase(text)
	for _, s := range spellings {
		if !strings.Contains(folded, s.start) {
			continue
		}
		for _, at := range s.pattern.FindAllStringIndex(text, -1) {
			m := mention{Mention: meaning.Mention{Start: at[0], End: at[1]}, Value: s.value}
			isWhole := at[0] < at[1] && !insideWord(text, at[0]) && !insideWord(text, at[1])
			if isWhole && !slices.ContainsFunc(all, m.overlaps) {
				all = append(all, m)
			}
			if len(all) > maxMentions {
				return all
			}
		}
	}
	slices.SortFunc(all, func(a, b mention) int { return a.Start - b.Start })
	return all
}

// isSpaced is true of the letters and digits of scripts that put spaces between words.
func isSpaced(r rune) bool {
	return (unicode.IsLetter(r) || unicode.IsDigit(r)) && !unicode.In(r, unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Thai)
}

// numberOrContraction matches what a point or an apostrophe does not split: "1.5" holds no
// 5, and "can't" no "can".
var numberOrContraction = regexp.MustCompile(`\d[-.,:/]\d|(?i:n['’]t)`)

// insideWord reports whether a place in a text is in the middle of a word or a number.
func insideWord(text string, at int) bool {
	before, _ := utf8.DecodeLastRuneInString(text[:at])
	after, _ := utf8.DecodeRuneInString(text[at:])
	if isSpaced(before) && isSpaced(after) {
		return true
	}
	const reach = len("n’t")
	start := max(at-reach, 0)
	near := numberOrContraction.FindAllStringIndex(text[start:min(at+reach, len(text))], -1)
	return slices.ContainsFunc(near, func(span []int) bool { return start+span[0] < at && at < start+span[1] })
}

// Pattern is what a regular expression matches, in any case, or its first group. A match
// that splits a number or a word does not count: \d{3} finds nothing in "12345".
func Pattern(name, expression string) Entity {
	pattern, err := regexp.Compile("(?i)" + expression)
	find := func(text string) []mention { return findPattern(text, pattern) }
	return Entity{name: name, form: asPattern, kind: "pattern " + expression, find: find, mistake: err}
}

func findPattern(text string, pattern *regexp.Regexp) []mention {
	var all []mention
	for _, whole := range pattern.FindAllStringSubmatchIndex(text, -1) {
		start, end := whole[0], whole[1]
		if len(whole) > 2 && whole[2] >= 0 {
			start, end = whole[2], whole[3]
		}
		value := text[start:end]
		if value == "" || splitsRun(text, whole[0]) || splitsRun(text, whole[1]) || strings.EqualFold(value, "not") {
			continue
		}
		hasLetter := strings.ContainsFunc(value, unicode.IsLetter)
		m := mention{Mention: meaning.Mention{Start: start, End: end, Numeric: !hasLetter}, Value: value}
		m.distinctive = len(value) < whole[1]-whole[0] || hasLetter && strings.ContainsAny(value, "0123456789@")
		all = append(all, m)
	}
	return all
}

// splitsRun is like insideWord, but lets digits and letters part, as in "A12".
func splitsRun(text string, at int) bool {
	before, _ := utf8.DecodeLastRuneInString(text[:at])
	after, _ := utf8.DecodeRuneInString(text[at:])
	return insideWord(text, at) && unicode.IsLetter(before) == unicode.IsLetter(after)
}

func (e Entity) check() error {
	_, _, err := splitField("context." + e.name)
	if err != nil {
		err = errors.New("its name must be letters, digits and _")
	} else if e.name == "intent" || e.name == "before" {
		err = errors.New("a route's context has that name already; use another")
	}
	if err = cmp.Or(err, e.mistake); err != nil {
		return fmt.Errorf("the entity %q: %w", e.name, err)
	}
	return nil
}

// entitiesOf returns the entities of all the routes below a node.
func entitiesOf(node tree.Node) []Entity {
	var all []Entity
	for _, child := range node.Children() {
		all = append(all, routeEntities(node, child)...)
		all = append(all, entitiesOf(child)...)
	}
	return all
}

// routeEntities returns the entities of one child of a question, with their topics.
func routeEntities(question, child tree.Node) []Entity {
	r := routeOf(child)
	if r == nil {
		return nil
	}
	all := slices.Clone(r.Entities)
	for i := range all {
		all[i].topic = meaning.NewTopic(all[i].name, promptsOf(question))
	}
	return all
}

func promptsOf(question tree.Node) []string {
	prompts, _ := question.Value(contentKey{}).([]string)
	return prompts
}
