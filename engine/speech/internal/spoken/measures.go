package spoken

import "strings"

// Many units' symbols are also words, letters of an address or endings. Where the
// sentence does not tell which, the symbol stays: a letter that is read out misleads
// nobody, and a wrong unit does.

var (
	inCode     = compile(`[\pL\d_]$`)
	wordGoesOn = compile(`^(?:[\d_]|[-'’.&]\pL)`) // "3 T-shirts", "5 A.M."
	nameAfter  = compile(`^ \p{Lu}\p{Ll}`)

	inchesAfter = compile(`^ (?:(?:long|wide|tall|high|deep|thick)(?:$|\PL*$|[,;)]| (?:and|by|or)\b)|by \d)`)
	sizeBefore  = compile(`\d in(?:ches)? by $`)

	// pluralBefore finds "the 90s", "two 5s" and "Boeing 747s".
	pluralBefore = compile(`(?:(?i:\b(?:the|his|her|their|my|your|early|late|mid-?|two|three|four|count(?:ing)? (?:by|in)))` +
		`\s*(?:\d+s(?:,| and| or| to) )*|'|\pL \pL*\p{Lu}\p{Ll}+ |^Boeing )$`)

	// subjects are what a sentence speaks of when a letter in it is a unit.
	subjects = map[string]pattern{
		"A": compile(`(?i:\b(?:dr[ae]w|current|fuse|charg|breaker|volt|watt|power|batter|motor|rated|suppl|load|limit|max|output|input|circuit|socket|pull))|\d ?[VW]\b`),
		"N": compile(`(?i)\b(?:force|thrust|grip|push|pull|load|tension|weigh|appl[yi]|exert)`),
		"t": compile(`(?i)\b(?:weigh|load|lift|carr[yi]|cargo|truck|lorry)`),
	}
)

// isMeasure reports whether a number and a unit's symbol are not something else.
func isMeasure(m match) bool {
	amount, gap, symbol := m.groups[1], m.groups[2], m.groups[4]
	abbreviated := m.groups[8] != ""
	isCompound := m.groups[3]+m.groups[5]+m.groups[6] != "" // "sq in", "in²", "N/m"
	switch {
	case inCode.MatchString(m.before), !abbreviated && wordGoesOn.MatchString(m.after) && gap != "-":
		return false
	case symbol == "B": // mostly billions, or a flat
		return false
	case isCompound:
		return true
	case symbol == "in": // mostly a preposition
		return gap == "" || abbreviated || inchesAfter.MatchString(m.after) || sizeBefore.MatchString(m.before)
	case strings.Contains(amount, "."):
		return true
	case symbol == "s" && gap == "":
		isDecade := len(amount) == 4 && strings.HasSuffix(amount, "0")
		return !isDecade && !pluralBefore.MatchString(m.before)
	case symbol == "t", len(symbol) == 1 && symbol == strings.ToUpper(symbol):
		return isLetterAUnit(m)
	}
	return true
}

// isLetterAUnit tells "230 V" and "draws 5A" from "seat 12A" and "100 W Main Street".
func isLetterAUnit(m match) bool {
	gap, letter := m.groups[2], m.groups[4]
	isLabelled := label.MatchString(m.before) && !strings.HasSuffix(m.before, ": ")
	if isLabelled || nameAfter.MatchString(m.after) {
		return false
	}
	subject, isDoubtful := subjects[letter]
	if !isDoubtful || subject.MatchString(m.before+" "+m.after) {
		return true
	}
	return gap == " " && phraseEnds.MatchString(m.after)
}
