package spoken

import (
	"fmt"
	"slices"
	"strings"
	"unicode"

	"golang.org/x/text/unicode/runenames"
)

// meaningful are the pictures that change what the words beside them say.
const meaningful = "❌✅☐👎🙅⚠🚨🚫⛔🛑🚧🚭🚷🚱🚳🚯🔞📵🔇🔕☢☣☠🔒🔓🆗🆘♿♀♂🔴🟠🟡🟢🟥🟧🟨🟩⬅➡⬆⬇↗↘↖↙↩↪⭕🪫🔺🔻▲▼📈📉⌘"

// sameMeaning gives each picture the form that most voices have a name for.
var sameMeaning = strings.NewReplacer(
	"✗", "❌", "✘", "❌", "✕", "❌", "✖", "❌", "❎", "❌", "☒", "❌", "🗙", "❌", "🗴", "❌",
	"✓", "✅", "✔", "✅", "☑", "✅", "🗸", "✅", "🗹", "✅",
	"←", "⬅", "↑", "⬆", "↓", "⬇", "➔", "→", "➜", "→", "⟶", "→", "⇒", "→",
	"➕", "+", "➖", "−", "➗", "÷", "🔟", "10", "❓", "?", "❔", "?", "⁉", "?", "❗", "!", "❕", "!", "‼", "!",
)

// englishNames replace those of espeak-ng's that describe the drawing.
var englishNames = map[rune]string{
	'✅': "check mark", '❌': "cross mark", '☐': "unchecked", '❤': "heart", '🟠': "orange circle", '🟡': "yellow circle", '🟢': "green circle",
	'⌘': "command",
	'🔺': "up", '🔻': "down", '▲': "up", '▼': "down",
}

var (
	// pictures matches a run of them. Degrees, "№" and broken characters are none.
	pictures = compile(`(?:[^\PS\p{Sm}\p{Sc}\p{Sk}°№\x{fffd}]|[\x{1f000}-\x{1faff}ℹ↔⤴⤵◻◼◽◾〰〽])+`)
	rating   = compile(`[★⭐]+☆+|[★⭐]+`)
	crossed  = compile(`(\d) ?[✖✕] ?(\d)`)
	arrow    = compile(`\s*(?:→|<?[-=]+>|<-+\s)\s*`)

	// A value has a short label, or a table's cell. After a long one, a picture only decorates.
	valueStart = compile(`(?:(?:^|[,;.] )\S+(?: \S+)?:|[=|])\s*$`)
	valueEnd   = compile(`^\s*(?:[.,;!?|]|$)`)
	// A word is missing in "Beware of 🐍" and "2 🍎". After other words, one is missing only
	// if the sentence goes on: "Call 🚑 now", but "Good to go 🚀".
	wordIsDue    = compile(`(?:\b(?:an?|I|(?i:the|my|your|our|we|no|any|some|of|with|without|contains?|avoid|press|tap|click))|^An?) $`)
	wordMayBeDue = after(`is|are|am|not|to|in|on|at|for|and|or|has|have|need|call|bring|take|use|turn|go|look`)
	countBefore  = compile(`(?:^|\s)\d{1,3} ?$`)
	numberBefore = after(`(?:is|step|tip|day|option|number) \d+`) // which counts nothing
	goesOn       = compile(`^ \p{Ll}`)
	isSubject    = compile(`^ (?:is|are|in|on|at|near|ahead|detected)\b`)
	nextWord     = compile(`^ (\pL{3,}?)s?\b`)
	wayIsDue     = after(`turn|go|move|swipe|look|keep|head|exit|press|the`)
	endsNumber   = compile(`\d\s?[\pL%°]{0,3}$`)
	isNumber     = compile(`^[-−$€£]?\d`)
)

// sayPictures keeps the emoji and other pictures that carry meaning, and drops those
// that decorate.
func (c *Cleaner) sayPictures(text string) string {
	text = sameMeaning.Replace(crossed.compiled().ReplaceAllString(text, "$1 × $2"))
	text = rewrite(arrow, text, c.sayArrow)
	text = rewrite(rating, text, c.sayRating)
	return rewrite(pictures, text, c.sayRun)
}

func (c *Cleaner) sayRun(m match) string {
	run := slices.Compact([]rune(m.groups[0]))
	things := slices.DeleteFunc(slices.Clone(run), func(picture rune) bool { return !isThing(picture) })
	if len(things) > 0 && !strings.ContainsRune(meaningful, things[0]) && c.standsForAWord(things[0], m) {
		return " " + strings.Join(c.names(things), ", ") + " "
	}
	if !c.standsForAnAnswer(run[0], m) {
		things = slices.DeleteFunc(run, func(picture rune) bool { return !strings.ContainsRune(meaningful, picture) })
	}
	names := c.names(things)
	switch {
	case len(names) == 0:
		return " "
	case valueEnd.MatchString(m.after):
		return ", " + strings.Join(names, ", ")
	}
	return ", " + strings.Join(names, ", ") + ", "
}

// standsForAWord reports whether the sentence would lack a word without the picture.
func (c *Cleaner) standsForAWord(picture rune, m match) bool {
	next := nextWord.compiled().FindStringSubmatch(m.after)
	if next != nil && slices.Contains(strings.Fields(runenames.Name(picture)), strings.ToUpper(next[1])) { // "your 🍕 pizza"
		return false
	}
	switch {
	case countBefore.MatchString(m.before):
		return !numberBefore.MatchString(m.before)
	case !c.english:
		return false
	case m.before == "":
		return isSubject.MatchString(m.after)
	}
	return wordIsDue.MatchString(m.before) || wordMayBeDue.MatchString(m.before) && goesOn.MatchString(m.after)
}

// standsForAnAnswer reports whether a picture that mostly decorates is all that is said
// of something, as in "Weather: 🌧".
func (c *Cleaner) standsForAnAnswer(picture rune, m match) bool {
	if valueStart.MatchString(m.before) && valueEnd.MatchString(m.after) {
		return isThing(picture)
	}
	rest := m.before + m.after
	isAlone := !c.spoke && !strings.ContainsFunc(rest, unicode.IsLetter)
	return strings.ContainsRune("👍👌", picture) && (isAlone || strings.Contains(rest, "👎"))
}

// isThing reports whether a picture can stand for a word. Smiles, festive sparkle, halves
// of flags and the lines of drawings cannot.
func isThing(picture rune) bool {
	name := runenames.Name(picture)
	for _, kind := range []string{"SMIL", "GRIN", "WINK", "JOY", "LAUGH", "HUGGING", "REGIONAL INDICATOR", "MODIFIER", "BOX DRAWINGS", "BLOCK", "SHADE", "BRAILLE", "SPARKLE", "PARTY", "CONFETTI"} {
		if strings.Contains(name, kind) {
			return false
		}
	}
	return name != ""
}

// sayArrow tells a change of a number, and a step in a list, from a direction.
func (c *Cleaner) sayArrow(m match) string {
	switch {
	case endsNumber.MatchString(m.before) && isNumber.MatchString(m.after):
		return " " + c.vocabulary.to + " "
	case valueEnd.MatchString(m.after), c.english && wayIsDue.MatchString(m.before):
		return " ➡ "
	}
	return ", "
}

func (c *Cleaner) sayRating(m match) string {
	all := len([]rune(m.groups[0]))
	full := all - strings.Count(m.groups[0], "☆")
	isValue := valueStart.MatchString(m.before) || c.english && ratingIsDue.MatchString(m.before)
	switch {
	case full == all && !isValue:
		return " "
	case !c.english:
		return fmt.Sprintf(" %d/%d ", full, max(all, 5))
	case full < all:
		return fmt.Sprintf(" %d out of %d stars ", full, all)
	}
	return count(fmt.Sprint(full), "star", "stars") + " "
}

var ratingIsDue = after(`rated|rating|give it|gave it|gets`)

func (c *Cleaner) names(pictures []rune) (names []string) {
	for _, picture := range pictures {
		names = append(names, c.name(picture))
	}
	return names
}

// name returns a picture's name, or the picture itself for the voice to name.
func (c *Cleaner) name(picture rune) string {
	name, known := englishNames[picture]
	if known && (c.english || !c.pronounces(picture)) {
		return name
	}
	return string(picture)
}

// nameUnknownSymbols gives each symbol that the voice would skip its name in Unicode.
// That is English, which is better than a meaning lost.
func (c *Cleaner) nameUnknownSymbols(text string) string {
	var named strings.Builder
	for _, r := range text {
		isSymbol := unicode.In(r, unicode.Sm, unicode.Sc, unicode.So, unicode.No) || strings.ContainsRune("%‰&§", r)
		if isSymbol && r != unicode.ReplacementChar && !c.pronounces(r) {
			named.WriteString(" " + strings.ToLower(runenames.Name(r)) + " ")
		} else {
			named.WriteRune(r)
		}
	}
	return named.String()
}
