package meaning

import (
	"regexp"
	"slices"
	"strings"
)

// A Topic is what a question wants a value of. "Which table?" wants a table, so "in 30
// minutes" does not answer it. "What shall I set it to?" wants nothing in particular.
type Topic struct {
	name  []string // the nouns of the field's name
	nouns []string // those that the prompts ask for
	units []string // other subjects that will do, such as minutes for "How long?"
	words []string // all those of the name and the questions
	// closed says that no other subject will do.
	closed bool
	// counts says that any noun will do but a unit or a label, as for "How many?".
	counts bool
	// identifies says that the field is a label, such as "table", and no count.
	identifies bool
	// ownAge says that it is the person's age today.
	ownAge bool
}

// A dimension pairs the words that ask for a measure with its units.
type dimension struct{ cues, units []string }

var dimensions = []dimension{
	{stems("age"), stems("year")},
	{stems("long duration timer time soon"), stems("second minute hour day night week month year clock date")},
	{stems("long far tall high wide deep distance height width length depth size"), stems(`metre km cm mm mile foot inch yard ft ' "`)},
	{stems("heavy weight weigh"), stems("kg gram pound ounce oz stone ton tonne")},
	{stems("price cost budget pay tip"), stems("dollar euro pound cent pence quid ¥")},
	{stems("hot warm cold temperature angle"), stems("degree celsius fahrenheit c f")},
	{stems("fast speed"), stems("km mph kph metre mile knot percent")},
	{stems("volume"), stems("litre ml cup pint gallon percent")},
	{stems("year date"), stems("date")},
}

// people are counted by several names. They are no measure: "2 adults and 1 child" is two values.
var people = dimension{stems("person guest party seat ticket passenger"), stems("person guest adult child seat ticket passenger")}

func stems(words string) []string {
	var all []string
	for text := range strings.FieldsSeq(words) {
		all = append(all, stem(text))
	}
	return all
}

func isUnit(noun string) bool {
	return slices.ContainsFunc(dimensions, func(d dimension) bool { return slices.Contains(d.units, noun) })
}

var (
	nameWord = regexp.MustCompile(`\p{Lu}?\p{Ll}+|\p{Lu}+`)
	// A template's fields are no part of what it asks.
	templateField = regexp.MustCompile(`(?s)\{\{.*?\}\}|\{%.*?%\}`)
	sentence      = regexp.MustCompile(`[^.!?]+[.!?]*`)
)

// NewTopic returns the topic of a field, such as "table_number", that some prompts ask for.
func NewTopic(name string, prompts []string) Topic {
	var t Topic
	for _, text := range nameWord.FindAllString(name, -1) {
		noun := stem(strings.ToLower(text))
		t.words = append(t.words, noun)
		if noun != "number" {
			t.identifies = isLabel(strings.ToLower(text))
		}
		if !genericNouns[noun] {
			t.name = append(t.name, noun)
			t.closed = t.closed || isLabel(noun) || noun == "age"
			t.addUnits(noun)
		}
	}
	for _, prompt := range prompts {
		sentences := sentence.FindAllString(templateField.ReplaceAllString(prompt, " "), -1)
		asks := strings.Contains(prompt, "?")
		for i, text := range sentences {
			if strings.Contains(text, "?") || !asks && i == len(sentences)-1 {
				t.readQuestion(split(text))
			}
		}
	}
	return t
}

// addUnits adds the units that a word asks for, and reports whether there are any.
func (t *Topic) addUnits(cue string) bool {
	known := len(t.units)
	for _, d := range append([]dimension{people}, dimensions...) {
		if slices.Contains(d.cues, cue) {
			t.units = append(t.units, d.units...)
		}
	}
	return len(t.units) > known
}

// readQuestion finds what one sentence asks for.
func (t *Topic) readQuestion(words []word) {
	texts := make([]string, len(words))
	for i, w := range words {
		texts[i] = w.text
		t.words = append(t.words, stem(w.text))
	}
	if sharesWord(texts, []string{"was", "were", "had", "last", "already", "usually", "normally"}) {
		t.words = append(t.words, anotherTime)
	}
	if at := slices.Index(texts, "your"); at > 1 && at+1 < len(texts) && texts[at-2] == "old" { // "How old is your son?"
		t.nouns = append(t.nouns, stem(texts[at+1]))
	}
	question := strings.Join(texts, " ")
	t.ownAge = t.ownAge || strings.Contains(question, "old are you") || strings.Contains(question, "your age")
	// "Where to?", "Where are you flying from?"
	if slices.Contains(texts, "from") {
		t.nouns = append(t.nouns, "from")
	} else if slices.Contains(texts, "to") {
		t.nouns = append(t.nouns, "to")
	}

	at := slices.IndexFunc(texts, func(text string) bool { return questionWords[text] })
	asked := texts[at+1:]
	isCount := at >= 0 && texts[at] == "how" && len(asked) > 0 && asked[0] == "many"
	isChoice := at >= 0 && texts[at] == "which"
	if isCount {
		asked = asked[1:]
		t.counts = true
	} else if !isChoice { // "What is your age?", "Please tell me your age."
		for len(asked) > 0 && (isFiller(asked[0]) || asked[0] == "tell" || asked[0] == "enter") {
			asked = asked[1:]
		}
	}

	for _, text := range asked {
		if text == "and" || text == "or" || text == "of" || text == "," {
			continue
		}
		if isFunctionWord(text) {
			break
		}
		noun := stem(text)
		countsTimes := isCount && noun == "time"
		isMeasure := !countsTimes && t.addUnits(noun)
		if !genericNouns[noun] {
			isPlural := at < 0 && noun != text && strings.HasSuffix(text, "s") // "Seats?"
			t.counts = t.counts || isPlural
			t.nouns = append(t.nouns, noun)
			t.closed = t.closed || isCount || isChoice || isPlural || isLabel(noun)
		}
		t.closed = t.closed || isMeasure
	}
}

// Counts reports whether the question asks how many there are of something.
func (t Topic) Counts() bool { return t.counts }

// anyNames reports whether a word is what one of some topics is about.
func anyNames(topics []Topic, text string) bool {
	return slices.ContainsFunc(topics, func(t Topic) bool { return t.names([]string{stem(text)}) })
}

func (t Topic) names(subject []string) bool {
	return sharesWord(subject, t.name) || sharesWord(subject, t.nouns)
}

// A Fit is how well a mention suits a topic. A greater one is better.
type Fit int

// The fits, with a case for the field "table" and the prompt "Which table or booth?".
const (
	Foreign  Fit = iota // "in 30 minutes"
	Possible            // it has another subject, but the topic is open
	Bare                // "5"
	Prompted            // "booth 5"
	Named               // "table 5"
)

// Fit tells how well a mention suits the topic. The others are those of the other
// questions, whose subjects are theirs.
func (t Topic) Fit(m Mention, others []Topic) Fit {
	switch {
	case m.Ordinal && t.counts, m.Numeric && m.qualified && t.ownAge:
		return Foreign
	case m.counts && !t.counts && (t.identifies || t.closed && m.Subject == nil): // "2 tables" is no table, and "2 things" no age
		return Foreign
	case sharesWord(m.Subject, t.name):
		return Named
	case sharesWord(m.Subject, t.nouns):
		return Prompted
	case m.Subject == nil && !m.NeedsSubject, sharesWord(m.Subject, t.units):
		return Bare
	case m.NeedsSubject:
		return Foreign
	case !m.Numeric: // "from the kitchen" does not answer "Where to?", and "to Paris" may answer anything else
		if t.names([]string{"from", "to"}) {
			return Foreign
		}
		return Bare
	case t.closed, slices.ContainsFunc(others, func(other Topic) bool { return other.names(m.Subject) }):
		return Foreign
	case t.counts && slices.ContainsFunc(m.Subject, func(noun string) bool { return isLabel(noun) || isUnit(noun) }):
		return Foreign
	}
	return Possible
}
