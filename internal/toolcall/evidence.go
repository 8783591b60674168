package toolcall

import (
	"bytes"
	"encoding/json"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/text/cases"
	"golang.org/x/text/unicode/norm"

	"github.com/sapwood/sapwood/internal/numerals"
)

// Evidence is what some texts hold.
type evidence struct {
	phrases []string // each text, as phraseOf gives it
	numbers []float64
}

func newEvidence(texts ...string) evidence {
	var e evidence
	for _, text := range texts {
		e.phrases = append(e.phrases, phraseOf(text))
		for _, numeral := range numerals.Find(text) {
			if !numeral.Doubtful {
				e.numbers = append(e.numbers, numeral.Value)
			}
		}
	}
	return e
}

// count returns how often the texts have a value's words in a row, or say its number in any way.
func (e evidence) count(value string) int {
	var asWords, asNumber int
	if wanted := phraseOf(value); strings.TrimSpace(wanted) != "" {
		for _, phrase := range e.phrases {
			asWords += strings.Count(phrase, wanted)
		}
	}
	number, err := strconv.ParseFloat(value, 64)
	for _, said := range e.numbers {
		if err == nil && said == number {
			asNumber++
		}
	}
	return max(asWords, asNumber)
}

func (e evidence) holds(value string) bool { return e.count(value) > 0 }

// overlaps reports whether any word of a value is held.
func (e evidence) overlaps(value string) bool {
	return slices.ContainsFunc(strings.Fields(value), e.holds)
}

// word matches a figure with its sign and separators, a character of a script that has no
// spaces, or a run of letters.
var word = regexp.MustCompile(`(?:\B-)?\d+(?:[.,]\d+)*|[\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}]|[^\PL\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}]+|\pN`)

// phraseOf returns a text's words without their case, each between spaces of its own.
func phraseOf(text string) string {
	folded := cases.Fold().String(norm.NFKC.String(text))
	return " " + strings.Join(word.FindAllString(folded, -1), "  ") + " "
}

// leavesOf returns the strings and numbers of a JSON value.
func leavesOf(data json.RawMessage) []string {
	var leaves []string
	var walk func(value any)
	walk = func(value any) {
		switch value := value.(type) {
		case string:
			leaves = append(leaves, value)
		case json.Number:
			leaves = append(leaves, value.String())
		case []any:
			for _, item := range value {
				walk(item)
			}
		case map[string]any:
			for _, member := range value {
				walk(member)
			}
		}
	}
	value, _ := decode(data) // what is not JSON has no leaves
	walk(value)
	return leaves
}

// decode keeps every digit of a number.
func decode(data []byte) (value any, _ error) {
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.UseNumber()
	err := decoder.Decode(&value)
	return value, err
}

func encode(value any) json.RawMessage {
	var out bytes.Buffer
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(value) // it came from JSON
	return bytes.TrimSpace(out.Bytes())
}

var wordBreak = regexp.MustCompile(`(\p{Ll})(\p{Lu})|[_.-]`)

// inWords makes "room number" of room_number or of RoomNumber.
func inWords(name string) string {
	return strings.ToLower(oneLine(wordBreak.ReplaceAllString(name, "$1 $2")))
}

func oneLine(text string) string { return strings.Join(strings.Fields(text), " ") }
