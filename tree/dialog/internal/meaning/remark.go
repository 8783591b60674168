package meaning

import (
	"slices"
	"strings"
)

// anotherTime stands for any words that speak of the past or of a habit, in a remark and in a question.
const anotherTime = "did"

// remark returns the words that make a mention part of a remark, and not an answer, as
// "locked" does in "the kitchen is locked". It returns nil for an answer.
func (m *Message) remark(s span) []string {
	_, timeBefore := m.covering(elsewhen, s) // "last time we had 4"
	_, timeAfter := m.justAfter(elsewhen, s) // "4 nights last year"
	if timeBefore || timeAfter && s.Numeric {
		return []string{anotherTime}
	}
	if p, found := m.justAfter(relative, s); found && s.Numeric { // "5 degrees warmer"
		return []string{m.text(p.last)}
	}
	next := m.text(s.last + 1)
	switch {
	case m.isNo(s):
		if isNoun(m.words, s.last+1) && strings.HasSuffix(next, "s") { // "no complaints"
			return []string{next}
		}
		return nil
	case m.isYes(s):
		return m.besidesAgreement(s)
	case s.AmongYesAndNo && articles[next]: // "unlock the window"
		return m.restOfClause(s.last)
	}
	return m.predicate(s)
}

// besidesAgreement returns what else a message says, where its yes is only a word such as
// "okay", with which people also start any sentence: "okay, so who is it?".
func (m *Message) besidesAgreement(s span) []string {
	text, previous := m.text(s.first), m.text(s.first-1)
	if !acknowledgements[text] && !weakYeses[text] {
		return nil
	}
	declines := previous == "am" || previous == "is" && m.text(s.first-2) == "it" // "I'm okay"
	if declines && text != "right" && text != "correct" {
		return []string{text}
	}
	var others []string
	for i, w := range m.words {
		asks := questionWords[w.text] && !w.inPhrase
		if asks || m.isContent(i) {
			others = append(others, w.text)
		}
	}
	return others
}

// predicate returns what a clause says of a mention, unless that approves of it as "3 is plenty" does.
func (m *Message) predicate(s span) []string {
	verb := m.pastSubject(s)
	if auxiliaries[m.text(verb)] && m.text(verb+1) == "be" {
		verb++
	}
	if !copulas[m.text(verb)] || !m.sameClause(verb, s.last) || questionWords[m.text(verb+1)] {
		return nil
	}
	if m.text(verb+1) == "too" {
		return []string{"too"}
	}
	return m.restOfClause(verb)
}

// restOfClause returns the content words after a word, up to the end of its clause.
func (m *Message) restOfClause(index int) []string {
	var rest []string
	for i := index + 1; i < len(m.words) && m.sameClause(i, index); i++ {
		if m.isContent(i) {
			rest = append(rest, m.text(i))
		}
	}
	return rest
}

// Invites reports whether a remark answers the topic's question, since that has its words:
// "the kitchen is dirty" answers "Which room is dirty?".
func (t Topic) Invites(m Mention) bool {
	isNew := func(text string) bool { return !slices.Contains(t.words, stem(text)) }
	return m.Stance == Remarked && !slices.ContainsFunc(m.remark, isNew)
}
