package spoken

import "testing"

func TestTextThatOnlyLooksLikeARuleStaysAsWritten(t *testing.T) {
	cases := map[string]string{}
	for _, text := range []string{
		"Bus 12A leaves now.", "I live at 221 A Baker Street.", "Go to 100 W Main Street.", "I got 3 A grades.", "Add 1 t salt.",
		"The 10s and 20s were wild.", "I have two 5s.", "The iPhone 6s is old.",
		"Put 5 in deep water.", "Put 2 in by noon.", `Then take 5" and go.`,
		"Your PIN is 12-34.", "Flight 12-34 is late.", "Order 1234-5678 shipped.", "It is 042-317.",
		"Type I agree to go on.", "Tell Queen Mary I left.", "Ask Peter V. Smith.",
		"Version 10.12.2020 is out.", "Part 1234-05-06 is out.", "Seat 3E4 is free.", "Use vitamin C- and D-rich food.",
	} {
		cases[text] = text
	}
	check(t, "en-us", cases)
}

func TestNoMinusAndNoNegationIsLost(t *testing.T) {
	check(t, "en-us", map[string]string{
		"The balance is $-50.":        "The balance is minus 50 dollars.",
		"It is \u20115, or \u20125.":  "It is minus 5, or minus 5.",
		`It shows "-4".`:              `It shows " minus 4".`,
		"Blood type O- only, or AB-.": "Blood type O minus only, or AB minus.",
		"Take 3x - 1. x = 3 - 10":     "Take 3x minus 1. x equals 3 minus 10",
		"No. 3 doors are open.":       "No, 3 doors are open.",
		"No. 3 is No. 1 in town.":     "number 3 is number 1 in town.",
		"Tea w/o sugar, w/ milk":      "Tea without sugar, with milk",
	})
}

func TestKeysAreNamed(t *testing.T) {
	check(t, "en-us", map[string]string{
		"Press * then # to go on.":        "Press star then hash to go on.",
		"Dial *67, then 1234#.":           "Dial star 67, then 1234 hash.",
		"Press **#** or `*`.":             "Press hash or star.",
		"Press *Start*, *1* or *2 of 3*.": "Press Start, 1 or 2 of 3.",
		"Type 2 * 3 in room #5.":          "Type 2 times 3 in room number 5.",
		"The password is **a*b_c#1**.":    "The password is a star b underscore c hash 1.",
		"Mail bob_lee@example.com.":       "Mail bob underscore lee@example.com.",
		"What is my routing #?":           "What is my routing number?",
	})
}

func TestPictureInPlaceOfAWordIsSaid(t *testing.T) {
	check(t, "en-us", map[string]string{
		"No 🐕 allowed. Contains 🥜":    "No 🐕 allowed. Contains 🥜",
		"I need 2 🍎. Call 🚑 now!":     "I need 2 🍎. Call 🚑 now!",
		"🔥 in the kitchen!":           "🔥 in the kitchen!",
		"Allergy: 🥜🥛":                 "Allergy: 🥜, 🥛",
		"Mood: 😢":                     "Mood: 😢",
		"Step 1 🚀 Launch. Let's go 🚀": "Step 1 Launch. Let's go",
	})
}

func TestPlainWordsBetweenFencesAreSaid(t *testing.T) {
	check(t, "en-us", map[string]string{
		"The code is:\n```\n4821\n```":           "The code is: 4821",
		"```text\nThe stove is on.\n```\nLeave.": "The stove is on. Leave.",
		"Run:\n```\nrm -rf build\n```\nDone.":    "Run: Done.",
		"Run:\n```\nprint(1)\n```\nDone.":        "Run: Done.",
	})
}

func TestAmountKeepsItsOwnUnit(t *testing.T) {
	check(t, "en-us", map[string]string{
		"1h 30m, 2m 30s, wait 5m, 3m users":   "1 hour 30 minutes, 2 minutes 30 seconds, wait 5 minutes, 3 million users",
		"Move the table 2 m. It draws 2A.":    "Move the table 2 metres. It draws 2 amps.",
		"40°N, 5 mg/kg/day, in cm³":           "40 degrees north, 5 milligrams per kilogram per day, in cubic centimetres",
		`3 in by 4 in, a 6" nail`:             "3 inches by 4 inches, a 6 inch nail",
		"Give $5 to 10 people $500 to 2k.":    "Give 5 dollars to 10 people 500 dollars to 2k.",
		"€3,50 or €1.234,56 or $3T":           "3 euros 50 cents or 1,234 euros 56 cents or 3 trillion dollars",
		"It is 10 000 km, at a 1:10 scale.":   "It is 10,000 kilometres, at a 1 to 10 scale.",
		"The code is 4-6 digits, in 2004-05.": "The code is 4 to 6 digits, in 2004 to 05.",
		"Take 2 x 500 mg.":                    "Take 2 times 500 milligrams.",
		"In 2020 1/2 of us won 3/5 games.":    "In 2020 half of us won 3 out of 5 games.",
		"From 3/6 - 3/19, on 1/2 power":       "From 3 slash 6 to 3 slash 19, on one half power",
		"Give John IV fluids.":                "Give John I V fluids.",
	})
}
