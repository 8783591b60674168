package meaning

import "slices"

// applyCorrections denies the values that the person takes back, and marks those that
// they put in place of something from an earlier message.
func (m *Message) applyCorrections() {
	markers := m.markers()
	for _, marker := range markers {
		m.correct(marker)
	}
	for _, s := range m.spans {
		s.Corrects = !s.Interjection && m.correctsEarlierMessage(s, markers)
	}
}

// markers returns the phrases that may bring in a correction, with those that follow one
// another joined: "no, sorry, I mean" is one.
func (m *Message) markers() []phrase {
	var all []phrase
	for _, p := range m.phrases {
		if m.isBareProhibition(p) {
			p.role = correction
		}
		if p.role != correction && p.role != apology {
			continue
		}
		if n := len(all) - 1; n >= 0 && m.onlyPauses(all[n].last, p.first) {
			all[n].last = p.last
			all[n].role = max(all[n].role, p.role)
		} else {
			all = append(all, p)
		}
	}
	return all
}

func (m *Message) onlyPauses(from, to int) bool {
	for i := from + 1; i < to; i++ {
		if !isPunctuation(m.text(i)) && !preambles[m.text(i)] {
			return false
		}
	}
	return true
}

// correct applies one marker to the mentions on either side of it.
func (m *Message) correct(marker phrase) {
	next, replaced := m.after(marker.last)
	if replaced && m.isYes(next) && m.onlyPauses(marker.last, next.first) {
		marker.first = marker.last // the "no" of "no, sorry, yes" is itself taken back
	}
	previous, found := m.before(marker.first)
	if !found {
		return
	}
	isOffered := replaced && (next.Stance == Meant || next.Stance == Doubted || next.Stance == Remarked)
	if replaced && !isOffered {
		// "15, sorry, not 18" takes nothing back, and "15, no, not 15" needs no more.
		isRefused := next.Stance == Negated || next.Stance == Excluded
		if marker.role == apology || isRefused && next.Kind == previous.Kind {
			return
		}
		replaced = false
	}
	if replaced {
		m.replace(marker, next)
		return
	}
	// The new value may be one that no entity knows: "the kitchen, sorry, the attic".
	startsClause := m.opening(marker.first) == marker.first || previous.last == marker.first-1
	if marker.role == correction || startsClause && !m.onlyPauses(marker.last, len(m.words)) {
		m.withdrawAll(marker.first)
	}
}

// withdrawAll denies every value before a word. A "no" stands, since nothing undoes it but a new value.
func (m *Message) withdrawAll(index int) {
	for _, s := range m.spans {
		if s.last < index && !m.isNo(s) {
			deny(s)
		}
	}
}

func deny(s span) {
	if s.Stance != Negated {
		s.Stance = Denied
	}
}

// replace denies the value that a new one takes the place of.
func (m *Message) replace(marker phrase, next span) {
	old := m.replacedBy(marker, next)
	// In "I'm 20, sorry, my brother is 15", the second may be no correction.
	isDirect := m.leadsDirectlyTo(marker, next)
	for _, s := range m.spans {
		if s.first == old.first {
			deny(s)
		}
		if s.first != next.first || s.Kind != old.Kind {
			continue
		}
		if !isDirect {
			s.Stance = Doubted
		}
		if s.Subject == nil {
			s.Subject = old.Subject
		}
	}
}

// replacedBy returns the nearest earlier mention that is most like a new one.
func (m *Message) replacedBy(marker phrase, next span) span {
	var best span
	bestLikeness := -1
	for _, s := range m.spans {
		if s.last >= marker.first {
			continue
		}
		likeness := 0
		if s.Kind == next.Kind {
			likeness++
		}
		if s.Kind == next.Kind && sharesWord(s.Subject, next.Subject) {
			likeness++
		}
		if likeness >= bestLikeness {
			best, bestLikeness = s, likeness
		}
	}
	return best
}

// leadsDirectlyTo reports whether the words from a marker to a value add nothing new.
func (m *Message) leadsDirectlyTo(marker phrase, next span) bool {
	for i := marker.last + 1; i < next.first; i++ {
		text := m.text(i)
		isOtherPerson := text == "he" || text == "she" || text == "they"
		saysMore := isOtherPerson || !m.words[i].isFiller && !m.endsPhrase(waiting, i+1)
		if saysMore && m.firstUse[text] >= marker.first && !isLabel(text) {
			return false
		}
	}
	return true
}

// correctsEarlierMessage is true of "no, 16", "16, actually" and "16, not 20", and not of "15, no, 16".
func (m *Message) correctsEarlierMessage(s span, markers []phrase) bool {
	for _, other := range m.spans {
		if other.Kind == s.Kind && other.Stance == Denied && other.last < s.first {
			return false
		}
	}
	for _, other := range m.spans {
		if other.Kind == s.Kind && other.Stance == Negated {
			return true
		}
	}
	return slices.ContainsFunc(markers, func(marker phrase) bool {
		previous, found := m.before(marker.first)
		opensMessage := !found || previous.Interjection
		return marker.last < s.first && opensMessage || found && previous.first == s.first && marker.role == apology
	})
}
