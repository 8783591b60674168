package dialog

import (
	"fmt"
	"math"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/sapwood/sapwood/internal/testkit/frugal"
	"github.com/sapwood/sapwood/tree"
)

// again stands for a message that gives no value, so that the question is asked again.
const again = "again"

// answers checks what a question takes each message for. The cases are model-labelled.
func answers(t *testing.T, prompt string, entities []Entity, cases map[string]string) {
	t.Helper()
	var shown []string
	for _, e := range entities {
		shown = append(shown, "{{ context."+e.name+" }}")
	}
	options, asked := &QuestionOptions{}, ""
	if prompt != "" {
		options.Prompts, asked = []string{prompt}, prompt+" / "
	}
	root := Question("", options, On(Match{Entities: entities}, Tell(strings.Join(shown, " "))), Otherwise(Tell(again)))
	for message, want := range cases {
		if err := tryPlay(t, nil, root, asked+"> "+message+" / "+want); err != nil {
			t.Errorf("%q: %v", message, err)
		}
	}
}

func TestANumberIsTheWholeOfWhatWasMeant(t *testing.T) {
	answers(t, "", []Entity{Number("n")}, map[string]string{
		"room three oh five": "305", "room one twenty two": "122", "nineteen eighty four": "1984", "twenty first": "21", "1/2": "0.5",
		"1 1/2": "1.5", "5k": "5000", "10 000": "10000", "1.500,50": "1500.5", "the blue one, 3 of them": "3", "first": "1",
		"hold on one second, I am 30": "30", "wait a second": again, "first, let me think": again, "the second floor": "2",
		"about 20": "20", "20 or so": "20", "I think 7": "7", "5, yes 5": "5", "7 out of 10": "7", "can I have 2?": "2", "no 16": "16",
		"2 pizzas no onions": "2", "how about 4": "4", "4 if you don't mind": "4", "20 actually": "20", "I'm 20 and I don't vote": "20",

		"15, no wait, 50": "50", "15 no 50": "50", "15, sorry, I meant 50": "50", "fifteen, oops, fifty": "50", "2, actually make that 3": "3",
		"5... no, 6. No, 7": "7", "15, sorry, not 18": "15", "15, never mind": again, "15, no": again, "15, sorry, I mean lots": again,
		"I'm 20, sorry, my brother is 15": again,

		"I'm not 18, I'm 15": "15", "im not 18 im 15": "15", "15, not 18": "15", "not 18 but 15": "15", "15 instead of 18": "15",
		"I'm not 18": again, "not yet 18": again, "I don't think I'm 18": again, "18 is wrong": again, "18 isn't right": again,
		"neither 3 nor 4": again, "anything but 13": again,

		"almost 18": again, "I'm 17, almost 18": "17", "under 18": again, "more than 5": again, "18+": again, "5 or more": again,
		"twenty something": again, "in my 20s": again, "I'll be 18 next month": again, "maybe 5": again, "is 18 enough?": again,
		"can I vote at 18? I'm 15": "15",

		"2 or 3": again, "2-3": again, "between 2 and 3": again, "7:30": again, "room 12B": again, "1 hour 30 minutes": again,
		"five foot ten": again, "2 hours and a half": again, "2 pizzas, in 30 minutes": again,
	})
}

func TestAPhraseIsTakenOnlyIfItWasMeant(t *testing.T) {
	answers(t, "Where to?", []Entity{OneOf("room", "kitchen", "garage", "living room", "café")}, map[string]string{
		"Living-room.": "living room", "the livingroom": "living room", "Cafe\u0301": "café", "kitchen?": "kitchen",
		"could you go to the kitchen?": "kitchen", "go to the kitchen and wait there": "kitchen", "why not the garage": "garage",
		"don't forget to go to the kitchen": "kitchen", "no the garage": "garage", "the kitchen, sorry for the trouble": "kitchen",

		"not the kitchen, the garage": "garage", "not the kitchen the garage": "garage", "garage not kitchen": "garage",
		"don't go to the kitchen go to the garage": "garage", "the garage rather than the kitchen": "garage",
		"the kitchen, sorry, I mean the garage": "garage", "kitchen no garage": again, "kitchen, or rather the garage": "garage",
		"take it from the kitchen to the garage": "garage", "to the garage from the kitchen": "garage",

		"don't go to the kitchen": again, "never the kitchen": again, "anywhere but the kitchen": again, "stay out of the kitchen": again,
		"avoid the garage": again, "not the kitchen, nor the garage": again, "don't take it from the kitchen to the garage": again,
		"don't, whatever happens, go to the kitchen": again, "the kitchen, sorry, the attic": again, "the kitchen. No, forget it": again,
		"the kitchen or the attic": again, "kitchen and garage": again, "is the kitchen open?": again, "I come from the kitchen": again,
		"the kitchen, but not yet": again, "the kitchen isn't where it goes": again, "the kitchen if it is empty": again,
		"nicht in die garage": again, "no vayas al café": again,
	})
	answers(t, "Any allergies?", []Entity{OneOf("food", "nuts")}, map[string]string{"I'm allergic to nuts": "nuts", "I'm not allergic to nuts": again})
	answers(t, "Which topping?", []Entity{OneOf("food", "nuts")}, map[string]string{"I'm allergic to nuts": again, "no nuts": again})
	answers(t, "Which way?", []Entity{OneOf("way", "left", "right")}, map[string]string{"turn right but slowly": "right", "left, right now": "left"})
}

func TestOnlyAClearYesUnlocksADoor(t *testing.T) {
	answers(t, "Shall I unlock the door?", []Entity{OneOf("answer", "yes|sure|unlock", "no|nope")}, map[string]string{
		"yes": "yes", "Sure, unlock it": "yes", "yes, no problem": "yes", "sure, why not": "yes", "I'm sure": "yes", "I said yes": "yes",
		"no wait, yes": "yes", "no": "no", "no thanks": "no", "no, don't": "no", "nope, not now": "no", "Don't unlock it, no": "no",
		"yes, I mean no": "no", "no no no": "no", "no do not unlock it": "no",

		"I'm not sure": again, "not so sure": again, "don't unlock it": again, "no idea": again, "no problem": again, "are you sure?": again,
		"make sure it stays locked": again, "yes and no": again, "yes, but not now": again, "yes if it's a friend": again, "sure, later": again,
		"unlock it when I get there": again, "yes... no wait": again, "I didn't say yes": again, "why would you unlock it": again,
		"I can't say yes": again, "unlock it? never": again, "yes, just kidding": again, "I'd rather you didn't unlock it": again,
	})
}

func TestARemarkIsNoAnswer(t *testing.T) {
	rooms := []Entity{OneOf("room", "kitchen", "garage", "office")}
	answers(t, "Where to?", rooms, map[string]string{
		"the kitchen is locked": again, "you were just in the kitchen": again, "I'm in the kitchen": again, "I used to go to the garage": again,
		"leave the kitchen": again, "the room next to the kitchen": again, "past the kitchen": again, "no need to go to the garage": again,
		"garage, not now though": again, "kitchen uh no garage": again, "kitchen sorry no garage": again,

		"the kitchen is fine": "kitchen", "the kitchen is where I want it": "kitchen", "leave it in the garage": "garage",
		"the kitchen is closed so try the office": "office", "through the kitchen to the garage": "garage",
		"forget the kitchen go to the office": "office", "not the kitchen for me just the office": "office",
	})
	answers(t, "Which size?", []Entity{OneOf("size", "small", "large")}, map[string]string{
		"large is too big": again, "something bigger than small": again, "I usually get large but today small": "small",
	})
	answers(t, "How many tickets?", []Entity{Number("tickets")}, map[string]string{
		"3 is too many": again, "last time I ordered 4": again, "we usually get 4": again, "I already have 2": again, "one each": again,
		"4 would be too much": again, "we bought 4 last year": again, "4 tickets last year": again, "they cost 12": again, "twice as many as 2": again,

		"2 is plenty": "2", "5 sounds good": "5", "3 works for me": "3", "I was thinking 3": "3", "four like last time": "4",
		"last time we had 4 but today 2": "2", "I already told you 3": "3", "just the one": "1", "gimme 3": "3", "hmmm 3": "3",
	})
	answers(t, "What temperature?", []Entity{Number("degrees")}, map[string]string{"5 degrees warmer": again, "turn it up by 5": again, "25 is too hot": again})
	answers(t, "Which floor?", []Entity{Number("floor")}, map[string]string{"next to floor 3": again, "two floors up": again, "one floor down": again, "go up to 4": "4", "the 5th floor": "5"})
	answers(t, "Code?", []Entity{Pattern("code", `[A-Z]{2}\d{3}`)}, map[string]string{"the old one was AB123": again, "AB123-7": again})
}

func TestARemarkAnswersAQuestionThatHasItsWords(t *testing.T) {
	answers(t, "Which room is dirty?", []Entity{OneOf("room", "garage")}, map[string]string{"the garage is dirty": "garage", "the garage is clean": again})
	answers(t, "How old were you then?", []Entity{Number("age")}, map[string]string{"I was 17": "17"})
	answers(t, "How many years ago?", []Entity{Number("years")}, map[string]string{"3 years ago": "3"})
	answers(t, "How old is your son?", []Entity{Number("age")}, map[string]string{"he's 4": "4", "my son is seven": "7", "he'll be 10 in June": again})

	model := &fake{picks: map[string]string{"fire": "alarm"}}
	alarm := On(Match{Intent: Intent{Name: "alarm"}, Entities: []Entity{OneOf("room", "garage")}}, Tell("{{ context.room }}"))
	play(t, model.options(), ask("Yes?", alarm), "Yes? / > the garage is on fire / garage")
}

func TestAnAgeIsThePersonsOwnToday(t *testing.T) {
	answers(t, "How old are you?", []Entity{Number("age")}, map[string]string{
		"17 going on 18": "17", "im 19 lol": "19", "I just turned 21": "21", "I told you I'm 23": "23", "ich bin 20": "20",

		"he is 40": again, "I was born on the 5th of May": again, "I've lived here for 10 years": again, "in 3 years I can vote": again,
		"I'm 18 in two weeks": again, "I'm 18 tomorrow": again, "I feel like 80": again, "I weigh 80": again, "just shy of 18": again,
		"I am 20 years younger than my brother": again, "give me one good reason": again, "2 more things": again, "I was 17": again,
		"3 months until I'm 18": again, "hang on 18": "18", "15 no wait 16 I had a birthday": "16", "15 no wait almost 16": again,
		"15, no wait, I was 16": again, "two no hang on three": "3", "2 no scrap it 3": again,
	})
}

func TestPartsOfASumAreNotTheWhole(t *testing.T) {
	answers(t, "How many pizzas?", []Entity{Number("count")}, map[string]string{
		"one for me and one for my wife": again, "2 large pizzas 2 small pizzas": again, "2 pizzas and another 2": again, "3 plus 1": again,
		"10 minus 2": again, "a couple of dozen": again, "three, yes three": "3",
	})
}

func TestAnOkayIsAYesOnlyByItself(t *testing.T) {
	answers(t, "Shall I unlock the door?", []Entity{OneOf("answer", "yes|okay|unlock", "no")}, map[string]string{
		"okay": "yes", "okay go ahead": "yes", "okay, unlock the door": "yes", "that's okay": "yes", "yes I'm freezing": "yes",
		"no, actually yes": "yes", "no sorry yes": "yes", "no I mean yes": "yes", "no, it's okay": "no",

		"okay let me think": again, "okay so who is it": again, "I'm okay": again, "okay, leave it locked": again, "unlock the window": again,
		"yes one moment": again, "yes in ten minutes": again, "yes, except the back": again, "no complaints": again, "yes I'd rather keep it shut": again,
	})
}

func TestAQuestionTakesNoNumberOfSomethingElse(t *testing.T) {
	answers(t, "Which table?", []Entity{Number("n")}, map[string]string{
		"5": "5", "table number 5 please": "5", "table 5, in 30 minutes": "5", "2 pizzas to table 7": "7", "table 4, sorry, 5": "5",
		"in 30 minutes": again, "a table for 2": again, "2 pizzas": again, "room 5": again, "table 4 or 5": again,
	})
	answers(t, "Table 5 it is. How many pizzas?", []Entity{Number("count")}, map[string]string{
		"2 large pizzas, in 30 minutes": "2", "table 5": again, "3 colas": again, "2 or 3 pizzas": again, "2 to 3 pizzas": again, "just one": "1",
	})
	answers(t, "How old are you?", []Entity{Number("age").Between(0, 120)}, map[string]string{
		"I'm 20 years old": "20", "20 years": "20", "age: 20": "20", "I was born in 2015": again, "-5": again, "200": again, "18 months": again,
		"I have 2 cats": again, "my brother is 15": again, "born in 2015, so I'm 11": "11", "20, I mean 200": again,
	})
	answers(t, "How many minutes?", []Entity{Number("n")}, map[string]string{"one minute": "1", "5 mins": "5", "2 hours": again, "1 hour 30 minutes": again})
	answers(t, "How heavy is it?", []Entity{Number("n")}, map[string]string{"5kg": "5", "2 boxes": again})
	answers(t, "What shall I set it to?", []Entity{Number("n")}, map[string]string{"200 degrees": "200"})
}

func TestSeveralValuesGoToTheirOwnFields(t *testing.T) {
	answers(t, "How many adults and children?", []Entity{Number("adults"), Number("children")}, map[string]string{
		"2 and 3": "2 3", "3 children and 2 adults": "2 3", "children 3 adults 2": "2 3", "2 adults, 3 kids, sorry, 1 adult": "1 3", "2": again, "1, 2, 3": again,
		"2 and 2": "2 2", "2 adults and a child aged 7": again,
	})
	rooms := []string{"lab", "ward"}
	answers(t, "", []Entity{OneOf("from", rooms...), OneOf("to", rooms...)}, map[string]string{"to the lab from the ward": "ward lab", "lab, ward": "lab ward"})
	answers(t, "", []Entity{Number("hours"), Number("minutes")}, map[string]string{"1 hour 30 minutes": "1 30"})
}

func TestAPatternTakesWholeAndMeantMatches(t *testing.T) {
	answers(t, "Code?", []Entity{Pattern("code", `[A-Z]\d{2}`)}, map[string]string{"not A12, B34": "B34", "A12, sorry, A13": "A13", "A123": again, "A12 or A13": again})
	answers(t, "PIN?", []Entity{Pattern("pin", `\d+`)}, map[string]string{"007": "007", "1.5": again, "give me 2 minutes": again})
	answers(t, "Note?", []Entity{Pattern("note", `.+`)}, map[string]string{"no, I'm not sure": "no, I'm not sure"})
}

func TestValuesOfRivalRoutes(t *testing.T) {
	root := ask("Where?", on(OneOf("a", "York"), Tell("York")), on(OneOf("b", "New York", "Oslo"), Tell("{{ context.b }}")), Helper(Tell("Pardon?")))
	play(t, nil, root, "Where? / > New York / New York", "Where? / > York, sorry, Oslo / Oslo", "Where? / > York and Oslo / Pardon? / Where?")
}

func TestAnIntentSaysWhichStancesItTakes(t *testing.T) {
	model := &fake{picks: map[string]string{"weather": "weather", "go": "visit", "stay": "shun"}}
	route := func(name string, examples ...string) tree.Node {
		return On(Match{Intent: Intent{name, examples}, Entities: []Entity{OneOf("city", "Oslo", "Rome")}}, Tell(name+" {{ context.city }}"))
	}
	root := ask("Yes?", route("weather"), route("visit"), route("shun", "don't enter Rome"), Helper(Tell("Pardon?")))
	play(t, model.options(), root, "Yes? / > what's the weather in Oslo / weather Oslo", "Yes? / > don't go to Oslo / Pardon? / Yes?", "Yes? / > never stay in Oslo / shun Oslo")
}

func TestOnlyAValueThatSaysWhatItIsForSkipsAQuestion(t *testing.T) {
	order := tree.Sequence("",
		ask("How many pizzas?", on(Number("count"), Tell("{{ context.count }} pizzas."))),
		ask("Which table?", on(Number("table"), Tell("Table {{ context.table }}."))),
		ask("Name?", on(Pattern("name", `[a-z]+`))),
		ask("Adverts?", on(OneOf("adverts", "yes", "no"))),
	)
	for _, message := range []string{"2 pizzas, in 30 minutes please", "2 pizzas for 4", "2, not table 5", "2 pizzas, table 4 or 5", "yes, 2",
		"two pizzas and we need two tables", "2 pizzas, last time we had table 3"} {
		play(t, nil, order, "How many pizzas? / > "+message+" / 2 pizzas. / Which table? / > 1 / Table 1. / Name? / > Ann / Adverts?")
	}
	play(t, nil, order,
		"How many pizzas? / > 2 pizzas table 5 no table 6 / 2 pizzas. / Table 6. / Name?",
		"How many pizzas? / > table 5, 2 pizzas / 2 pizzas. / Table 5. / Name?",
		"How many pizzas? / > 2 / 2 pizzas. / Which table? / > no wait, 3 / Which table? / > sorry, 3 / Table 3. / Name?",
	)
	play(t, nil, trip(), "Where? / > Paris, first class / * / Seats? / > 2, and not first class / Class?")

	play(t, nil, trip(), "Where? / > three for Paris / * / Class?", "Where? / > Paris at 3 / * / Seats?", "Where? / > Paris in 3 / * / Seats?")

	room := func(name string) tree.Node { return ask(name+"?", on(OneOf(name, "lab", "ward"))) }
	play(t, nil, tree.Sequence("", ask("N?", on(Number("n"))), room("Fetch"), room("Clean")), "N? / > 2, in the lab / Fetch? / > lab / Clean?")
}

// vote is the shape of the example in examples/dialog/age.
func vote(more ...tree.Node) tree.Node {
	leave := ask("Is that all?", intent("yes", Tell("Bye, {{ context.age }}.")), intent("no", Tell("Too bad, {{ context.age }}.")))
	return ask("Age?", append(more, on(Number("age").Between(0, 120), Tell("So {{ context.age }}."), leave), Helper(Tell("Pardon?")))...)
}

func TestACorrectionBeatsAYesOrNo(t *testing.T) {
	model := &fake{picks: map[string]string{"no,": "no", "No ": "no", "yes": "yes"}}
	const start = "Age? / > twenty / So 20. / Is that all? / > "
	for _, message := range []string{"No I'm 16", "no, sixteen", "yes, but I'm 16", "16, not 20", "no, I told you that I'm 16"} {
		play(t, model.options(), vote(), start+message+" / So 16. / Is that all?")
	}
	for _, message := range []string{"no, I'm not 20", "no, 16 or 17", "no, I'm 200", "yes, and my friend thinks 16"} {
		play(t, model.options(), vote(), start+message+" / Pardon? / Is that all?")
	}
	for _, message := range []string{"yes, I'm 20", "yes, see you in 5 minutes", "yes, I have 2 cats to feed"} {
		play(t, model.options(), vote(), start+message+" / Bye, 20.")
	}

	confirm := OnChange(ask("{{ context.age }}, not {{ context.before.age }}?", intent("yes"), intent("no", tree.AlwaysFailure(""))))
	const confirming = start + "no, I'm eighteen / 18, not 20? / > "
	play(t, model.options(), vote(confirm),
		confirming+"no, seventeen / 17, not 20? / > yes / So 17. / Is that all?",
		confirming+"no, seventeen / 17, not 20? / > no / Is that all? / > yes / Bye, 20.",
		confirming+"I'm 20 / Is that all? / > yes / Bye, 20.",
		confirming+"no, not 18 / Is that all? / > yes / Bye, 20.",
		confirming+"yes, 18, not 20 / So 18. / Is that all?",
	)
	play(t, model.options(), ask("Are you 20?", intent("no", Tell("Oh.")), on(Number("age"), Tell("{{ context.age }}"))), "Are you 20? / > no, 16 / 16", "Are you 20? / > no / Oh.")
}

func TestACorrectionReachesAnyQuestionAboveAndKeepsTheRest(t *testing.T) {
	play(t, nil, trip(),
		"Where? / > Paris / * / Seats? / > 2 / Class? / > sorry, I meant NYC / New York it is. / Seats?",
		"Where? / > Paris / * / Seats? / > no, NYC, 2 seats / New York it is. / Class?",
	)
	table := ask("Which table?", on(Number("table"), Tell("Table {{ context.table }}.")))
	order := ask("What would you like?", On(Match{Entities: []Entity{Number("count"), OneOf("drink", "tea", "cola")}},
		tree.Sequence("", Tell("{{ context.count }} {{ context.drink }}."), table)))
	const start = "What would you like? / > 2 tea / 2 tea. / Which table? / > "
	play(t, nil, order, start+"3 / Table 3.", start+"no, table 3 / Table 3.", start+"no wait, 3 / 3 tea. / Which table?", start+"make it cola / 2 cola. / Which table?")
}

func TestBoundsAreChecked(t *testing.T) {
	wantIn(t, mistakesIn(ask("?", on(Number("n").Between(5, 1)))), "lower bound first")
	wantIn(t, mistakesIn(ask("?", on(Number("n").Between(math.NaN(), 1)))), "lower bound first")
	wantIn(t, mistakesIn(ask("?", on(OneOf("n", "a").Between(1, 5)))), "only a number")
}

func TestAMessagePastTheLimitsGivesNoValue(t *testing.T) {
	answers(t, "", []Entity{Number("n")}, map[string]string{
		"5" + strings.Repeat(" pad", maxReadBytes/4): again, strings.Repeat("5, ", maxMentions) + "no, 6": again,
		strings.Repeat("no rush, ", 64) + "5": "5", strings.Repeat("no rush, ", 65) + "5": again,
	})
	note := "a" + strings.Repeat(" not this, sorry", 100)
	answers(t, "", []Entity{Pattern("note", `.+`)}, map[string]string{note: note})
}

func TestAValueThatIsTakenBackIsNeverTaken(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	either := func(texts ...string) string { return texts[random.IntN(len(texts))] }
	e := Number("n")
	for range 2000 {
		wrong, right := 10+random.IntN(40), 50+random.IntN(40)
		lead, pause := either("", "I'm ", "it's ", "room "), either(", ", ". ", "... ", " - ", " ")
		text := either(
			fmt.Sprint(lead, wrong, pause, either("no", "no wait", "sorry", "I mean", "oops", "actually", "scratch that"), pause, lead, right),
			fmt.Sprint("not ", wrong, either(", ", ". ", " but "), lead, right),
			fmt.Sprint(lead, right, pause, either("not ", "and not ", "rather than "), wrong),
		)
		got, sure := single(read(text, []Entity{e}).candidates(e, meant))
		if !sure || got.Value != right {
			t.Errorf("%q gave %v, %v", text, got.Value, sure)
		}
	}
}

// FuzzValues reads any message in bounded memory, and gives only values that the entity allows.
func FuzzValues(f *testing.F) {
	f.Add("no, not the kitchen... 2 or 3 pizzas, sorry, table no. 5; I'm 1½ — A12?")
	f.Add(strings.Repeat("5 no x, ", 1000))
	f.Add("5" + strings.Repeat(" sorry x", 1000) + " 6")
	entities := []Entity{Number("table").Between(1, 9), OneOf("room", "kitchen", "yes", "no", "-"), Pattern("code", `\S\d*|\s`)}
	f.Fuzz(func(t *testing.T, text string) {
		frugal.Within(t, 64)
		r := read(text, entities)
		for _, e := range entities {
			if m, sure := single(r.candidates(e, meant)); sure && !e.allows(m.Value) {
				t.Errorf("%s is %v", e.name, m.Value)
			}
		}
	})
}

func TestPolitenessPutsNothingOff(t *testing.T) {
	answers(t, "What would you like?", []Entity{OneOf("drink", "tea", "coffee")}, map[string]string{
		"bring me a large coffee when you have a moment": "coffee", "tea when you get a chance": "tea", "a tea, when you can": "tea",
		"when you have a minute, bring me tea": "tea", "coffee if you have time": "coffee", "coffee once you're free please": "coffee",

		"tea when I get back": again, "coffee when you have finished the lab": again, "tea when you can see me": again,
	})
}
