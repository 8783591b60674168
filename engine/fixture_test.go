package engine

import (
	"crypto/sha256"
	"fmt"
	"math"
	"os"
	"slices"
	"testing"

	"github.com/sapwood/sapwood"
)

// The first release packed these on x86-64, from tinymodel's llama-q4_0.gguf, llama-bias and
// qwen3. Users have such files, so they are never made again: a later release must open them
// as they are.
var fixtures = map[int]struct{ path, sum string }{
	4:  {"testdata/version1.sapwood", "72bf2dea820a8fa49f566954f7c4783bfc59b769a7c9a5675487ec368bdea1d9"},
	8:  {"testdata/version1-8bit.sapwood", "bb90b00d2ad8ac446536b727b75997b6ea4528915bebaf157f801e1e81debe8e"},
	16: {"testdata/version1-16bit.sapwood", "9d676f18cb1b16eec4734a92e87bd2c0a13249f88f14cbd788c00a637cd9ccdc"},
}

func TestPackedFixtureOpens(t *testing.T) {
	homeless(t)
	opened := map[int]*Model{}
	for bits, fixture := range fixtures {
		if data, err := os.ReadFile(fixture.path); fmt.Sprintf("%x", sha256.Sum256(data)) != fixture.sum {
			t.Fatalf("%s has been changed: %v", fixture.path, err)
		}
		if opened[bits] = openModel(t, fixture.path, Options{}); opened[bits].Stats().Bits != bits {
			t.Errorf("%s has %d bits", fixture.path, opened[bits].Stats().Bits)
		}
	}
	if !(meanError(t, opened[8], "llama-bias") < 0.1 && meanError(t, opened[16], "qwen3") < 0.005) {
		t.Error("too far from what transformers computes")
	}

	// These are the first release's own, through the chat template and up to the end of the turn.
	ids := []int{86, 260, 223, 69, 67, 72, 130, 105, 2}
	logProbs := []float64{-11.968, -6.615, -7.067, -10.018, -4.654, -9.537, -7.707, -13.190, -7.824}
	scores, err := opened[4].Score(t.Context(), sapwood.ScoreRequest{Prompt: greeting.Prompt, Completions: []string{"the café"}, EndOfTurn: true})
	if err != nil || !slices.EqualFunc(scores[0].Tokens, ids, func(token sapwood.Token, id int) bool { return token.ID == id }) {
		t.Fatalf("got %v, %v; want the ids %v", scores, err, ids)
	}
	mean := 0.0
	for i, token := range scores[0].Tokens {
		mean += math.Abs(token.LogProb-logProbs[i]) / float64(len(ids))
	}
	if !(mean < sameWeights) {
		t.Errorf("got %v, want %v", scores[0].Tokens, logProbs)
	}
}

// A robot with the first release must open what a later one packs, unless the model is new to it.
func TestPackedFilesAreWrittenAsTheFirstReleaseWroteThem(t *testing.T) {
	for _, fixture := range fixtures {
		data, err := os.ReadFile(packInto(t, fixture.path, 0))
		if fmt.Sprintf("%x", sha256.Sum256(data)) != fixture.sum {
			t.Errorf("%s came out otherwise: %v", fixture.path, err)
		}
	}
}
