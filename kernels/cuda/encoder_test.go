//go:build cuda && standin

package cuda_test

import (
	"strings"
	"testing"

	"github.com/sapwood/sapwood"
	"github.com/sapwood/sapwood/engine"
	"github.com/sapwood/sapwood/internal/testkit/tinymodel"
)

func TestEveryEncoderMatchesSentenceTransformers(t *testing.T) {
	for _, name := range tinymodel.Encoders() {
		model := openModel(t, "qwen2", engine.Options{Device: "cuda", Encoder: tinymodel.Dir(t, name)})
		var request sapwood.EmbedRequest
		var want [][]float32
		for _, reference := range tinymodel.References(t, name) {
			if reference.Vector != nil {
				request.Texts = append(request.Texts, reference.Text)
				want = append(want, reference.Vector)
			}
		}
		got, err := model.Embed(t.Context(), request)
		if err != nil {
			t.Fatal(err)
		}
		for i, text := range request.Texts {
			if cosine := tinymodel.Cosine(t, got.Vectors[i], want[i]); !(cosine > 0.9995) {
				t.Errorf("%s: %q has a cosine of %v", name, text, cosine)
			}
		}
	}
}

func TestAModelAndItsEncoderShareOneBudget(t *testing.T) {
	options := engine.Options{Device: "cuda", Encoder: tinymodel.Dir(t, "mpnet")}
	openAndClose := func() engine.Stats { // weights that are still on the GPU would cost the next model nothing
		model := openModel(t, "qwen2", options)
		defer model.Close()
		return model.Stats()
	}
	stats := openAndClose()
	reported := stats.WeightBytes + stats.CacheBytes + stats.ScratchBytes + stats.EncoderBytes
	const secondVectors = 8 << 10 // each of the encoder's two runners has the norms and biases, and Stats counts one's
	options.VRAMBudget = reported + secondVectors
	openAndClose()

	options.VRAMBudget = reported - 1
	_, err := engine.Open(t.Context(), tinymodel.Dir(t, "qwen2"), &options)
	if err == nil || !strings.Contains(err.Error(), "budget") {
		t.Errorf("too small a budget gave %v", err)
	}
}
