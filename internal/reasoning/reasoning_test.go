package reasoning

import (
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/sapwood/sapwood/internal/testkit/frugal"
)

func split(open Tags, pieces ...string) (reasoning, answer string) {
	var reasoned, answered strings.Builder
	keep := func(reasoning, answer string) {
		reasoned.WriteString(reasoning)
		answered.WriteString(answer)
	}
	s := NewSplitter(open)
	for _, piece := range pieces {
		keep(s.Write(piece))
	}
	keep(s.Flush())
	return reasoned.String(), answered.String()
}

func TestAReplySplitsTheSameHoweverItIsCut(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for _, c := range []struct{ prompt, reply, reasoning, answer string }{
		{"", "<think>\nIs 1 < 2?\n\nYes.\n</think>\n\nIt is. ", "Is 1 < 2?\n\nYes.", "It is. "},
		{"", "\n <think>a</think>b", "a", "b"},
		{"", "<think>\n\n</think>\n\nHi", "", "Hi"},
		{"", "<think>a</think>\n<think>b</think>c", "ab", "c"},
		{"", "<think>a</thought></thin</think>b", "a</thought></thin", "b"},
		{"", "<think>cut sho", "cut sho", ""},
		{"", "<think>a\n</thi", "a\n</thi", ""},
		{"", "[THINK]é[/THINK][1]", "é", "[1]"},
		{"", "<seed:think>a</seed:think>b", "a", "b"},
		{"", "<|channel>thought\na<channel|>b", "a", "b"},
		{"", "</think>\n\nHi", "", "Hi"},
		{"<think>\n", "Hmm.\n</think>\n\nHi", "Hmm.", "Hi"},
		{"<think>\n", "<think>\nHmm.</think>Hi", "Hmm.", "Hi"},
		{"<think>", "</think>Hi", "", "Hi"},
		{"<think>\n", "Never closed", "Never closed", ""},
		{"[|assistant|]<thought>\n", "a\n</thought>\n\nb", "a", "b"},
		{"Here are my reasoning steps:\n", "a\n[BEGIN FINAL RESPONSE]\nb", "a", "b"},
		{"<think>\n\n</think>\n\n", "Hi", "", "Hi"},

		{"", " \n Hi\n", "", " \n Hi\n"},
		{"", "<table>", "", "<table>"},
		{"", "<thi", "", "<thi"},
		{"", "Write <think> and then </think>.", "", "Write <think> and then </think>."},
		{"", "Here are my reasoning steps: none", "", "Here are my reasoning steps: none"},
	} {
		open, _ := LeftOpen(c.prompt)
		for longest := range 100 {
			var pieces []string
			for rest := c.reply; rest != ""; {
				size := min(len(rest), 1+random.IntN(1+longest/3))
				pieces = append(pieces, rest[:size])
				rest = rest[size:]
			}
			if reasoning, answer := split(open, pieces...); reasoning != c.reasoning || answer != c.answer {
				t.Fatalf("%q after %q: got %q and %q, want %q and %q", pieces, c.prompt, reasoning, answer, c.reasoning, c.answer)
			}
		}
	}
}

func TestAnOrdinaryAnswerIsNotHeldBack(t *testing.T) {
	for _, piece := range []string{"H", " Hello", "<b", "[1"} {
		if _, answer := NewSplitter(Tags{}).Write(piece); answer != piece {
			t.Errorf("%q gave %q", piece, answer)
		}
	}
}

func TestEndlessWhiteSpaceCostsLittle(t *testing.T) {
	frugal.Within(t, 100)
	spaces := strings.Split(strings.Repeat(" ", 50_000), "")
	for _, start := range []string{"", "<think>", "<think>a", "<think>a</think>"} {
		split(Tags{}, append([]string{start}, spaces...)...)
	}
}
