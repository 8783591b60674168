package spoken

import (
	"strconv"
	"strings"
)

var (
	romanLetters = compile(`\b[IVXLCDM]+\b`)
	wellFormed   = compile(`^M{0,3}(CM|CD|D?C{0,3})(XC|XL|L?X{0,3})(IX|IV|V?I{0,3})$`)
	listItem     = compile(`(^|\()([ivx]{2,4})([.)])`)

	numbered = after(`war|chapter|part|act|scene|volume|book|phase|type|class|stage|level|grade|tier|section|article|title|appendix|episode|mark|bowl|apollo|saturn`)
	// numberedName is the same as a proper name, before which "I" is no pronoun.
	numberedName = compile(`\b(?:War|Chapter|Part|Act|Scene|Volume|Book|Phase|Type|Class|Stage|Level|Grade|Tier|Section|Article|Title|Episode)\s$|(?i:world war)\s$`)
	titled       = compile(`\b(?:King|Queen|Pope|Emperor|Empress|Tsar|Czar|Kaiser|Pharaoh|Sultan|Prince)(?: \p{Lu}\pL+){1,2} $`)
	regnal       = compile(`\b(?:Alexander|Benedict|Catherine|Charles|Edward|Elizabeth|Francis|Frederick|George|Henry|James|John|Leo|Louis|Mary|Napoleon|Nicholas|Paul|Peter|Philip|Pius|Rames+es|Richard|Wilhelm|William) $`)
	properName   = compile(`\S \p{Lu}\p{Ll}+ $`)
	// orderBefore finds a sentence that starts with a verb, as in "Type I agree".
	orderBefore = compile(`^(?:Type|Book|Class|Act|Grade|Title) $`)
	kindAfter   = before(`is|diabetes|errors?|devices?|lasers?`)
	// addressed finds a name after which a new phrase starts, as in "Tell Queen Mary I left".
	addressed    = compile(`\b(?i:tell|told|ask|asked|give|gave|show|remind|promised?)(?: \p{Lu}\pL+){1,3} $`)
	surnameAfter = compile(`^\. \p{Lu}`)
	subjectAfter = compile(`^(?:[.,;:!?)]|$|['’]s\b| (?:of|ruled|reigned|died)\b)`)
)

// sayRoman reads Roman numerals, which espeak-ng would announce as "Roman two".
func sayRoman(text string) string {
	text = rewrite(listItem, text, func(m match) string {
		numeral := strings.ToUpper(m.groups[2])
		if !wellFormed.MatchString(numeral) {
			return m.groups[0]
		}
		return m.groups[1] + strconv.Itoa(romanValue(numeral)) + m.groups[3]
	})
	return rewrite(romanLetters, text, func(m match) string {
		numeral := m.groups[0]
		if !wellFormed.MatchString(numeral) || len(numeral) == 1 && !isLoneNumeral(m) {
			return numeral
		}
		value := romanValue(numeral)
		isSmall := strings.Trim(numeral, "IVX") == ""
		hasOtherUse := numeral == "IV" || numeral == "XX" || numeral == "XXX" // a drip, chromosomes
		switch {
		case hasOtherUse && addressed.MatchString(m.before): // "Give John IV fluids"
			return spelled(numeral)
		case isSmall && (titled.MatchString(m.before) || regnal.MatchString(m.before)):
			return "the " + ordinal(value)
		case numbered.MatchString(m.before) && value < 100, isSmall && !hasOtherUse, len(numeral) > 3:
			return strconv.Itoa(value)
		case hasOtherUse && properName.MatchString(m.before):
			return strconv.Itoa(value)
		case hasOtherUse:
			return spelled(numeral)
		}
		return numeral
	})
}

func spelled(letters string) string { return strings.Join(strings.Split(letters, ""), " ") }

// isLoneNumeral reports whether a single letter is a number, and no pronoun or key.
func isLoneNumeral(m match) bool {
	switch letter := m.groups[0]; {
	case !strings.Contains("IVX", letter), strings.HasPrefix(m.after, " to ") && strings.HasSuffix(strings.ToLower(m.before), "type "):
		return false
	case addressed.MatchString(m.before), regnal.MatchString(m.before) && surnameAfter.MatchString(m.after):
		return false
	case letter == "I" && orderBefore.MatchString(m.before):
		return subjectAfter.MatchString(m.after) || kindAfter.MatchString(m.after)
	case letter == "I" && regnal.compiled().FindString(m.before) == m.before && strings.HasPrefix(m.after, " was "):
		return m.before != "" // "Elizabeth I was queen"
	case letter == "I":
		isName := regnal.MatchString(m.before) || numbered.MatchString(m.before)
		return numberedName.MatchString(m.before) || titled.MatchString(m.before) || isName && subjectAfter.MatchString(m.after)
	}
	return numberedName.MatchString(m.before) || titled.MatchString(m.before) || regnal.MatchString(m.before)
}

var romanDigits = map[byte]int{'I': 1, 'V': 5, 'X': 10, 'L': 50, 'C': 100, 'D': 500, 'M': 1000}

func romanValue(numeral string) (value int) {
	for i := range len(numeral) {
		digit := romanDigits[numeral[i]]
		if i+1 < len(numeral) && digit < romanDigits[numeral[i+1]] {
			digit = -digit
		}
		value += digit
	}
	return value
}
