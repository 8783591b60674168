//go:build full

package dialog

import (
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/sapwood/sapwood"
)

// The facts are model-written. Each has its sentence, a question, and a word of the answer.
var facts = [][3]string{
	{"My name is Ingrid.", "What is my name?", "Ingrid"},
	{"I live in Bergen.", "Which city is my home?", "Bergen"},
	{"My dog is called Pixel.", "What is my pet's name?", "Pixel"},
	{"I'm allergic to walnuts.", "Which food must I avoid?", "walnut"},
	{"I work as a piano tuner.", "What is my job?", "piano"},
	{"My sister Astrid lives in Lisbon.", "Where does my sister live?", "Lisbon"},
	{"I drive a green Volvo.", "What make is my car?", "Volvo"},
	{"My birthday is on the ninth of March.", "In which month was I born?", "March"},
	{"My locker has the number 417.", "Which locker is mine?", "417"},
	{"On Sundays I play badminton.", "Which sport do I do at the weekend?", "badminton"},
}

// The turns between are CLINC150's questions, with a fixed answer, and then two with real answers.
// Only those two stay in the memory, and there is no summary, so a fact can come from recall alone.
func TestFullTenFactsOfTheFirstTurnAreRecalled(t *testing.T) {
	model := defaultModel(t)
	history := open(t, HistoryOptions{Window: 2, Embedder: model})
	var first string
	for _, fact := range facts {
		first += fact[0] + " "
	}
	lines := []string{first}
	train := textsOf(t, "train")
	for _, intent := range slices.Sorted(maps.Keys(train)) {
		lines = append(lines, spread(train[intent], 4, 0.5)...)
	}
	for _, line := range append(lines[:1], spread(lines[1:], *lastTurn-4, 0)...) {
		must(t, history.Add(t.Context(), fromUser(line), sapwood.Message{Role: sapwood.Assistant, Content: "I see."}))
	}

	for _, turn := range [][2]string{{"What is the capital of France?", "It is Paris."}, {"How many legs has a spider?", "A spider has eight legs."}} {
		must(t, history.Add(t.Context(), fromUser(turn[0]), sapwood.Message{Role: sapwood.Assistant, Content: turn[1]}))
	}

	found, recalled := 0, 0
	options := &Options{Generator: model, History: history}
	reply := Reply("", &ReplyOptions{Adjust: func(request *sapwood.GenerateRequest) { request.MaxTokens = 32 }})
	for _, fact := range facts {
		passages := history.Recall(t.Context(), append(history.Load(), fromUser(fact[1])))
		if slices.Contains(passages, fromUser(fact[0])) {
			found++
		}
		play(t, options, always(reply), "> "+fact[1]+" / *")
		said := history.Load()
		answer := said[len(said)-1].Content
		if strings.Contains(strings.ToLower(answer), strings.ToLower(fact[2])) {
			recalled++
		}
		t.Logf("%s %v %q", fact[1], passages, answer)
	}
	t.Logf("the encoder found %d facts of %d, and the answers have %d", found, len(facts), recalled)
	if recalled < 9 {
		t.Error("want 9 in the answers")
	}
}
