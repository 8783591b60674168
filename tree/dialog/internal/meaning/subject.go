package meaning

import (
	"slices"
	"strings"
	"unicode"

	"github.com/sapwood/sapwood/internal/numerals"
)

var (
	currencies = setOf("$ € £ ¥")
	unitSigns  = setOf("% ° \" ' $ € £ ¥")
	// beforeNumber are skipped between a label and its number: "table number 5", "age: 20".
	beforeNumber = setOf("# : = . - is number no nr")
	// prepositions give a subject to a value that has no other: "at 7", "for 2", "to Paris".
	prepositions     = map[string]string{"at": "clock", "by": "clock", "since": "date", "for": "person"}
	wordPrepositions = setOf("from to")
	formsOfBe        = setOf("am are be")
	// qualifiers show that a number is of another time or person.
	qualifiers = setOf("for in on next he she they")
	// genericNouns say that something is counted, and not what.
	genericNouns = setOf("amount answer count guess item n num number one piece qty quantity thing time total unit value x")

	aliases = map[string]string{
		"people": "person", "children": "child", "kid": "child", "feet": "foot", "inches": "inch", "men": "man", "women": "woman",
		"old": "age", "aged": "age", "yo": "age", "yr": "year", "sec": "second", "s": "second", "min": "minute", "hr": "hour", "h": "hour",
		"kilo": "kg", "kilogram": "kg", "g": "gram", "lb": "pound", "meter": "metre", "m": "metre", "kilometer": "km", "kilometre": "km",
		"centimeter": "cm", "centimetre": "cm", "liter": "litre", "l": "litre", "%": "percent", "°": "degree", "am": "clock", "pm": "clock",
		"$": "dollar", "buck": "dollar", "€": "euro", "£": "pound", "level": "floor", "storey": "floor",
		"origin": "from", "source": "from", "departure": "from", "destination": "to", "dest": "to", "target": "to",
	}
)

// stem gives the singular of a noun, in one spelling.
func stem(text string) string {
	if alias, ok := aliases[text]; ok {
		return alias
	}
	for _, ending := range []string{"ches", "shes", "sses", "xes"} {
		if strings.HasSuffix(text, ending) {
			return strings.TrimSuffix(text, "es")
		}
	}
	if singular, ok := strings.CutSuffix(text, "s"); ok && len(singular) > 1 && !strings.HasSuffix(singular, "s") {
		text = singular
	}
	if alias, ok := aliases[text]; ok {
		return alias
	}
	// "Cookie" and "battery" both lose their endings, and so do their plurals.
	return strings.TrimSuffix(strings.TrimSuffix(text, "ie"), "y")
}

func isLabel(text string) bool { return numerals.IsLabel(text) }

func isNumber(text string) bool {
	return strings.ContainsFunc(text, unicode.IsNumber) || len(numerals.Find(text)) > 0
}

func sharesWord(a, b []string) bool {
	return slices.ContainsFunc(a, func(text string) bool { return slices.Contains(b, text) })
}

func (m *Message) findSubjects(topics []Topic) {
	for i, s := range m.spans {
		switch {
		case i > 0 && m.spans[i-1].Start == s.Start && m.spans[i-1].End == s.End && m.spans[i-1].Numeric == s.Numeric:
			s.Subject = m.spans[i-1].Subject
			s.counts = m.spans[i-1].counts
		case s.Numeric:
			s.Subject = m.numberSubject(s, topics)
		default:
			s.Subject = m.wordSubject(s)
		}
		s.NeedsSubject = s.Numeric && m.needsSubject(s)
	}
	m.shareSubjectsOfRanges()
}

func (m *Message) wordSubject(s span) []string {
	index := m.beforeArticles(s)
	if wordPrepositions[m.text(index)] {
		return []string{m.text(index)}
	}
	if m.text(index) == "in" && formsOfBe[m.text(index-1)] { // "I'm in the kitchen" says where from, at most
		return []string{"from"}
	}
	return nil
}

func (m *Message) numberSubject(s span, topics []Topic) []string {
	label, labelled := m.labelBefore(s, topics)
	nouns := m.nounsAfter(s)
	// In "room 5 west wing" the label counts, and in "to the table 2 pizzas" the noun.
	if labelled && len(nouns) > 0 {
		isKnown := func(index int) bool { return isUnit(stem(m.text(index))) || anyNames(topics, m.text(index)) }
		labelsNext := isNumber(m.text(nouns[0] + 1)) // adults 2 children 3
		labelled = currencies[m.text(label)] || labelsNext || !slices.ContainsFunc(nouns, isKnown)
	}
	if labelled {
		nouns = []int{label}
	}
	s.counts = len(nouns) > 0 && !labelled && !s.Ordinal

	var subject []string
	for _, index := range nouns {
		m.words[index].isSubject = true
		if noun := stem(m.text(index)); !genericNouns[noun] {
			subject = append(subject, noun)
		}
	}
	before := m.text(s.first - 1)
	switch {
	case len(nouns) > 0:
		return subject
	case m.text(s.last+1) == "of" && m.text(s.last+2) == "us":
		return []string{"person"}
	case before == "in" && m.text(s.first-2) == "born":
		return []string{"date"}
	case prepositions[before] != "" && (before != "by" || !isNumber(m.text(s.first-2))): // not "3 by 4"
		return []string{prepositions[before]}
	}
	return m.verbBefore(s)
}

// verbBefore finds the verb in "I weigh 80", which says what the number is of as a noun would.
func (m *Message) verbBefore(s span) []string {
	first, verb := m.opening(s.first), s.first-1
	if m.text(verb) == "like" || m.text(verb) == "about" {
		verb--
	}
	if verb <= first || !pronouns[m.text(first)] || !m.isContent(verb) || verbLabels[m.text(verb)] {
		return nil
	}
	return []string{stem(m.text(verb))}
}

func (m *Message) isQualified(s span) bool {
	for i, w := range m.words {
		if !m.sameClause(i, s.first) {
			continue
		}
		if qualifiers[w.text] && !w.inPhrase || m.endsPhrase(delay, i) {
			return true
		}
	}
	return false
}

// adds reports whether a number is in addition to the one before it.
func (m *Message) adds(s span) bool {
	previous, found := m.before(s.first)
	if !found {
		return false
	}
	link := m.between(previous.last, s.first)
	ofOthers := s.Subject != nil && previous.Subject != nil && !slices.Equal(s.Subject, previous.Subject)
	return ofOthers || sharesWord(link, []string{"and", "another", "for", "with"})
}

// labelBefore finds the noun in "table 5", "$5" or "my brother is 15".
func (m *Message) labelBefore(s span, topics []Topic) (int, bool) {
	index := s.first - 1
	for beforeNumber[m.text(index)] && (m.text(index) != "." || m.text(index-1) == "no") {
		index--
	}
	if index < 0 || m.words[index].isSubject || m.words[index].inMention {
		return 0, false
	}
	text := m.text(index)
	if verbLabels[text] && !slices.Contains(m.between(index, s.first), "number") {
		return 0, false
	}
	isOwned := m.text(index+1) == "is" && articles[m.text(index-1)] && !isFunctionWord(text)
	return index, currencies[text] || isLabel(text) || text == "aged" || anyNames(topics, text) && !isFunctionWord(text) || isOwned
}

// verbLabels are more often verbs before a number: "book 2", "order 3".
var verbLabels = setOf("book order stop")

// nounsAfter finds the nouns in "2 large pizzas", "2 of the pizzas" or "5%".
func (m *Message) nounsAfter(s span) []int {
	index := s.last + 1
	if next := m.text(index); unitSigns[next] && m.words[index].start == s.End || next == "am" && m.closesClause(index) {
		return []int{index}
	}
	for m.text(index) == "-" && m.words[index].start == s.End || m.text(index) == "of" || m.text(index) == "more" {
		index++
	}
	for articles[m.text(index)] && (m.text(index-1) == "of" || m.text(index) == "a" || m.text(index) == "an") {
		index++ // half an hour
	}

	mostNouns := 4
	if s.Ordinal { // "first class seats" counts no seats
		mostNouns = 1
	}
	var nouns []int
	for ; index < len(m.words) && len(nouns) < mostNouns; index++ {
		text := m.text(index)
		if m.words[index].inPhrase || !m.sameClause(index, s.last) {
			break
		}
		isRank := text == "first" || text == "second" && !m.closesClause(index) // two first class seats
		isPraise := approvals[text] || weakYeses[text]                          // one good reason
		if isRank && m.words[index].inMention || isPraise || text == "-" && len(nouns) > 0 {
			continue
		}
		isSecond := text == "second" && len(nouns) == 0
		labelsNext := len(nouns) > 0 && isLabel(text) && isNumber(m.text(index+1)) // 2 pizzas table 5
		if isFiller(text) || isNumber(text) && !isSecond || labelsNext {
			break
		}
		nouns = append(nouns, index)
	}
	return nouns
}

// needsSubject is true of a number that is seldom meant as one.
func (m *Message) needsSubject(s span) bool {
	next := m.text(s.last + 1)
	isGlued := next != "" && m.words[s.last+1].start == s.End
	if isGlued && len(next) == 1 && !isPunctuation(next) && next != "x" { // 12B, 5m, my 20s
		return true
	}
	if text := m.text(s.first); s.Ordinal && (text == "first" || text == "second") {
		isAnswer := m.opening(s.first) == s.first && m.onlyPauses(s.last, len(m.words))
		isDefinite := m.text(s.first-1) == "the" && (s.Subject == nil || isLabel(next))
		return !isAnswer && !isDefinite && !isLabel(next)
	}
	if !sharesWord(s.Subject, []string{"second", "minute"}) {
		return false
	}
	// "One second", "hold on 2 minutes"
	asksToWait := func(p phrase) bool { return p.last == s.first-1 && (p.role == waiting || m.text(p.last) == "wait") }
	return m.text(s.first) == "one" || m.text(s.first-1) == "just" || slices.ContainsFunc(m.phrases, asksToWait)
}

// shareSubjectsOfRanges gives both numbers of "2 to 3 pizzas" and "tables 4 and 5" the subject that one has.
func (m *Message) shareSubjectsOfRanges() {
	links := setOf("- – to and or /")
	for _, a := range m.spans {
		for _, b := range m.spans {
			isRange := a.Numeric && b.Numeric && b.first == a.last+2 && links[m.text(a.last+1)]
			if isRange && a.Subject == nil {
				a.Subject = b.Subject
			} else if isRange && b.Subject == nil {
				b.Subject = a.Subject
			}
		}
	}
}

// doubtCompoundMeasures doubts the parts of "1 hour and 30 minutes", since neither is the
// whole of it, unless each is asked for.
func (m *Message) doubtCompoundMeasures(topics []Topic) {
	isAskedFor := func(s span) bool {
		return slices.ContainsFunc(topics, func(t Topic) bool { return t.names(s.Subject) })
	}
	for _, a := range m.spans {
		for _, b := range m.spans {
			isNear := a.Numeric && b.Numeric && b.first > a.last && b.first <= a.last+3
			if !isNear || a.Stance != Meant || b.Stance != Meant || sharesWord(a.Subject, b.Subject) {
				continue
			}
			hasBoth := func(d dimension) bool { return sharesWord(a.Subject, d.units) && sharesWord(b.Subject, d.units) }
			if slices.ContainsFunc(dimensions, hasBoth) && (!isAskedFor(a) || !isAskedFor(b)) {
				a.Stance = Doubted
				b.Stance = Doubted
			}
		}
	}
}
