// Package meaning tells what a person means by the values in an English message, by rules
// and with no model. Given the message
//
//	not table 4, table 5, sorry, 6. And can I have 2 pizzas?
//
// and the places of its numbers, [Read] gives each a stance and a subject:
//
//	4   Negated              table
//	5   Denied (corrected)   table
//	6   Meant                table, from the value that it replaces
//	2   Meant                pizza
//
// A [Topic], made from a question's prompts, then says which subjects answer it. Where
// the rules cannot tell, they doubt: asking again is never wrong.
package meaning

import "slices"

// A Stance is what a person does with a value that they mention.
type Stance int

// The stances.
const (
	Meant    Stance = iota
	Negated         // "not 18"
	Excluded        // "skip the kitchen", which answers "Which room shall I leave out?"
	Denied          // taken back, or only a bound or a figure of speech: "almost 18", "no problem"
	Asked           // "is the kitchen open?"
	Remarked        // "the kitchen is locked", "last time we had 4"
	Doubted         // "maybe 18", "2 or 3": it may be meant, so no other value is sure either
)

// A Mention is a value in a message.
type Mention struct {
	Start, End int
	// Kind is the same for values that can replace one another, such as all numbers.
	Kind    string
	Numeric bool
	Ordinal bool
	// AmongYesAndNo says that its rivals include a yes or a no, so that "right" or "fine" is one too.
	AmongYesAndNo bool
	// Stance may be given as Doubted, for a value that has no sure reading.
	Stance Stance

	// The rest are set by Read.

	// Subject has the nouns that say what the value is of, as "pizza" in "2 pizzas".
	Subject []string
	// NeedsSubject says that it is a value only to a question about its subject: "wait a
	// second" and "room 12B" hold no number otherwise.
	NeedsSubject bool
	// Corrects says that it is put in place of something from an earlier message: "no, 16".
	Corrects bool
	// Leads says that it opens its clause, as the count in "three for Paris" does.
	Leads bool
	// Interjection says that it is a yes or a no, which can only answer what was just asked.
	Interjection bool
	// Adds says that it is a further number, and does not repeat the one before: "2 large and 2 small".
	Adds bool

	remark    []string // the words that make it Remarked
	counts    bool     // its subject follows it, as in "2 tables" and not in "table 2"
	qualified bool     // its clause has a time or another person: "18 in May", "he is 40"
}

// A Message is a text whose mentions have been read.
type Message struct {
	Mentions []Mention // in the order that they were given
	words    []word
	phrases  []phrase
	firstUse map[string]int // the index of each word
	spans    []span         // in the order of the text
}

// A span is a mention, with the words that it takes.
type span struct {
	*Mention
	first, last int
}

// maxPhrases bounds the time that a message takes, since each "not" or "sorry" in it is
// weighed against each value. Past it, every value is doubted.
const maxPhrases = 64

// Read finds the stance and the subject of each mention. The topics are those of all the
// questions that the message may answer, now or later.
func Read(text string, mentions []Mention, topics []Topic) *Message {
	m := &Message{Mentions: slices.Clone(mentions), words: split(text)}
	m.phrases = findPhrases(m.words)
	m.locate()
	if m.countPhrases() > maxPhrases {
		for i := range m.Mentions {
			m.Mentions[i].Stance = Doubted
		}
		return m
	}
	m.firstUse = map[string]int{}
	for i, w := range slices.Backward(m.words) {
		m.firstUse[w.text] = i
	}
	m.markClauses()
	m.findSubjects(topics)
	for _, s := range m.spans {
		s.Leads = m.opening(s.first) == s.first
		s.Interjection = m.isYes(s) || m.isNo(s)
		s.Adds = s.Numeric && m.adds(s)
		s.qualified = m.isQualified(s)
		s.remark = m.remark(s)
		if stance := m.stance(s); stance != Meant {
			s.Stance = stance
		}
	}
	m.doubtCompoundMeasures(topics)
	m.applyCorrections()
	return m
}

// countPhrases leaves out those inside a value, which may be a whole note.
func (m *Message) countPhrases() int {
	count := 0
	for _, p := range m.phrases {
		if !m.words[p.first].inMention {
			count++
		}
	}
	return count
}

// locate finds the words of each mention.
func (m *Message) locate() {
	for i := range m.Mentions {
		mention := &m.Mentions[i]
		first := slices.IndexFunc(m.words, func(w word) bool { return w.end > mention.Start })
		if first < 0 {
			continue // it is only spaces
		}
		last := first
		for last+1 < len(m.words) && m.words[last+1].start < mention.End {
			last++
		}
		for j := first; j <= last; j++ {
			m.words[j].inMention = true
		}
		m.spans = append(m.spans, span{mention, first, last})
	}
	slices.SortStableFunc(m.spans, func(a, b span) int { return a.first - b.first })
}

// before returns the nearest mention that ends before a word.
func (m *Message) before(index int) (span, bool) {
	for _, s := range slices.Backward(m.spans) {
		if s.last < index {
			return s, true
		}
	}
	return span{}, false
}

// after returns the nearest mention that starts after a word.
func (m *Message) after(index int) (span, bool) {
	for _, s := range m.spans {
		if s.first > index {
			return s, true
		}
	}
	return span{}, false
}

// IsPlain reports whether the message says nothing but its values, as "no, sorry, I'm 16
// years old" does.
func (m *Message) IsPlain() bool {
	for i, w := range m.words {
		if !w.isSubject && m.isContent(i) {
			return false
		}
	}
	return true
}

// isContent reports whether a word says something that is neither a value nor known to the rules.
func (m *Message) isContent(index int) bool {
	w := m.words[index]
	return !w.inPhrase && !w.inMention && !w.isFiller
}

// Excludes reports whether a text speaks of leaving something out, as "Any allergies?" does.
func Excludes(text string) bool {
	return slices.ContainsFunc(findPhrases(split(text)), func(p phrase) bool { return p.role == exclusion })
}
