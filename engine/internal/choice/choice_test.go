package choice

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
)

// A toy is a model of a few tokens, which tokenises a text by the longest first.
type toy struct {
	pieces []string
	next   func(before string, piece string) float64 // before has a | after each token
}

func (m toy) spell(text string) (tokens []int, _ error) {
	for text != "" {
		best := -1
		for id, piece := range m.pieces {
			if strings.HasPrefix(text, piece) && (best < 0 || len(piece) > len(m.pieces[best])) {
				best = id
			}
		}
		tokens = append(tokens, best)
		text = text[len(m.pieces[best]):]
	}
	return tokens, nil
}

func (m toy) choose(t *testing.T, texts []string) []float64 {
	var completions [][]int
	for _, text := range texts {
		tokens, _ := m.spell(text)
		completions = append(completions, tokens)
	}
	plan := NewPlan(completions)
	if err := plan.AddDetours(texts, m.spell); err != nil {
		t.Fatal(err)
	}
	logProbs := make([][]float64, len(plan.Paths))
	for i, path := range plan.Paths {
		before := ""
		for _, id := range path {
			logProbs[i] = append(logProbs[i], math.Log(m.next(before, m.pieces[id])))
			before += m.pieces[id] + "|"
		}
		logProbs[i] = logProbs[i][plan.Shared():]
		logProbs[i][0] += 7 // as a logit
	}
	return plan.Probabilities(logProbs)
}

func TestAShorterCompletionLeavesOutItsGoingOn(t *testing.T) {
	for _, c := range []struct {
		pieces, texts string
		next          map[string]float64
		want          string
	}{
		{"1;0", "1;10", map[string]float64{"1": 0.5, "1|0": 0.9}, "[0.100 0.900]"},
		{"1;0", "1;10", map[string]float64{"1": 0.5, "1|0": 1}, "[0.000 1.000]"},
		{"1;0", "100;1;10", map[string]float64{"1": 0.5, "1|0": 0.8, "1|0|0": 0.25}, "[0.200 0.200 0.600]"},
		{"1;0;2", "1;10;12;2", map[string]float64{"1": 0.6, "2": 0.4, "1|0": 0.5, "1|2": 0.25}, "[0.150 0.300 0.150 0.400]"},
		{"1;0", "10;1;10;1", map[string]float64{"1": 0.5, "1|0": 0.6}, "[0.300 0.200 0.300 0.200]"},
		{"1;0;10", "1;10", map[string]float64{"1": 0.25, "10": 0.75}, "[0.250 0.750]"},
		{"1;0;10", "1;10", map[string]float64{"1": 0.8, "10": 0.2, "1|0": 0.5}, "[0.400 0.600]"},
		{"1;0;10", "10;1;10", map[string]float64{"1": 0.8, "10": 0.2, "1|0": 0.5}, "[0.375 0.250 0.375]"},
		{"go;ne;gone; home", "go;gone;go home", map[string]float64{"go": 0.8, "gone": 0.2, "go|ne": 0.125, "go| home": 0.5}, "[0.300 0.300 0.400]"},
		{"1;0;00;10;100", "1;10;100", map[string]float64{"1": 0.4, "10": 0.4, "100": 0.2, "1|0": 0.25, "1|00": 0.25, "10|0": 0.5}, "[0.200 0.300 0.500]"},
	} {
		m := toy{strings.Split(c.pieces, ";"), func(before, piece string) float64 { return c.next[before+piece] }}
		if got := fmt.Sprintf("%.3f", m.choose(t, strings.Split(c.texts, ";"))); got != c.want {
			t.Errorf("%s with %v: got %s, want %s", c.texts, c.next, got, c.want)
		}
	}
}

// The reference writes out every reply, and gives it to the longest completion that begins it.
func TestAChoiceIsHowOftenEachIsTheLongestToBeginTheReply(t *testing.T) {
	const length = 5
	random := rand.New(rand.NewPCG(1, 2))
	for range 200 {
		chanceOfA := map[string]float64{}
		m := toy{[]string{"a", "b"}, func(before, piece string) float64 {
			if chanceOfA[before] == 0 {
				chanceOfA[before] = random.Float64()
			}
			if piece == "a" {
				return chanceOfA[before]
			}
			return 1 - chanceOfA[before]
		}}
		reply := func(bits int) string {
			return strings.NewReplacer("0", "a", "1", "b").Replace(fmt.Sprintf("%0*b", length, bits))
		}
		var texts []string
		for range 1 + random.IntN(8) {
			texts = append(texts, reply(random.IntN(1 << length))[:1+random.IntN(length)])
		}

		want := make([]float64, len(texts))
		for bits := range 1 << length {
			probability, before, longest := 1.0, "", ""
			for i, letter := range strings.Split(reply(bits), "") {
				probability *= m.next(before, letter)
				before += letter + "|"
				if start := reply(bits)[:i+1]; slices.Contains(texts, start) {
					longest = start
				}
			}
			for i, text := range texts {
				if text == longest {
					want[i] += probability
				}
			}
		}
		for i, got := range m.choose(t, texts) {
			if !(math.Abs(got-want[i]/sum(want)) < 1e-9) {
				t.Fatalf("%q of %q has %v, want %v", texts[i], texts, got, want[i]/sum(want))
			}
		}
	}
}
