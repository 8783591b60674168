//go:build full

package dialog

import (
	"cmp"
	"encoding/json"
	"flag"
	"fmt"
	"maps"
	"math"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/sapwood/sapwood"
	"github.com/sapwood/sapwood/engine"
	"github.com/sapwood/sapwood/labelled"
)

var (
	rowsEach   = flag.Int("rows", 20, "the rows to classify of each intent")
	split      = flag.String("split", "val", "the rows to classify: val, or for tuning, the rest of train")
	parseEvery = flag.Int("parse", 1, "generate and parse for one row in so many")
	lastTurn   = flag.Int("turns", 500, "the turns of the long conversation")
)

func defaultModel(t *testing.T) *engine.Model {
	model, err := engine.Open(t.Context(), cmp.Or(os.Getenv("SAPWOOD_MODEL"), "HuggingFaceTB/SmolLM2-1.7B-Instruct"), &engine.Options{Encoder: engine.DefaultEncoder})
	must(t, err)
	t.Cleanup(func() { must(t, model.Close()) })
	return model
}

// clinc returns a file of CLINC150 (Larson et al. 2019).
func clinc(t *testing.T, name string) string {
	if os.Getenv("SAPWOOD_TESTDATA") == "" && os.Getenv("CI") == "" {
		t.Skip("SAPWOOD_TESTDATA does not name the folder that holds clinc/")
	}
	return filepath.Join(os.Getenv("SAPWOOD_TESTDATA"), "clinc", name)
}

func textsOf(t *testing.T, split string) map[string][]string {
	set, err := labelled.ReadCSV(clinc(t, split+".csv"), nil)
	must(t, err)
	texts := map[string][]string{}
	for _, example := range set.Examples {
		texts[set.Labels[example.Label]] = append(texts[set.Labels[example.Label]], example.Text)
	}
	return texts
}

// spread takes texts at even steps, from some way into the first step.
func spread(texts []string, count int, offset float64) (taken []string) {
	for i := range min(count, len(texts)) {
		taken = append(taken, texts[int((float64(i)+offset)*float64(len(texts))/float64(min(count, len(texts))))])
	}
	return taken
}

// parse has a model write an intent's name after all the examples, and looks it up.
func parse(t *testing.T, model sapwood.Generator, intents []Intent, text string) string {
	var names []string
	var examples strings.Builder
	for _, intent := range intents {
		names = append(names, inWords(intent.Name))
	}
	for i := range 5 {
		for _, intent := range intents {
			fmt.Fprintf(&examples, "%q is: %s\n", intent.Examples[i], inWords(intent.Name))
		}
	}
	prompt := sapwood.Chat(sapwood.Message{Role: sapwood.User, Content: "Label each text as one of these: " + strings.Join(names, ", ") + "."})
	prompt.ReplyStart = fmt.Sprintf("%s%q is:", &examples, text)
	reply, err := model.Generate(t.Context(), sapwood.GenerateRequest{Prompt: prompt, Stop: []string{"\n"}, MaxTokens: 16})
	must(t, err)
	return strings.ReplaceAll(strings.TrimSpace(reply.Text), " ", "_")
}

// A rival is a way to generate and parse, and its record on the rows that it is given.
type rival struct {
	rows, scored, parsed float64
	ratios               []float64 // of its time to scoring's
}

func (r *rival) add(scored, parsed, ratio float64) {
	r.rows, r.scored, r.parsed, r.ratios = r.rows+1, r.scored+scored, r.parsed+parsed, append(r.ratios, ratio)
}

func (r *rival) String() string {
	return fmt.Sprintf("%.1f%% against %.1f%% on %v rows, in %.2f times the time", 100*r.parsed/r.rows, 100*r.scored/r.rows, r.rows, median(r.ratios))
}

func median(values []float64) float64 {
	if len(values) == 0 {
		return math.NaN()
	}
	return slices.Sorted(slices.Values(values))[len(values)/2]
}

// A tally counts rows, and how many of them each way got right.
type tally struct {
	rows, scored, strays, unhandled float64
	times                           []float64
	parsing                         rival
}

func (y *tally) add(t *testing.T, model *engine.Model, names []string, train, rows map[string][]string) {
	var intents []Intent
	for _, name := range names {
		intents = append(intents, Intent{name, spread(train[name], 5, 0)})
	}
	classifier, err := NewClassifier(model, intents, 0)
	must(t, err)
	deciding := func(text string) string {
		found, err := classifier.Classify(t.Context(), text)
		must(t, err)
		return found.Intent
	}
	parsing := func(text string) string { return parse(t, model, intents, text) }
	timed := func(classify func(string) string, text, want string) (right, seconds float64) {
		began := time.Now()
		if classify(text) == want {
			right = 1
		}
		return right, time.Since(began).Seconds()
	}
	deciding("warm the cache")
	for _, name := range names {
		for _, text := range spread(rows[name], *rowsEach, 0.53) {
			right, seconds := timed(deciding, text, name)
			y.rows++
			y.scored += right
			y.times = append(y.times, seconds)
			if int(y.rows)%*parseEvery == 0 {
				parsed, slower := timed(parsing, text, name)
				y.parsing.add(right, parsed, slower/seconds)
			}
		}
	}
	for _, text := range spread(rows["oos"], *rowsEach*len(names)/5, 0.9*y.rows/(y.rows+100)) {
		right, _ := timed(deciding, text, "")
		y.strays++
		y.unhandled += right
	}
	t.Logf("so far %.1f%% of %v rows, at %.0f ms; %.1f%% of %v out of scope\ngenerating and parsing: %v",
		100*y.scored/y.rows, y.rows, 1000*median(y.times), 100*y.unhandled/y.strays, y.strays, &y.parsing)
}

func TestFullIntents(t *testing.T) {
	data, err := os.ReadFile(clinc(t, "domains.json"))
	var domains map[string][]string
	must(t, cmp.Or(err, json.Unmarshal(data, &domains)))
	model, train, rows := defaultModel(t), textsOf(t, "train"), textsOf(t, *split)
	var each tally
	for _, domain := range slices.Sorted(maps.Keys(domains)) {
		t.Run(domain, func(t *testing.T) { each.add(t, model, domains[domain], train, rows) })
	}
	if each.scored < 0.85*each.rows || each.parsing.scored < each.parsing.parsed {
		t.Error("want 85% within a domain, and no less than by parsing")
	}
}

func TestFullFiveHundredTurnsStayFlat(t *testing.T) {
	model := defaultModel(t)
	filler := spread(textsOf(t, "val")["oos"], 100, 0)
	history := open(t, HistoryOptions{Summarizer: model})
	leastRecalled := map[int]int{3: 4, 9: 2, 30: 1, 100: 0, 250: 0, 500: 0} // by the turns that are measured
	line := "I'm Ingrid, I live in Bergen, my dog is called Pixel, and I'm allergic to walnuts."
	var firstHeap uint64
	for turn := 1; turn <= *lastTurn; turn++ {
		must(t, history.Add(t.Context(), sapwood.Message{Role: sapwood.User, Content: line}, sapwood.Message{Role: sapwood.Assistant, Content: "I see."}))
		must(t, history.Wait(t.Context()))
		line = filler[turn%len(filler)]
		least, isMeasured := leastRecalled[turn]
		if !isMeasured {
			continue
		}
		kept := history.Load()
		recalled, tokens := recall(t, model, kept)
		var memory runtime.MemStats
		runtime.GC()
		runtime.ReadMemStats(&memory)
		firstHeap = cmp.Or(firstHeap, memory.HeapAlloc)
		t.Logf("turn %d: %d facts, a prompt of %d tokens, a heap of %d KiB: %q", turn, recalled, tokens, memory.HeapAlloc>>10, kept[0].Content)
		if recalled < least {
			t.Errorf("it recalls fewer than %d facts", least)
		}
		if kept[0].Role != sapwood.System || len(kept) > 1+2*3 {
			t.Errorf("it keeps %d messages, and not a summary and at most three turns", len(kept))
		}
		if tokens > 350 || memory.HeapAlloc > firstHeap+1<<20 {
			t.Error("it has grown")
		}
	}
}

// recall returns how many facts of the first turn the model gives back, and its longest prompt.
func recall(t *testing.T, model sapwood.Generator, history []sapwood.Message) (recalled, tokens int) {
	facts := map[string]string{"What is my name?": "Ingrid", "Where do I live?": "Bergen", "What is my dog called?": "Pixel", "What am I allergic to?": "walnut"}
	for question, fact := range facts {
		reply, err := model.Generate(t.Context(), sapwood.GenerateRequest{Prompt: chatOf(defaultInstructions, history, question), MaxTokens: 24})
		must(t, err)
		if strings.Contains(reply.Text, fact) {
			recalled++
		}
		tokens = max(tokens, reply.Usage.PromptTokens)
	}
	return recalled, tokens
}
