package meaning

import "slices"

// stance judges a mention by its own sentence. Corrections come afterwards.
func (m *Message) stance(s span) Stance {
	switch {
	case m.isFigureOfSpeech(s):
		return Denied
	case m.isUnder(negation, s):
		return Negated
	case m.isUnder(exclusion, s):
		return Excluded
	case m.isBound(s):
		return Denied
	case m.isRejected(s):
		return Negated
	case m.isAsked(s):
		return Asked
	case m.isHedged(s), m.isAlternative(s), m.isReserved(s):
		return Doubted
	case s.remark != nil:
		return Remarked
	}
	return Meant
}

func (m *Message) isYes(s span) bool { return m.isOneOf(s, yeses, weakYeses) }

func (m *Message) isNo(s span) bool { return m.isOneOf(s, noes, weakNoes) }

func (m *Message) isOneOf(s span, plain, weak map[string]bool) bool {
	text := m.text(s.first)
	return s.first == s.last && (plain[text] || s.AmongYesAndNo && weak[text])
}

// around returns the phrases of some roles, but for those that are part of the mention itself.
func (m *Message) around(s span, wanted ...role) []phrase {
	var found []phrase
	for _, p := range m.phrases {
		inside := s.first <= p.first && p.last <= s.last
		if !inside && slices.Contains(wanted, p.role) {
			found = append(found, p)
		}
	}
	return found
}

func (m *Message) sameClause(a, b int) bool { return m.words[a].clause == m.words[b].clause }

// isFigureOfSpeech reports whether a mention is only part of a phrase, as the "no" of "no idea" is.
func (m *Message) isFigureOfSpeech(s span) bool {
	mayBePart := s.Interjection || s.first == s.last && weakYeses[m.text(s.first)]
	return mayBePart && slices.ContainsFunc(m.around(s, idiom, hedge, correction), func(p phrase) bool {
		return p.first <= s.first && s.last <= p.last
	})
}

// isUnder reports whether a negation or an exclusion covers a mention.
func (m *Message) isUnder(r role, s span) bool {
	p, found := m.covering(r, s)
	return found && !m.startsAgain(p, s)
}

// covering returns the nearest phrase of a role before a mention, in its clause.
func (m *Message) covering(r role, s span) (phrase, bool) {
	for _, p := range slices.Backward(m.around(s, r)) {
		if p.last < s.first && m.sameClause(p.last, s.first) {
			return p, true
		}
	}
	return phrase{}, false
}

// justAfter returns the phrase of a role that follows a mention and its subject.
func (m *Message) justAfter(r role, s span) (phrase, bool) {
	next := m.pastSubject(s)
	for _, p := range m.around(s, r) {
		if p.first == next && m.sameClause(next, s.last) {
			return p, true
		}
	}
	return phrase{}, false
}

// beforeArticles returns the last word before a mention that is no article.
func (m *Message) beforeArticles(s span) int {
	index := s.first - 1
	for articles[m.text(index)] {
		index--
	}
	return index
}

// pastSubject returns the first word after a mention and its subject.
func (m *Message) pastSubject(s span) int {
	next := s.last + 1
	for next < len(m.words) && m.words[next].isSubject || m.text(next) == "-" {
		next++
	}
	return next
}

// startsAgain reports whether a negation is spent on an earlier value, where a comma was
// left out: "not the kitchen the garage", "don't go to the kitchen go to the garage".
func (m *Message) startsAgain(negation phrase, s span) bool {
	previous, ok := m.before(s.first)
	if !ok || previous.first <= negation.last || previous.Kind != s.Kind || !m.isUnder(negation.role, previous) {
		return false
	}
	link := m.between(previous.last, s.first)
	onlyArticles := !slices.ContainsFunc(link, func(text string) bool { return !articles[text] })
	return onlyArticles || plainVerbs[link[0]] || slices.Contains(link, "just") || slices.Equal(link, m.between(negation.last, previous.first))
}

// isBound reports whether a value is only a limit or a point of reference: "almost 18", "near the kitchen".
func (m *Message) isBound(s span) bool {
	head := m.beforeArticles(s)
	if m.endsPhrase(landmark, head) || isLabel(m.text(head)) && m.endsPhrase(landmark, head-1) {
		return true
	}
	if !s.Numeric {
		return m.text(head) == "than"
	}
	before := s.first - 1
	for m.text(before) == "=" || currencies[m.text(before)] {
		before--
	}
	_, isBounded := m.justAfter(boundAfter, s)
	return isBounded || m.endsPhrase(boundBefore, before)
}

// isRejected reports whether the rest of a mention's clause takes it back: "the kitchen
// isn't right", "18 was a typo".
func (m *Message) isRejected(s span) bool {
	if m.isNo(s) {
		return false
	}
	return slices.ContainsFunc(m.around(s, negation, rejection), func(p phrase) bool {
		if p.first <= s.last || !m.sameClause(p.first, s.last) {
			return false
		}
		return p.role == rejection || auxiliaries[m.text(p.first-1)] || m.closesClause(p.last)
	})
}

// isAsked reports whether a mention is in a question that is not a polite request.
func (m *Message) isAsked(s span) bool {
	first := m.opening(s.first)
	opener, subject, verb := m.text(first), m.text(first+1), m.text(first+2)
	switch {
	case first == s.first:
		return s.Interjection && m.text(s.last+1) == "?" // "sure?"
	case m.words[first].inPhrase && (opener != "when" || m.words[first].phrase.role == idiom): // "how about"
		return false
	case questionWords[opener]:
		return true
	case opener == "can", opener == "could", opener == "may", opener == "would", opener == "will":
		return subject != "you" && !requestVerbs[verb]
	case opener == "do", opener == "have", opener == "am": // "do it", "have 2", "am 20"
		return pronouns[subject] && subject != "it"
	}
	return auxiliaries[opener]
}

func (m *Message) isHedged(s span) bool {
	return slices.ContainsFunc(m.around(s, hedge, negation), func(p phrase) bool {
		if m.words[p.first].sentence != m.words[s.first].sentence {
			return false
		}
		// As in "don't, whatever happens, unlock it".
		dangles := p.last < s.first && !m.isNo(s) && m.isBareProhibition(p)
		return p.role == hedge || dangles
	})
}

// isBareProhibition reports whether a phrase makes its whole clause "never" or "don't".
func (m *Message) isBareProhibition(p phrase) bool {
	if p.role != negation || !m.closesClause(p.last) {
		return false
	}
	opening := m.opening(p.first)
	isNever := m.text(p.first) == "never" && opening == p.first
	isDoNot := m.text(opening) == "do" && opening == p.first-1
	return isNever || isDoNot
}

// isAlternative reports whether "or" offers another value, known or not: "the kitchen or the attic".
func (m *Message) isAlternative(s span) bool {
	before, after := m.beforeArticles(s), m.pastSubject(s)
	for m.text(after) == "," || m.text(after) == "uh" || m.endsPhrase(apology, after) {
		after++
	}
	isOr := func(index int) bool {
		return m.text(index) == "or" && !m.words[index].inPhrase && m.text(index+1) != "so"
	}
	isYesAndNo := m.isNo(s) && m.text(before) == "and"
	return isOr(before) || isOr(after) || m.hasRivalAfter(after, s) || isYesAndNo
}

// hasRivalAfter reports whether a word is a "no" that may correct a mention or refuse another, as
// one hears it: "kitchen, no garage", "2 no scrap it 3".
func (m *Message) hasRivalAfter(index int, s span) bool {
	next, found := m.after(index)
	if !found || m.text(index) != "no" || next.Kind != s.Kind || !m.sameClause(index, next.first) {
		return false
	}
	if !s.Numeric {
		return !m.isNo(s)
	}
	isAlike := next.Subject == nil || sharesWord(next.Subject, s.Subject)
	return isAlike && m.endsPhrase(negation, index)
}

// isReserved reports whether a word comes with a reservation: "unlock it later", "yes, but
// not the back door".
func (m *Message) isReserved(s span) bool {
	if s.Numeric || m.isNo(s) {
		return false
	}
	if !m.isYes(s) {
		return slices.ContainsFunc(m.around(s, delay), func(p phrase) bool { return p.first > s.last && m.sameClause(p.first, s.last) })
	}
	follows := func(p phrase) bool { return p.first > s.last }
	hasBut := sharesWord(m.between(s.last, len(m.words)), []string{"but", "except", "rather", "instead"})
	next := s.last + 1
	if m.text(next) == "," {
		next++
	}
	isLater := m.text(next) == "in" && (m.text(next+1) == "a" || isNumber(m.text(next+1))) // "yes, in ten minutes"
	return hasBut || isLater || slices.ContainsFunc(m.around(s, delay, negation, waiting), follows) || !m.standsAlone(s)
}

// standsAlone reports whether a word such as "fine" is an answer, and not part of a
// remark such as "the weather is fine".
func (m *Message) standsAlone(s span) bool {
	for i := m.opening(s.first); i < s.first; i++ {
		if m.isContent(i) && !linkingWords[m.text(i)] && m.text(i) != "answer" {
			return false
		}
	}
	return true
}
