package meaning

import (
	"slices"
	"strings"
)

// IsYesOrNo reports whether a text is no more than agreement or refusal, as "yes please" is.
func IsYesOrNo(text string) bool {
	m := Read(text, nil, nil)
	isInterjection := func(w word) bool { return yeses[w.text] || noes[w.text] }
	return m.IsPlain() && slices.ContainsFunc(m.words, isInterjection)
}

// YesOrNo reads a text that is no more than agreement, or no more than refusal.
func YesOrNo(text string) (yes, ok bool) {
	m := Read(text, nil, nil)
	yes = slices.ContainsFunc(m.words, func(w word) bool { return yeses[w.text] })
	no := slices.ContainsFunc(m.words, func(w word) bool { return noes[w.text] })
	isNegation := func(w word) bool { return w.text == "not" || w.text == "never" || strings.HasSuffix(w.text, "n't") }
	hasReservation := slices.ContainsFunc(m.words, isNegation) || strings.Contains(text, "?")
	return yes, m.IsPlain() && yes != no && (no || !hasReservation)
}

// OpeningYesOrNo returns "yes" or "no" for a text that opens with one and keeps to it, as
// "yeah, that is my name" does. Otherwise it returns "".
func OpeningYesOrNo(text string) string {
	words := split(text)
	if len(words) == 0 {
		return ""
	}
	first := words[0]
	answer, opposites := "yes", noes
	if noes[first.text] {
		answer, opposites = "no", yeses
	} else if !yeses[first.text] {
		return ""
	}
	m := Read(text, []Mention{{Start: first.start, End: first.end}}, nil)
	isContradicted := slices.ContainsFunc(words, func(w word) bool { return opposites[w.text] })
	negatesNoun := answer == "no" && isNoun(words, 1) // "no onions"
	if m.Mentions[0].Stance != Meant || isContradicted || negatesNoun {
		return ""
	}
	return answer
}

var (
	contrasts    = setOf("but except rather instead only")
	beforeDetail = setOf("to for from with at in on")
)

// Amends reports whether a reply that agrees also changes or puts off what it agrees to, as
// "go ahead, but with 30" and "yes, to the lab" do.
func Amends(text string) bool {
	m := Read(text, nil, nil)
	if slices.ContainsFunc(m.phrases, func(p phrase) bool { return p.role != idiom }) {
		return true
	}
	for i, w := range m.words {
		isAmount := isNumber(w.text) && w.text != "one" // "that's the one"
		isDetail := m.isContent(i) && beforeDetail[m.text(m.beforeArticles(span{first: i}))]
		if contrasts[w.text] || isAmount || isDetail {
			return true
		}
	}
	return false
}
