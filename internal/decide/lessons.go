package decide

import (
	"fmt"
	"slices"
)

// This file has the lessons that no caller has to give. They are model-labelled.

// generalLessons are on other subjects than any likely question. Without them, a small model
// ranks inputs well, and says Yes or No to nearly all.
func generalLessons() (lessons []lesson) {
	for _, l := range [][3]string{
		{"my parcel has not turned up", "Which team should reply? Options: billing, shipping, software", "shipping"},
		{"the room was fine, nothing special", "How pleased is the guest? Options: angry, neutral, delighted", "neutral"},
		{"two kilos of leeks", "Which fruit is ordered? Options: apples, pears, " + noneOfThese, noneOfThese},
		{"could you put the kettle on", "Does the speaker want a hot drink?", "Yes"},
		{"don't lock the door, I'm coming back", "Is the user asking to lock the door?", "No"},
		{"I rang the dentist last week", "Is the user asking to make a call?", "No"},
		{"ugh, turn that racket off", "Does the user want silence?", "Yes"},
		{"book a table for Friday", "Does the user ask for a table outside?", "No"},
		{"nah, the blue one", "Is the user correcting something?", "Yes"},
		{"the parcel came a day early and in one piece", "Is the customer unhappy?", "No"},
		{"don't leave the window open", "Does the user want the window shut?", "Yes"},
		{"what's on at the cinema", "Is the user asking about the weather?", "No"},
		{"brr", "Is the speaker cold?", "Yes"},
	} {
		lessons = append(lessons, lesson{spellOut(textInput(l[0]), l[1]), l[2]})
	}
	return lessons
}

// strayLessons returns some texts that have none of a question's options.
func (q *question) strayLessons(which ...int) (lessons []lesson) {
	strays := []lesson{
		{"how deep do moles dig?", unrelated},
		{"good evening", unrelated},
		{"where is the post office?", unrelated},
		{"we fixed that on Monday", pastEvent},
		{"she already did it", pastEvent},
		{"Paul, can you lend me a pen?", forAnother},
	}
	for _, i := range which {
		stray := lesson{q.ask(textInput(strays[i].asked)), strays[i].answer}
		switch {
		case slices.Contains(q.noneLabels(), stray.answer):
			lessons = append(lessons, stray)
		case q.HasNone && i == 0: // the others could be answers to some question
			lessons = append(lessons, lesson{stray.asked, noneOfThese})
		}
	}
	return lessons
}

// twistedLessons uses a request's own options to show what people do with them: forbid one, take
// one back, tell of one, or ask it of somebody else.
func (q *question) twistedLessons() (lessons []lesson) {
	if !q.isRequest() {
		return nil
	}
	label := func(i int) string { return q.labels[i%q.options()] }
	example := func(i int) string {
		at := slices.IndexFunc(q.examples, func(e example) bool { return e.answer == i%q.options() })
		return clip(q.examples[at].text, exampleLength)
	}
	add := func(answer, format string, parts ...any) {
		lessons = append(lessons, lesson{q.ask(textInput(fmt.Sprintf(format, parts...))), answer})
	}
	if q.options() > 1 {
		add(label(1), "don't %s, %s", label(0), example(1))
		add(label(4), "%s, no wait, %s", label(3), label(4))
		add(label(2), "no need to %s, just %s", label(3), label(2))
	}
	if q.HasNone {
		add(forAnother, "Paul, can you %s?", label(5))
		add(forAnother, "Nina, %s", example(0))
		add(forAnother, "guys, please %s", label(2))
		add(pastEvent, "I had to %s last week", label(1))
	}
	return lessons
}
