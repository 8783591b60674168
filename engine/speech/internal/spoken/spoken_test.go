package spoken

import (
	"math/rand/v2"
	"regexp"
	"strings"
	"testing"

	"github.com/sapwood/sapwood/internal/sentence"
)

func everySymbol(rune) bool { return true }

func say(cleaner *Cleaner, text string) string {
	var lines []Line
	for _, next := range sentence.Split(text) {
		lines = append(lines, cleaner.Add(Line{Text: next})...)
	}
	var words []string
	for _, line := range append(lines, cleaner.Flush()...) {
		words = append(words, strings.Fields(line.Text)...)
	}
	return strings.Join(words, " ")
}

func check(t *testing.T, language string, cases map[string]string) {
	t.Helper()
	for text, want := range cases {
		if got := say(NewCleaner(language, everySymbol), text); got != want {
			t.Errorf("%q:\ngot  %q\nwant %q", text, got, want)
		}
	}
}

func TestMarkupGivesItsWords(t *testing.T) {
	check(t, "en-us", map[string]string{
		"\ufeff## A _big_ `max_len` ~~deal~~!":       "A big max len, crossed out: deal!",
		"> - [x] done\r\n* [ ] next":                 "check mark, done unchecked, next",
		"**2.** Bake it.":                            "2, Bake it.",
		"See [the docs](https://a.example/x_(y)).":   "See the docs.",
		"Choose [A](recommended).":                   "Choose [A](recommended).",
		"Go to https://www.example.com/a?b=c#d. Ok.": "Go to example.com. Ok.",
		"At http://localhost:8080, or not":           "At localhost, or not",
		"见https://example.com/a请不要进入":                "见example.com请不要进入",
		"| a | b |\n|---|:-:|\n| 1 | 2 |\n***":       "a, b 1, 2",
		"<b>Tom</b> &amp; Jo<br/> this&nothing":      "Tom & Jo this&nothing",
		"Press <Enter> or <A>, type <your name>.":    "Press Enter or A, type your name.",
		"Wait—no :)":                                 "Wait, no",
		`$\frac{1}{2} \times 4 \le x^{2}$`:           "one half times 4 at most x squared",
		"...":                                        "",
	})
}

func TestOnlyAClosedBlockOfCodeIsLeftOut(t *testing.T) {
	check(t, "en-us", map[string]string{
		"Run:\n```go\nx := 1. Y\n~~~\n```\nDone.":        "Run: Done.",
		"Like so: ```sh\nls\n``` Then go.":               "Like so: Then go.",
		"Type ``` to start. The stove is on.":            "Type to start. The stove is on.",
		"Type ``` to start. Stove on. Type ``` to end.":  "Type to start. Stove on. Type to end.",
		"Run ```ls``` now.":                              "Run ls now.",
		"Here:\n```\nThe stove is on.":                   "Here: The stove is on.",
		"~~~\nThe stove is on.":                          "The stove is on.",
		"```\nThe stove is on.\n```go\nx()\n```\nLeave.": "The stove is on. Leave.",
	})
}

func TestOnlyAClosedBlockOfReasoningIsLeftOut(t *testing.T) {
	check(t, "en-us", map[string]string{
		"<think>They want a door.</think> The door is open.": "The door is open.",
		"<think>\nOne. Two.\n</think>\n\nOpen.":              "Open.",
		"Well <thinking> a ```\n b </thinking> yes.":         "Well yes.",
		"[THINK]No.[/THINK]Yes.":                             "Yes.",
		"<think> The stove is on. Leave.":                    "The stove is on. Leave.",
		"The stove is on.</think> Leave.":                    "The stove is on. Leave.",
		"<think>Stove on. <think>Hmm.</think> Leave.":        "Stove on. Leave.",
		"Use the <think> tag, then stop, then `</think>`.":   "Use the think tag, then stop, then.",
	})
	for length := range 110 { // so that a cut for length falls at each place in the tag
		text := "<think>" + strings.Repeat("語", 90) + strings.Repeat("a", length) + "</think>好"
		check(t, "cmn", map[string]string{text: "好"})
	}
}

func TestSentencesWaitOnlyInsideWhatMayBeABlock(t *testing.T) {
	cleaner := NewCleaner("en", everySymbol)
	if got := cleaner.Add(Line{"Type ``` to start.", 18}); len(got) != 1 || got[0].End != 18 {
		t.Errorf("a fence in a sentence gave %v", got)
	}
	if got := append(cleaner.Add(Line{"<think>", 26}), cleaner.Add(Line{"Stop.", 32})...); len(got) != 0 {
		t.Errorf("an open block gave %v", got)
	}
	if got := cleaner.Flush(); got[len(got)-1] != (Line{"Stop.", 32}) {
		t.Errorf("the end gave %v", got)
	}
}

func TestPicturesAreSaidOnlyIfTheyMeanSomething(t *testing.T) {
	check(t, "en-us", map[string]string{
		"**Ready** 😀": "Ready",
		"👩🏽‍🚀 Hi ❤️, 🇫🇷 you 1️⃣ 🎉!": "Hi, you 1!",
		"Great job! 👍":                 "Great job!",
		"⭐ Here are some tips: 💡":      "Here are some tips:",
		"Joke: 😄":                      "Joke:",
		"❌ Safe to enter.":             "cross mark, Safe to enter.",
		"✓ Locked, safe ✗.":            "check mark, Locked, safe, cross mark.",
		"⚠️⚠️ Hot 🎉🚫":                  "⚠, Hot, 🚫",
		"👍":                            "👍",
		"Battery 👍 motor 👎":            "Battery, 👍, motor, 👎",
		"Weather: 🌧":                   "Weather: 🌧",
		"The 🔥 is out. I ❤️ it.":       "The 🔥 is out. I heart it.",
		"Rating: ⭐⭐⭐ or ★★☆☆☆":         "Rating: 3 stars or 2 out of 5 stars",
		"Turn → at A -> B. 20 → 30":    "Turn, ➡, at A, B. 20 to 30",
		"Enjoy your 🍕 pizza, plan A 🚀": "Enjoy your pizza, plan A",
	})
}

func TestSignsAreSaid(t *testing.T) {
	check(t, "en-us", map[string]string{
		"Distance is <5 metres.":     "Distance is less than 5 metres.",
		"x<y and z>3":                "x less than y and z greater than 3",
		"> 5 is bad.\n> Quoted.":     "greater than 5 is bad. Quoted.",
		"a <= b, c ≥ 5, 1 != 2":      "a at most b, c at least 5, 1 is not equal to 2",
		"±2, ~5, ~$5, x <-5":         "plus or minus 2, about 5, about 5 dollars, x less than minus 5",
		"2 * 3 * 4 = 24, 2*3*4":      "2 times 3 times 4 equals 24, 2 times 3 times 4",
		"2**3, 2^10, x², 10⁻³":       "2 cubed, 2 to the power of 10, x squared, 10 to the power of minus 3",
		"1e-5, 6 ÷ 2, 10 / 2":        "1 times 10 to the power of minus 5, 6 divided by 2, 10 divided by 2",
		"-5 or .5, well-known":       "minus 5 or 0.5, well-known",
		"1920x1080, 3x faster, 0x1F": "1920 by 1080, 3 times faster, 0x1F",
		"2 x 3 = 6, 2x + 1":          "2 times 3 equals 6, 2x plus 1",
		"16:9, No. 5, #1 in C#":      "16 to 9, number 5, number 1 in C sharp",
	})
}

func TestDashesAreRangesSumsPausesOrCodes(t *testing.T) {
	check(t, "en-us", map[string]string{
		"Wait 5 - 10 minutes.":          "Wait 5 to 10 minutes.",
		"5-10, 5–10, 1,000-2,000":       "5 to 10, 5 to 10, 1,000 to 2,000",
		"5 km - 10 km, 5%-10%, -9 - -5": "5 kilometres to 10 kilometres, 5% to 10%, minus 9 to minus 5",
		"1990-95, 500-1000, won 3-1":    "1990 to 95, 500 to 1000, won 3 to 1",
		"$5-$10, $5-10 million":         "5 dollars to 10 dollars, 5 million dollars to 10 million dollars",
		"9am-5pm, 9:00-11:30":           "9 AM to 5 PM, 9 o'clock to 11 30",
		"Mon-Fri, Mar 3 - Apr 5":        "Monday to Friday, March 3 to April 5",
		"What is 5 - 10? 10-5=5.":       "What is 5 minus 10? 10 minus 5 equals 5.",
		"So 10 - 5.":                    "So 10 minus 5.",
		"Step 1 - 2 eggs.":              "Step 1, 2 eggs.",
		"555-1234, 1-800-555, A5-10":    "555-1234, 1-800-555, A5-10",
	})
}

func TestAmountsAndTimesAreReadAsPeopleSayThem(t *testing.T) {
	check(t, "en-us", map[string]string{
		"$5.20":                     "5 dollars 20 cents",
		"It is **$1**, or £0.01.":   "It is 1 dollar, or 1 penny.",
		"€1,200.5 and $.99 and $0":  "1,200 euros 50 cents and 99 cents and 0 dollars",
		"$2.5 million, $3k, $0.125": "2.5 million dollars, 3 thousand dollars, 0.125 dollars",
		"-$5 monthly, in $":         "minus 5 dollars monthly, in $",
		"7:00":                      "7 o'clock",
		"07:05, 12:30 or 19:00.":    "7 oh 5, 12 30 or 19 hundred.",
		"7:00 pm or 9am.":           "7 PM or 9 AM.",
		"At 6:15 a.m. sharp":        "At 6 15 AM sharp",
		"1:02:03, 3 amps":           "1:02:03, 3 amps",
	})
}

func TestUnitsAreNamed(t *testing.T) {
	check(t, "en-us", map[string]string{
		"Keep under 5 km/h for 200 m.":     "Keep under 5 kilometres per hour for 200 metres.",
		"The charger drew 3 kWh at 230 V.": "The charger drew 3 kilowatt hours at 230 volts.",
		"1 km, 9.8 m/s², 5 m², 100 sq ft":  "1 kilometre, 9.8 metres per second squared, 5 square metres, 100 square feet",
		"12V, 2 A, 500mAh, 5㎏, 20℃":        "12 volts, 2 amps, 500 milliamp hours, 5 kilograms, 20 degrees Celsius",
		"$5/kg, 3 times/day, in km/h":      "5 dollars per kilogram, 3 times per day, in kilometres per hour",
		`a 5 kg bag, 5'10", 5 ft. tall`:    "a 5 kilogram bag, 5 feet 10 inches, 5 feet tall",
		"Wait 30s in the 90s":              "Wait 30 seconds in the 90s",
		"5 in seat 12A, 3 T-shirts, 2 TV":  "5 in seat 12A, 3 T-shirts, 2 TV",
	})
}

func TestDatesAreReadAndNeverGuessed(t *testing.T) {
	check(t, "en-us", map[string]string{
		"The meeting is on 2027-03-04.": "The meeting is on March 4th, 2027.",
		"2027-03-22T10:30Z":             "March 22nd, 2027 at 10 30 UTC",
		"25/12/2027 or 12/11/2027":      "December 25th, 2027 or 12, 11, 2027",
		"12/31/2027, 04.03.2027":        "December 31st, 2027, March 4th, 2027",
		"2027-03, Jan. 5":               "March 2027, January 5",
		"1.2.3, 10.0.0.1, 2027-02-30":   "1.2.3, 10.0.0.1, 2027-02-30",
	})
}

func TestFractionsAreRead(t *testing.T) {
	check(t, "en-us", map[string]string{
		"Add 1/2 cup of milk.":          "Add half a cup of milk.",
		"3/4 cup, 1½ tsp, ½ hour":       "3 quarters of a cup, 1 and a half teaspoons, half an hour",
		"1/2 of it, 2/3, a 1/2 in. nut": "half of it, 2 thirds, a half in. nut",
		"24/7, 120/80, and/or":          "24 7, 120 over 80, and/or",
		"4/5 stars, step 1/2, 17/20":    "4 out of 5 stars, step 1 of 2, 17 out of 20",
		"due 3/4":                       "due 3 slash 4",
	})
}

func TestRomanNumeralsAreToldFromLetters(t *testing.T) {
	const letters = "Malcolm X, vitamin C, size XL, the part I like, Henry I think, mark X on it"
	check(t, "en-us", map[string]string{
		"It happened in World War II.":       "It happened in World War 2.",
		"World War I, Chapter IV, Rocky III": "World War 1, Chapter 4, Rocky 3",
		"Henry VIII, Elizabeth I of England": "Henry the 8th, Elizabeth the 1st of England",
		"(ii) MCMXCIV, an IV drip":           "(2) 1994, an I V drip",
		letters:                              letters,
	})
}

func TestOtherLanguagesGetTheirOwnWords(t *testing.T) {
	check(t, "de", map[string]string{
		"Um 7:00 kostet es **€5**, am 2027-03-04": "Um 7:00 kostet es €5, am 2027-03-04",
		"✗ Abstand <5 m, 1,5 - 2,5 kg":            "❌, Abstand kleiner als 5 m, 1,5 bis 2,5 kg",
		"-5 °C, 1/2 Tasse, 3 * 4":                 "minus 5 Grad C, 1 durch 2 Tasse, 3 mal 4",
	})
	check(t, "cmn", map[string]string{"等5~10分钟，温度＜5": "等5 到 10分钟，温度 小于 5"})
	check(t, "sw", map[string]string{"mita <5": "mita less than 5"})
}

func TestSymbolThatTheVoiceLacksGetsItsName(t *testing.T) {
	got := say(NewCleaner("uk", func(rune) bool { return false }), "❌ 5 € ⛔ ∞")
	if want := "cross mark, 5 euro sign, no entry, infinity"; strings.ReplaceAll(got, " ,", ",") != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

// Two words and a number stand between any marks, as long as those close no block.
func TestStrayMarksLoseNoWordOrNumber(t *testing.T) {
	marks := strings.Fields("< > * ** _ ` ~ ~~ [ ] ( ) $ # | - – / ^ & \\ <think> <b <!-- ❌ 😀 → . , : \" ' = +")
	marks = append(marks, "", "\n", "\n```go\n")
	words, found := []string{"stove", "377", "never"}, regexp.MustCompile(`stove|377|never`)
	random := rand.New(rand.NewPCG(1, 2))
	for range 1000 {
		var text, want string
		for range 6 {
			word := words[random.IntN(len(words))]
			text += marks[random.IntN(len(marks))] + strings.Repeat(" ", random.IntN(2)) + word + " "
			want += word
		}
		for _, language := range []string{"en", "de"} {
			if said := say(NewCleaner(language, everySymbol), text); strings.Join(found.FindAllString(said, -1), "") != want {
				t.Fatalf("%q gave %q", text, said)
			}
		}
	}
}

func FuzzClean(f *testing.F) {
	f.Add("**$5.20** at 7:00 [a](b) ```\xff")
	f.Add("<think>❌ 5 - 10 km/h</think> 1½ II 2027-03-04 x² ★☆")
	f.Fuzz(func(t *testing.T, text string) {
		if said := say(NewCleaner("en", everySymbol), text); strings.ContainsAny(said, "*`#\n") {
			t.Errorf("%q gave %q", text, said)
		}
	})
}
