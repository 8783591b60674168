package numerals

import (
	"math/rand/v2"
	"strconv"
	"strings"
	"testing"
)

// describe writes a text's numerals, with ? for one that is doubtful.
func describe(text string) string {
	var all []string
	for _, n := range Find(text) {
		if n.Doubtful {
			all = append(all, "?")
		} else {
			all = append(all, strconv.FormatFloat(n.Value, 'f', -1, 64))
		}
	}
	return strings.Join(all, " ")
}

func check(t *testing.T, cases map[string]string) {
	t.Helper()
	for text, want := range cases {
		if got := describe(text); got != want {
			t.Errorf("%q gave %q, want %q", text, got, want)
		}
	}
}

func TestNumbersAsPeopleSayThem(t *testing.T) {
	check(t, map[string]string{
		"I'm fifteen.": "15", "Twenty-two": "22", "twentytwo": "22", "ninty one": "91", "a hundred and five": "105", //nolint:misspell // as typed
		"hundred and five": "105", "two dozen eggs": "24", "three thousand two hundred and forty one": "3241",
		"one thousand, two hundred": "1200", "two hundred thousand and six": "200006", "twenty five hundred": "2500",
		"two thousand five": "2005", "a hundred and": "100", "five grand": "5000", "minus four": "-4", "ten below zero": "-10",
		"one and two": "1 2", "twenty, two": "20 2", "minus zero": "0", "oh five": "5", "five o'clock": "5", "five o clock": "5",

		"two point five": "2.5", "point five": "0.5", "nought point oh five": "0.05", "two point twenty five": "2.25",
		"2 point 5": "2.5", "one point one million": "1100000", "good point": "",

		"two and a half hours": "2.5", "1 and a half million": "1500000", "half a dozen": "6", "half a cup": "0.5",
		"a dozen and a half": "18", "three quarters": "0.75", "two and three quarters": "2.75", "a quarter of a million": "250000",

		"twenty first": "21", "the third floor": "3", "twenty second floor": "22", "a hundred and first": "101", "the hundredth": "",

		"room three oh five": "305", "room one twenty two": "122", "one twenty two": "122", "nineteen eighty four": "1984",
		"twenty twenty five": "2025", "nineteen oh five": "1905", "room two fifteen": "215", "gate one two": "12",
		"four double five": "455", "one two three four": "1234", "room twelve thirty": "1230",
	})
}

func TestNumbersAsPeopleTypeThem(t *testing.T) {
	check(t, map[string]string{
		"22": "22", "the 22nd": "22", "1,200.5 or 3,5": "1200.5 3.5", "1.500,50": "1500.5", "1.000.000": "1000000", "10 000": "10000",
		"1 234 567,5": "1234567.5", "10\u202f000": "10000", "1'000": "1000", "1,00,000": "100000", "0,125": "0.125", "3.141": "3.141",
		"5k": "5000", "1.1K": "1100", "2 million": "2000000", "3bn": "3000000000", "1e3": "1000", "5kg": "5", "7:00": "7",
		"1/2": "0.5", "1 1/2": "1.5", "1-1/2": "1.5", "½": "0.5", "2½": "2.5", "2 ¾": "2.75", ".5": "0.5", "well...5": "5", "no.5": "5",
		"-7": "-7", "it is −7": "-7", "-$5": "-5", "-.5": "-0.5", "10-12": "10 12", "10 - 12": "10 12", "room-12": "12",
		"3 0 5": "305", "2 3": "2 3", "007": "7",
	})
}

func TestWhatHasTwoReadingsIsDoubtful(t *testing.T) {
	for _, text := range []string{
		"1.500", "10.000", "1,2,3", "1.2.3", "7:30", "3/4/2027", "8/10", "24/7", "2 500 ml bottles", "A-12", "2x3", "12345678901234567890",
		"seven thirty", "at nine oh five", "two three", "fifteen fifty", "two twelve inch pizzas", "nine ninety nine", "a thirty second timer",
		"a few hundred", "an hour and a half", "twnety five", "two hundrd", "two million five",
	} {
		if got := describe(text); got != "?" {
			t.Errorf("%q gave %q, want a doubt", text, got)
		}
	}
	check(t, map[string]string{"half past seven": "? ?", "a quarter to five": "? 5"})
}

func TestWhatIsNoNumber(t *testing.T) {
	check(t, map[string]string{
		"no one": "", "one moment": "", "the blue one": "", "a really big one": "", "one more thing": "", "someone often": "",
		"R2D2": "", "nan inf": "", "a grand day": "", "minus": "",
		"just one": "1", "the answer is one": "1", "make that one": "1", "the number one": "1", "one day": "1", "one of them": "1",
	})
}

// inWords spells a number out, with "and" where the British put it or without.
func inWords(n int, and string) string {
	for _, scale := range []string{"million", "thousand", "hundred"} {
		size := int(scales[scale])
		switch {
		case n < size:
		case n%size == 0:
			return inWords(n/size, and) + " " + scale
		case n%size < 100:
			return inWords(n/size, and) + " " + scale + and + inWords(n%size, and)
		default:
			return inWords(n/size, and) + " " + scale + " " + inWords(n%size, and)
		}
	}
	if n < 20 {
		return units[n]
	}
	return strings.TrimSuffix(tens[n/10-2]+"-"+units[n%10], "-zero")
}

func TestEveryNumberInWordsIsReadBack(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for i := range 3000 {
		n := i
		if i > 1200 {
			n = random.IntN(1e9)
		}
		want := strconv.Itoa(n)
		check(t, map[string]string{"it is " + inWords(n, " ") + ", thanks": want, inWords(n, " and "): want})
	}
}
