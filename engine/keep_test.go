package engine

import (
	"bytes"
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"sync"
	"testing"

	"github.com/sapwood/sapwood"
	"github.com/sapwood/sapwood/internal/disk/kept"
	"github.com/sapwood/sapwood/internal/testkit/tinymodel"
	"github.com/sapwood/sapwood/models"
)

// fixedPrompt is 53 tokens: three pieces, and part of a fourth.
var fixedPrompt = strings.Repeat(rareLetters, 7) + "qzqz"

func keeping(prompt string) sapwood.ChooseRequest {
	request := yesOrNo(prompt)
	request.Keep = true
	return request
}

// A program is a tiny model with a cache of its own, which is started again and again.
type program struct {
	*testing.T
	model, keptDir string
}

func newProgram(t *testing.T) program {
	t.Setenv("SAPWOOD_CACHE", t.TempDir())
	dir, _ := kept.Dir()
	return program{t, tinymodel.Dir(t, "qwen3"), dir}
}

// start makes some choices, and returns the last one's probabilities and the tokens computed in all.
func (p program) start(options Options, requests ...sapwood.ChooseRequest) (probabilities []float64, computed int) {
	p.Helper()
	m := openModel(p, p.model, options)
	for _, request := range requests {
		probabilities = chooseBy(p, m, request).Probabilities
	}
	if err := m.Close(); err != nil {
		p.Fatal(err)
	}
	return probabilities, int(m.Stats().ComputedTokens)
}

// files returns what is kept, by path.
func (p program) files() map[string][]byte {
	files := map[string][]byte{}
	paths, _ := filepath.Glob(filepath.Join(p.keptDir, "*"))
	for _, path := range paths {
		files[path], _ = os.ReadFile(path)
	}
	return files
}

func (p program) wantStart(requests []sapwood.ChooseRequest, want []float64, wantComputed int) {
	p.Helper()
	got, computed := p.start(Options{}, requests...)
	if !reflect.DeepEqual(got, want) || computed != wantComputed {
		p.Errorf("got %v from %d tokens, want %v from %d", got, computed, want, wantComputed)
	}
}

func TestASecondStartComputesOnlyTheInput(t *testing.T) {
	p := newProgram(t)
	requests := []sapwood.ChooseRequest{keeping(fixedPrompt), yesOrNo(fixedPrompt[:50] + "kkkk")}
	want, _ := p.start(Options{}, requests[1])
	if len(p.files()) != 0 {
		t.Fatal("a call without Keep left files")
	}
	p.wantStart(requests, want, len(fixedPrompt)+4)
	p.wantStart(requests, want, 4)

	// A prompt that was never kept shares the whole pieces of one that was.
	other := keeping(fixedPrompt[:40] + "kk")
	want, _ = p.start(Options{}, yesOrNo(other.Prompt.Text))
	p.wantStart([]sapwood.ChooseRequest{other}, want, 42-32)
}

func TestKeptCallsOfEveryKindGiveTheSameBitsWithNoPass(t *testing.T) {
	t.Setenv("SAPWOOD_CACHE", t.TempDir())
	for seed, name := range tinymodel.Names() {
		dir := tinymodel.Dir(t, name)
		options := Options{Bits: []int{4, 8, 16}[seed%3]}
		var answers [3][16]any // without Keep, with it, and on the next start
		for start := range answers {
			random := rand.New(rand.NewPCG(uint64(seed), 0))
			m := openModel(t, dir, options)
			var group sync.WaitGroup
			for i := range answers[start] {
				request := sapwood.ScoreRequest{Completions: []string{" the red door", " the red wall", "ing"}[:2+i%2], EndOfTurn: i%3 == 0}
				request.Prompt = sapwood.Text(fixedPrompt[:random.IntN(50)] + strings.Repeat(" go", random.IntN(12)))
				request.Keep = start > 0
				group.Go(func() {
					scores, err := m.Score(t.Context(), request)
					chosen, other := m.Choose(t.Context(), sapwood.ChooseRequest(request))
					if err != nil || other != nil {
						t.Error(err, other)
					}
					answers[start][i] = []any{scores, chosen.Probabilities}
				})
			}
			group.Wait()
			_ = m.Close() // the test's cleanup reports an error
			if passes := m.Stats().Passes; !reflect.DeepEqual(answers[start], answers[0]) || start == 2 && passes > 0 {
				t.Errorf("%s, start %d: after %d passes got %v, want %v", name, start, passes, answers[start], answers[0])
			}
		}
	}
}

func TestWhatSharesAPageWithAKeptPromptStaysOffTheDisk(t *testing.T) {
	p := newProgram(t)
	p.start(Options{}, keeping(fixedPrompt))
	alone := p.files()
	if err := os.RemoveAll(p.keptDir); err != nil {
		t.Fatal(err)
	}
	p.start(Options{}, yesOrNo(fixedPrompt[:7]+"my secret"), yesOrNo(fixedPrompt+"my secret"), keeping(fixedPrompt))
	if len(alone) != 5 || !maps.EqualFunc(p.files(), alone, bytes.Equal) {
		t.Errorf("the %d files differ from the %d that the prompt leaves alone", len(p.files()), len(alone))
	}
}

func TestDamagedEntriesAreComputedAndKeptAgain(t *testing.T) {
	p := newProgram(t)
	requests := []sapwood.ChooseRequest{keeping(fixedPrompt)}
	want, _ := p.start(Options{}, requests...)
	sound := p.files()
	damages := []map[string][]byte{sound}
	for path, contents := range sound {
		damages = append(damages, map[string][]byte{path: contents})
	}
	for _, files := range damages {
		for path, contents := range files {
			contents = bytes.Clone(contents)
			contents[len(contents)/2] ^= 0x40
			if err := os.WriteFile(path, contents, 0o600); err != nil {
				t.Fatal(err)
			}
		}
		if got, computed := p.start(Options{}, requests...); !reflect.DeepEqual(got, want) || computed == 0 {
			t.Errorf("got %v from %d tokens, want %v", got, computed, want)
		}
		p.wantStart(requests, want, 0)
	}
}

func TestOtherWeightsOrKernelsFindNothingKept(t *testing.T) {
	p := newProgram(t)
	for i, options := range []Options{{Kernels: "portable"}, {Kernels: "portable", Bits: 8}, {Kernels: "reference"}, {Kernels: "reference"}} {
		if _, computed := p.start(options, keeping(fixedPrompt)); computed != len(fixedPrompt) {
			t.Errorf("start %d computed %d tokens", i, computed)
		}
	}
	if _, computed := p.start(Options{Kernels: "portable", Threads: 3, Context: 100}, keeping(fixedPrompt)); computed != 0 {
		t.Errorf("other threads and another context computed %d tokens", computed)
	}
	m := openModel(t, p.model, Options{})
	chooseBy(t, m, keeping(fixedPrompt))
	if stats := m.Stats(); stats.Passes == 0 && !strings.Contains(stats.Device, "portable") {
		t.Errorf("%s took what the portable kernels kept", stats.Device)
	}
}

func TestAKeptPromptIsPinnedAndCountedAsCached(t *testing.T) {
	p := newProgram(t)
	request := keeping(fixedPrompt)
	request.Pin = "question"
	p.start(Options{}, request)
	m := openModel(t, p.model, Options{Context: 64, CacheTokens: 128})
	if usage := chooseBy(t, m, request).Usage; usage.CachedTokens != len(fixedPrompt) || m.Stats().CachedTokens != int64(len(fixedPrompt)) {
		t.Errorf("got %+v and %+v", usage, m.Stats())
	}
	for chat := range 4 {
		score(t, m, fmt.Sprint(chat)+strings.Repeat("q", 60), "z")
	}
	if usage := chooseBy(t, m, yesOrNo(fixedPrompt+"k")).Usage; usage.CachedTokens != len(fixedPrompt) {
		t.Errorf("after other work, got %+v", usage)
	}
	_ = m.Close()
	if _, err := m.Choose(t.Context(), request); !errors.Is(err, sapwood.ErrClosed) {
		t.Errorf("after Close, got %v", err)
	}
}

func TestStorageThatCannotBeWrittenCostsOnlyTime(t *testing.T) {
	p := newProgram(t)
	want, _ := p.start(Options{}, yesOrNo(fixedPrompt))
	if err := os.WriteFile(p.keptDir, nil, 0o400); err != nil { // even root can make no file in a file
		t.Fatal(err)
	}
	for range 2 {
		p.wantStart([]sapwood.ChooseRequest{keeping(fixedPrompt)}, want, len(fixedPrompt))
	}
}

func TestRemovingAModelRemovesWhatItKept(t *testing.T) {
	p := newProgram(t)
	t.Setenv("HF_HUB_CACHE", t.TempDir())
	p.start(Options{}, keeping(fixedPrompt))
	var size int64
	for _, contents := range p.files() {
		size += int64(len(contents))
	}
	entries, err := models.List(t.Context())
	if err != nil || len(entries) != 1 || entries[0].KeptBytes != size {
		t.Fatalf("got %+v, %v; want %d bytes kept", entries, err, size)
	}
	freed, err := models.Remove(t.Context(), entries[0].Name)
	if err != nil || freed != size+entries[0].ConvertedBytes || len(p.files()) != 0 {
		t.Errorf("freed %d bytes and left %d files: %v", freed, len(p.files()), err)
	}
}

func TestWhatADeciderFitsLastsToTheNextStart(t *testing.T) {
	p := newProgram(t)
	m := openModel(t, p.model, Options{})
	m.fits().Put("key", []byte("fit"))
	_ = m.Close()
	if data, _ := openModel(t, p.model, Options{}).fits().Get("key"); string(data) != "fit" {
		t.Errorf("got %q", data)
	}
}
