package decide

import (
	"cmp"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"

	"golang.org/x/text/cases"
	"golang.org/x/text/unicode/norm"

	"github.com/sapwood/sapwood"
)

// A shape says how a question and an input make a prompt. It depends on the question alone.
type shape int

const (
	// inputFirst is for a short question. All such questions share the input.
	inputFirst shape = iota
	// questionFirst shows the options and examples before the input, so only the input has to be computed.
	questionFirst
	// shortlisted is for a question that is too large for that. It shows the examples nearest the input.
	shortlisted
)

// The limits on each shape.
const (
	shortOptionBytes = 400 // of names and descriptions
	wholeOptionBytes = 3000
	wholeOptions     = 24
)

// An example is a text and the index of its answer.
type example struct {
	text   string
	answer int
}

// A question is a form, with all that is worked out from it before any input.
type question struct {
	form
	key    string
	keep   bool
	shape  shape
	labels []string // what the model calls each option
	// examples are the caller's, and for an option that has none, its description or name.
	examples []example
	given    int            // how many of them are the caller's
	known    map[string]int // their answers by their folded texts, or -1 if they disagree
	bytes    int            // of the options and examples

	metric   once[*metric]
	spelling func() *spellingIndex
	lessons  func() []lesson // those that are shown for every input
	// The model's logits for an empty input, once it has given them. They differ with how it is asked.
	emptyText, blankImage struct{ inList, inChat atomic.Pointer[[]float64] }
}

func newQuestion(f form, key string, keep bool) *question {
	q := &question{form: f, key: key, keep: keep, labels: labelsOf(f), known: map[string]int{}}
	for i, answer := range f.Answers {
		q.bytes += len(answer.Name) + len(answer.Description)
		before := len(q.examples)
		for _, text := range answer.Examples {
			q.add(example{text, i})
		}
		if len(q.examples) == before && i < f.options() && f.Kind != sapwood.Predicate {
			q.examples = append(q.examples, example{cmp.Or(answer.Description, q.labels[i]), i})
		}
	}
	q.shape = q.chooseShape()
	q.lessons = sync.OnceValue(q.fixedLessons)
	q.spelling = sync.OnceValue(func() *spellingIndex { return newSpellingIndex(q.examples) })
	return q
}

func (q *question) chooseShape() shape {
	optionBytes := 0
	for _, answer := range q.Answers {
		optionBytes += len(answer.Name) + len(answer.Description)
	}
	isShort := optionBytes <= shortOptionBytes || q.Kind == sapwood.Predicate
	isLarge := optionBytes > wholeOptionBytes || q.options() > wholeOptions
	switch {
	case isLarge && q.Kind == sapwood.OneOf:
		return shortlisted
	case isShort && q.given == 0 && !q.isRequest():
		return inputFirst
	}
	return questionFirst
}

// SharesLessons reports whether a question's prompt starts as that of any short question does.
func SharesLessons(asked sapwood.Question) bool {
	return newQuestion(formOf(asked), "", false).spellsOut()
}

func (q *question) add(e example) {
	folded := fold(e.text)
	if folded == "" {
		return
	}
	if other, taken := q.known[folded]; taken && other != e.answer {
		q.known[folded] = -1
	} else {
		q.known[folded] = e.answer
	}
	q.examples = append(q.examples, e)
	q.given++
	q.bytes += len(e.text)
}

// size is about the most memory that the question will take.
func (q *question) size() int {
	const vectorBytes, indexBytesPerByte = 4096, 16
	return len(q.Text) + indexBytesPerByte*q.bytes + vectorBytes*(len(q.examples)+2*len(q.Answers))
}

// labelsOf makes "freeze account" of freeze_account. If two labels would then be the same, or
// one would be that of no option, all are the names in quotes.
func labelsOf(f form) []string {
	if f.Kind == sapwood.Predicate {
		return []string{"Yes", "No"}
	}
	taken := map[string]bool{"": true}
	for _, label := range f.noneLabels() {
		taken[label] = true
	}
	var plain, quoted []string
	clash := false
	for _, option := range f.Answers[:f.options()] {
		label := oneLine(strings.NewReplacer("_", " ", ",", " ").Replace(f.nameOf(option)))
		clash = clash || taken[label]
		taken[label] = true
		plain = append(plain, label)
		quoted = append(quoted, strconv.Quote(f.nameOf(option)))
	}
	if clash {
		return quoted
	}
	return plain
}

// What the model may say in place of an option. It tells the reasons apart better than it
// learns one label for them all.
const (
	noneOfThese = "none of these"
	unrelated   = "unrelated"
	pastEvent   = "past event"
	forAnother  = "said to a colleague"
)

func (f form) noneLabels() []string {
	switch {
	case !f.HasNone:
		return nil
	case f.isRequest():
		return []string{pastEvent, forAnother, unrelated}
	}
	return []string{noneOfThese}
}

func (q *question) labelOf(answer int) string {
	if answer < q.options() {
		return q.labels[answer]
	}
	labels := q.noneLabels()
	return labels[len(labels)-1]
}

// fold leaves out case, spacing, and the punctuation at either end but for a question mark.
func fold(text string) string {
	text = strings.ReplaceAll(cases.Fold().String(norm.NFKC.String(text)), "’", "'")
	return oneLine(cmp.Or(strings.Trim(text, " \t\r\n.,!¡¿。\"'"), text))
}

func oneLine(text string) string { return strings.Join(strings.Fields(text), " ") }
