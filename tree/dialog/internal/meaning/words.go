package meaning

import (
	"regexp"
	"strings"
	"unicode"
)

// A word is a run of letters or of digits, or one other character. "Don't" is two words,
// "do" and "not", with the same place in the text.
type word struct {
	text             string // in lower case
	start, end       int
	clause, sentence int
	isFiller         bool
	inPhrase         bool
	phrase           phrase // the one that it is in
	inMention        bool
	isSubject        bool // of some mention
}

// Scripts with no spaces are read a character at a time.
var wordPattern = regexp.MustCompile(`[\p{Han}\p{Hiragana}\p{Katakana}]|\d+|[^\PL\p{Han}\p{Hiragana}\p{Katakana}]+(?:['’]\pL+)?|\.{2,}|\n|\S`)

var (
	// contractions has those that are irregular, or are typed with no apostrophe.
	contractions = map[string]string{
		"can't": "can not", "cant": "can not", "cannot": "can not", "won't": "will not", "wont": "will not", "ain't": "is not",
		"aint": "is not", "dont": "do not", "doesnt": "does not", "didnt": "did not", "isnt": "is not", "arent": "are not",
		"wasnt": "was not", "havent": "have not", "shouldnt": "should not", "wouldnt": "would not", "couldnt": "could not",
		"mustnt": "must not", "im": "i am", "its": "it is", "thats": "that is", "whats": "what is", "let's": "let us", "lets": "let us",
		"dunno": "do not know", "idk": "do not know", "nevermind": "never mind", "nvm": "never mind", "o'clock": "clock",
		"gimme": "give me", "lemme": "let me", "wanna": "want to", "gonna": "going to",
	}
	endings = map[string]string{"n't": "not", "'m": "am", "'s": "is", "'re": "are", "'ll": "will", "'d": "would", "'ve": "have"}
	// hesitation matches "um", "errr" and the like, which are all read as "uh".
	hesitation = regexp.MustCompile(`^(u+h+m*|u+m+|e+r+m*|h+m+|a+h+)$`)
)

func split(text string) []word {
	var words []word
	for _, at := range wordPattern.FindAllStringIndex(text, -1) {
		folded := strings.ReplaceAll(strings.ToLower(text[at[0]:at[1]]), "’", "'")
		for _, part := range expand(folded) {
			words = append(words, word{text: part, start: at[0], end: at[1], isFiller: isFiller(part)})
		}
	}
	return words
}

func expand(text string) []string {
	if whole, ok := contractions[text]; ok {
		return strings.Fields(whole)
	}
	if hesitation.MatchString(text) {
		return []string{"uh"}
	}
	if strings.Contains(text, "'") {
		for ending, whole := range endings {
			if stem, ok := strings.CutSuffix(text, ending); ok {
				return []string{stem, whole}
			}
		}
	}
	return []string{text}
}

func isPunctuation(text string) bool {
	return !strings.ContainsFunc(text, func(r rune) bool { return unicode.IsLetter(r) || unicode.IsNumber(r) })
}

// text returns the word at an index, or "" outside the message.
func (m *Message) text(index int) string {
	if index < 0 || index >= len(m.words) {
		return ""
	}
	return m.words[index].text
}

// between returns the words after one index and before another.
func (m *Message) between(from, to int) []string {
	var texts []string
	for i := from + 1; i < to; i++ {
		texts = append(texts, m.text(i))
	}
	return texts
}

// markClauses numbers the clauses and the sentences. People leave out commas, so a
// clause also starts at a word such as "but" or "I".
func (m *Message) markClauses() {
	clause, sentence := 0, 0
	for i := range m.words {
		free := !m.words[i].inMention
		if free && m.startsClause(i) {
			clause++
		}
		m.words[i].clause = clause
		m.words[i].sentence = sentence
		if free && m.endsClause(i) {
			clause++
		}
		if free && sentenceEnds[m.text(i)] {
			sentence++
		}
	}
}

func (m *Message) startsClause(index int) bool {
	previous, current, next := m.text(index-1), m.text(index), m.text(index+1)
	switch {
	case current == "but", current == "because", current == "so", current == "though":
		return !m.words[index].inPhrase // not in "anything but"
	case current == "no":
		return true
	case pronouns[current]:
		// In "I don't think I'm 18" and "can I vote", the clause goes on.
		isSubject := current != "it" && current != "you" || auxiliaries[next]
		isLinked := linkingWords[previous] || auxiliaries[previous] || questionWords[previous]
		return isSubject && !isLinked && !m.endsPhrase(elsewhen, index-1)
	}
	return false
}

func (m *Message) endsPhrase(r role, index int) bool {
	if index < 0 || index >= len(m.words) {
		return false
	}
	w := m.words[index]
	return w.inPhrase && w.phrase.last == index && w.phrase.role == r
}

func (m *Message) endsClause(index int) bool {
	current, next := m.text(index), m.text(index+1)
	if next == "or" || next == "nor" { // not the kitchen, nor the garage
		return false
	}
	isDash := current == "-" && index > 0 && m.words[index-1].end < m.words[index].start
	return isDash || sentenceEnds[current] || clauseEnds[current] || strings.HasPrefix(current, "..")
}

// opening returns the first word of a word's clause, past those such as "well" and "and".
func (m *Message) opening(index int) int {
	first := index
	for first > 0 && m.words[first-1].clause == m.words[index].clause {
		first--
	}
	for first < index && (preambles[m.text(first)] || isPunctuation(m.text(first))) {
		first++
	}
	return first
}

// closesClause reports whether no word follows in a word's clause.
func (m *Message) closesClause(index int) bool {
	return index+1 == len(m.words) || isPunctuation(m.text(index+1)) || m.words[index+1].clause != m.words[index].clause
}
