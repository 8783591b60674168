package meaning

import (
	"regexp"
	"strings"
)

func setOf(words string) map[string]bool {
	set := map[string]bool{}
	for word := range strings.FieldsSeq(words) {
		set[word] = true
	}
	return set
}

var (
	sentenceEnds = setOf(". ! ? 。 ！ ？")
	clauseEnds   = setOf(", ; ( ) — – … ， 、")

	yeses = setOf("yes yeah yep yup yea aye sure ok okay alright certainly absolutely definitely agreed")
	noes  = setOf("no nope nah nay")
	// These have other meanings too.
	weakYeses = setOf("y fine right correct good")
	weakNoes  = setOf("n")
	// acknowledgements may mean no more than "I heard you".
	acknowledgements = setOf("ok okay alright")
	// approvals say no more of a value than that it is wanted.
	approvals = setOf("ahead awesome best better cool enough excellent favorite favourite great ideal nice perfect plenty sounds works")

	articles    = setOf("a an the my our your")
	pronouns    = setOf("i we he she they it you")
	auxiliaries = setOf("am is are was were do does did can could will would shall should must may has have")
	copulas     = setOf("be is are was were looks seems sounds")
	// linkingWords take a clause as their object.
	linkingWords  = setOf("think believe say said sure know mean meant that if unless until whether want suppose guess like true")
	questionWords = setOf("what which who whose why when where how")
	preambles     = setOf("and but so well oh uh hey hi hello please then just also")
	requestVerbs  = setOf("have get order book reserve take go make change")

	// functionWords say nothing about what a value is of.
	functionWords = setOf(`about after again all already also and any anyway around as at be because been before being both but by cheers
		dude each either else even exactly first for from haha here his her if in indeed instead into just last lol mate max me more next nor not now of off on
		one ones only or out over per please pls plz sir madam so some still than thank thanks that their them then there these this those
		though till to today too total until up us very with yet`)
	// plainVerbs are those with which people give a value.
	plainVerbs = setOf(`ask asked bring buy call change choose come deliver expect get give go got grab guess hoping let like make mean meant
		need needs ordered pick prefer put reckon said say says send set take think thinking told try turned want wanted wants`)
)

// isFunctionWord is true of every word that cannot be the subject of a number.
func isFunctionWord(text string) bool {
	for _, set := range []map[string]bool{functionWords, articles, pronouns, auxiliaries, questionWords, preambles, yeses, noes, weakYeses} {
		if set[text] {
			return true
		}
	}
	return isPunctuation(text) || len(text) > 5 && strings.HasSuffix(text, "ly")
}

// isFiller is true of the words that add nothing to an answer.
func isFiller(text string) bool { return isFunctionWord(text) || plainVerbs[text] || approvals[text] }

// A role is what a phrase does to the values near it.
type role int

const (
	idiom       role = iota // nothing, though its words would: "no problem"
	negation                // negates those after it in its clause
	exclusion               // as a negation, but it may be what a question is about
	rejection               // denies those before it in its clause: "... is wrong"
	hedge                   // doubts all in its sentence
	boundBefore             // makes the next number a bound, or that of another time
	boundAfter              // the same for the number before
	relative                // makes the number before a difference: "5 degrees warmer"
	landmark                // makes the next phrase only a point of reference: "next to the kitchen"
	elsewhen                // puts those after it in its clause at another time: "last time"
	apology                 // may bring in a correction: "sorry"
	correction              // takes back the value before it: "no wait"
	delay                   // puts off what is asked for
	waiting                 // makes a time that follows a figure of speech: "hold on one second"
)

// lexicon has the phrases of each role, with contractions spelt out.
var lexicon = map[role]string{
	idiom: `no problem, no problems, no worries, no doubt, no rush, no hurry, no matter, no objection, no objections, no one,
		why not, why do not, not only, not a problem, not bad, not mind, not forget, not worry, not wait, if possible, if you can, if you could,
		if you would, if you like, if you please, if you do not mind, if that is ok, if that is okay, make sure, making sure, you know,
		sorry for, sorry about, sorry to, and wait, then wait, to wait, will wait, can wait, wait there, wait here, wait for, wait in, wait at,
		right now, right away, how about, what about, go up to, i was thinking, i was hoping`,
	// The last line has the common negations of other languages.
	negation: `not, never, neither, nor, instead of, rather than, out of, no longer, no way, no need, under no circumstances, refuse,
		nicht, kein, keine, keinen, pas, non, nunca, não, niet, geen, inte, ikke, nie, не, 不, 别, 没, な い`,
	exclusion: `without, except, excluding, exclude, besides, apart from, other than, anything but, anywhere but, everywhere but, everything but,
		any but, all but, avoid, avoiding, skip, leave out, leave off, forget, ignore, cancel, remove, away from, stop going, hate, dislike,
		sick of, tired of, allergic, allergy, allergies`,
	rejection: `wrong, incorrect, mistake, typo, by accident, off limits`,
	hedge: `maybe, perhaps, possibly, probably, might, if, unless, whether, depends, doubt, unsure, not sure, not so sure, not really sure,
		not quite sure, not too sure, not certain, not know, not remember, not decide, no idea, no clue, i wish, yeah right, pretend, suppose`,
	boundBefore: `almost, nearly, under, over, above, below, than, at least, at most, as many as, as much as, up to, <, >, ≤, ≥, close to, shy of, pushing, going on,
		i will be, he will be, she will be, i turn, will turn, turning, going to be, about to be, wish i`,
	boundAfter: `or more, or less, or fewer, or over, or under, or older, or younger, or above, or below, and up, and over, and a bit, plus, +,
		something, ish, odd, next year, next month, next week, soon, too many, too few, fewer, less`,
	relative: `ago, each, apiece, older, younger, warmer, hotter, colder, cooler, higher, lower, longer, shorter, faster, slower, louder,
		quieter, bigger, smaller`,
	landmark: `near, next to, beside, behind, opposite, across from, in front of, outside, past, through, via, leave`,
	elsewhen: `i was, we were, you were, i had, we had, have had, last time, last week, last month, last year, yesterday, used to, usually, normally,
		previous, old one, already have, already got, already been`,
	apology: `sorry, actually, rather, instead, oops, whoops, pardon, excuse me, my bad, my mistake, apologies`,
	correction: `no wait, wait, wait no, i mean, i meant, make that, make it, change that, change it, or rather, or better, better yet,
		correction, on second thought, on second thoughts, changed my mind, scratch that, strike that, cancel that, cancel it, forget it,
		forget that, ignore that, never mind, kidding, joking, jk, or not, not really, not yet, not now, not that, not there, not anymore,
		not any more, take that back, i lied`,
	delay:   `later, tomorrow, after, afterwards, when, once, until, only when, as long as, provided`,
	waiting: `hold on, hang on, give me, one moment, a moment, one sec, a sec, let me think, let me check, let me ask`,
}

// A phrase is some words of a message that are in the lexicon.
type phrase struct {
	role        role
	first, last int
}

const longestPhrase = 5

var roles = func() map[string]role {
	all := map[string]role{}
	for role, phrases := range lexicon {
		for phrase := range strings.SplitSeq(phrases, ",") {
			all[strings.Join(strings.Fields(phrase), " ")] = role
		}
	}
	return all
}()

// courtesy matches what is only politeness, if it ends its clause: "when you have a moment"
// puts nothing off, and "when you can see me" does.
var courtesy = regexp.MustCompile(`^(when|once|if) you (can|are (ready|free|able)|` +
	`(have|get|have got) (a|the|some)? ?(moment|minute|second|sec|chance|time))$`)

const longestCourtesy = 6

func courtesyAt(words []word, first int) (phrase, bool) {
	text := words[first].text
	for last := first + 1; last < min(first+longestCourtesy, len(words)); last++ {
		text += " " + words[last].text
		next := ""
		if last+1 < len(words) {
			next = words[last+1].text
		}
		endsClause := next == "" || isPunctuation(next) || next == "please" || next == "thanks"
		if endsClause && courtesy.MatchString(text) {
			return phrase{idiom, first, last}, true
		}
	}
	return phrase{}, false
}

// findPhrases takes the longest phrase at each word, and marks the words that it takes.
func findPhrases(words []word) []phrase {
	var found []phrase
	for i := 0; i < len(words); i++ {
		p, ok := phraseAt(words, i)
		if !ok {
			continue
		}
		found = append(found, p)
		for j := p.first; j <= p.last; j++ {
			words[j].inPhrase = true
			words[j].phrase = p
		}
		i = p.last
	}
	return found
}

func phraseAt(words []word, first int) (longest phrase, found bool) {
	if p, isCourtesy := courtesyAt(words, first); isCourtesy {
		return p, true
	}
	text := ""
	for last := first; last < min(first+longestPhrase, len(words)); last++ {
		text += words[last].text
		if role, ok := roles[text]; ok {
			longest, found = phrase{role, first, last}, true
		}
		text += " "
	}
	next := ""
	if longest.last+1 < len(words) {
		next = words[longest.last+1].text
	}
	goesOn := !isPunctuation(next) && next != "though" && next != "please" && next != "thanks"
	switch {
	case found && words[first].text == "not" && longest.role == correction && goesOn:
		return phrase{negation, first, longest.last}, true // "not yet 18"
	case found || !noes[words[first].text]:
		return longest, found
	case isNoun(words, first+1): // "no onions"
		return phrase{negation, first, first}, true
	}
	return phrase{correction, first, first}, true
}

// isNoun guesses whether a word is a noun, or of another language. A number is not.
func isNoun(words []word, index int) bool {
	if index >= len(words) {
		return false
	}
	text := words[index].text
	_, isPhrase := roles[text]
	if index+1 < len(words) && roles[text+" "+words[index+1].text] == waiting { // "no hang on"
		return false
	}
	isLabelled := isLabel(text) && index+1 < len(words) && isNumber(words[index+1].text) // "no room 5"
	return !isPhrase && !isLabelled && !isFiller(text) && !isNumber(text)
}
