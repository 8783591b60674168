package engine

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/sapwood/sapwood"
	"github.com/sapwood/sapwood/internal/testkit/tinymodel"
	"github.com/sapwood/sapwood/kernels/cpu"
)

// encoderNamed opens a tiny encoder by its name, or else any encoder.
func encoderNamed(t testing.TB, name string, options Options) *Encoder {
	t.Helper()
	if !strings.Contains(name, "/") {
		name = tinymodel.Dir(t, name)
	}
	options.Device = cmp.Or(options.Device, "cpu")
	e, err := OpenEncoder(t.Context(), name, &options)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if err := e.Close(); err != nil {
			t.Error(err)
		}
	})
	return e
}

func embed(t testing.TB, e sapwood.Embedder, texts ...string) [][]float32 {
	t.Helper()
	result, err := e.Embed(t.Context(), sapwood.EmbedRequest{Texts: texts})
	if err != nil || len(result.Vectors) != len(texts) {
		t.Fatalf("got %d vectors for %d texts, %v", len(result.Vectors), len(texts), err)
	}
	return result.Vectors
}

func sameVectors(a, b [][]float32) bool { return slices.EqualFunc(a, b, slices.Equal) }

// wantReferences holds an encoder to sentence-transformers' tokens, and nearly to its vectors.
func wantReferences(t *testing.T, e *Encoder, name string, leastCosine float64) {
	t.Helper()
	worst := 1.0
	for _, want := range tinymodel.References(t, name) {
		if got := e.tokenize(want.Text); !slices.Equal(got, want.IDs) {
			t.Errorf("%+q gave the tokens %v, want %v", want.Text, got, want.IDs)
		}
		if want.Vector != nil {
			worst = min(worst, tinymodel.Cosine(t, embed(t, e, want.Text)[0], want.Vector))
		}
	}
	t.Logf("the least cosine is %.5f", worst)
	if !(worst >= leastCosine) {
		t.Errorf("want at least %v", leastCosine)
	}
}

func TestEncodersAgreeWithSentenceTransformers(t *testing.T) {
	for _, name := range tinymodel.Encoders() {
		for _, kernels := range append(cpu.Available(), "reference") {
			for bits, leastCosine := range map[int]float64{16: 0.99999, 8: 0.999} {
				t.Run(fmt.Sprint(name, "/", kernels, "/", bits), func(t *testing.T) {
					wantReferences(t, encoderNamed(t, name, Options{Kernels: kernels, Bits: bits}), name, leastCosine)
				})
			}
		}
	}
}

func TestARealEncoderAgreesWithSentenceTransformers(t *testing.T) {
	wantReferences(t, encoderNamed(t, tinymodel.RealEncoder, Options{}), tinymodel.RealEncoder, 0.995)
}

func randomTexts(count int) (texts []string) {
	random := rand.New(rand.NewPCG(1, 2))
	for range count {
		var text strings.Builder
		for range random.IntN(1 + []int{2, 20, 248}[random.IntN(3)]) {
			text.WriteString(string(rune('a'+random.IntN(26))) + " ")
		}
		texts = append(texts, text.String())
	}
	return texts
}

func TestATextHasTheSameVectorAloneAndAmongOthers(t *testing.T) {
	texts := append(randomTexts(60), make([]string, 70)...) // the empty ones take the most pages for their rows
	for _, name := range tinymodel.Encoders() {
		for _, kernels := range cpu.Available() {
			alone := encoderNamed(t, name, Options{Kernels: kernels, Threads: 1})
			var want [][]float32
			for _, text := range texts {
				want = append(want, embed(t, alone, text)...)
			}
			shared := encoderNamed(t, name, Options{Kernels: kernels, Threads: 3})
			var callers sync.WaitGroup
			for _, first := range []int{0, 7, 57} {
				callers.Go(func() {
					got, err := shared.Embed(t.Context(), sapwood.EmbedRequest{Texts: texts[first:]})
					if err != nil || !sameVectors(got.Vectors, want[first:]) {
						t.Errorf("%s on %s: the texts from %d on differ from those alone, %v", name, kernels, first, err)
					}
				})
			}
			callers.Wait()
		}
	}
}

func TestATextPastTheContextIsRefused(t *testing.T) {
	e := encoderNamed(t, "mpnet", Options{})
	result, err := e.Embed(t.Context(), sapwood.EmbedRequest{Texts: []string{"", strings.Repeat("a ", 248)}})
	if err != nil || result.Usage.PromptTokens != 2+250 {
		t.Errorf("got %+v, %v", result.Usage, err)
	}
	for words, want := range map[int]sapwood.ContextError{249: {Tokens: 251, Limit: 250}, 1 << 24: {Limit: 250}} {
		_, err := e.Embed(t.Context(), sapwood.EmbedRequest{Texts: []string{"a", strings.Repeat("a ", words)}})
		wantError(t, err, "text 2")
		if got, ok := errors.AsType[*sapwood.ContextError](err); !ok || *got != want {
			t.Errorf("%d words gave %v", words, err)
		}
	}

	embed(t, encoderNamed(t, "mpnet", Options{Context: 258}), strings.Repeat("a ", 256))
	_, err = OpenEncoder(t.Context(), tinymodel.Dir(t, "mpnet"), &Options{Context: 259})
	wantError(t, err, "2 to 258")
}

func TestEmbedEndsWithItsContextOrItsEncoder(t *testing.T) {
	e, request := encoderNamed(t, "bert", Options{}), sapwood.EmbedRequest{Texts: []string{"a"}}
	embed(t, e) // no texts, no vectors
	cancelled, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := e.Embed(cancelled, request); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
	check(t, e.Close())
	if _, err := e.Embed(t.Context(), request); !errors.Is(err, sapwood.ErrClosed) {
		t.Errorf("got %v", err)
	}
}

func TestAModelEmbedsWithTheEncoderThatItNames(t *testing.T) {
	request := sapwood.EmbedRequest{Texts: []string{"stop"}}
	if _, err := openModel(t, "qwen2", Options{}).Embed(t.Context(), request); !errors.Is(err, errors.ErrUnsupported) {
		t.Errorf("with no encoder, got %v", err)
	}
	m := openModel(t, "qwen2", Options{Encoder: tinymodel.Dir(t, "bert"), Bits: 4, Context: 1000})
	alone := encoderNamed(t, "bert", Options{})
	if !sameVectors(embed(t, m, "stop"), embed(t, alone, "stop")) {
		t.Error("the model's options changed its encoder's vector")
	}
	if got := m.Stats().EncoderBytes; got <= alone.Stats().WeightBytes {
		t.Errorf("the encoder is counted as %d bytes", got)
	}
	check(t, m.Close())
	if _, err := m.Embed(t.Context(), request); !errors.Is(err, sapwood.ErrClosed) {
		t.Errorf("after Close, got %v", err)
	}
}

func TestAnEncoderAndALanguageModelAreNotTakenForEachOther(t *testing.T) {
	bert, qwen := tinymodel.Dir(t, "bert"), tinymodel.Dir(t, "qwen2")
	for _, name := range []string{bert, packInto(t, bert, 0)} {
		_, err := Open(t.Context(), name, nil)
		wantError(t, err, "this is an encoder")
	}
	wrong := map[string]string{qwen: "only bert and mpnet", packInto(t, qwen, 0): "not an encoder", tinymodel.GGUF(t, "llama"): "GGUF"}
	for name, want := range wrong {
		_, err := Open(t.Context(), qwen, &Options{Encoder: name})
		wantError(t, err, "its encoder", want)
	}
}

func TestAPackedEncoderEmbedsAsItsFolderDoes(t *testing.T) {
	for i, name := range tinymodel.Encoders() {
		t.Run(name, func(t *testing.T) {
			bits := []int{0, 16}[i]
			want := embed(t, encoderNamed(t, name, Options{Bits: bits}), randomTexts(5)...)
			path := packInto(t, tinymodel.Dir(t, name), bits)
			homeless(t)
			packed := encoderNamed(t, path, Options{})
			wantReferences(t, packed, name, 0.999)
			if !sameVectors(embed(t, packed, randomTexts(5)...), want) {
				t.Error("the vectors differ")
			}
		})
	}
}

func TestAnEncoderThatCannotBeRunIsRefusedByName(t *testing.T) {
	for _, c := range []struct{ file, old, new, want string }{
		{"config.json", `"model_type": "bert"`, `"model_type": "xlm-roberta"`, "xlm-roberta"},
		{"config.json", `"gelu"`, `"relu"`, "hidden_act"},
		{"config.json", `"num_hidden_layers": 2`, `"num_hidden_layers": 1`, "encoder.layer.1."},
		{"config.json", `"num_hidden_layers": 2`, `"num_hidden_layers": 3`, "encoder.layer.2."},
		{"config.json", `"num_attention_heads": 3`, `"num_attention_heads": 5`, "num_attention_heads"},
		{"config.json", `"type_vocab_size": 2`, `"type_vocab_size": 3`, "token_type_embeddings"},
		{"config.json", `"max_position_embeddings": 260`, `"max_position_embeddings": 300`, "position_embeddings"},
		{"modules.json", ".pooling.Pooling", ".dense.Dense", "Dense"},
		{"modules.json", `"1_Pooling"`, `"../1_Pooling"`, "one below"},
		{"1_Pooling/config.json", `"cls"`, `["cls", "max"]`, "cls+max"},
		{"tokenizer.json", `"WordPiece"`, `"Unigram"`, "Unigram"},
		{"tokenizer.json", `"BertNormalizer"`, `"NFKC"`, "NFKC"},
		{"tokenizer_config.json", "250", "-1", "max_seq_length"},
	} {
		dir := tinymodel.Copy(t, "bert")
		edit(t, filepath.Join(dir, c.file), func(data []byte) []byte { return bytes.ReplaceAll(data, []byte(c.old), []byte(c.new)) })
		_, err := OpenEncoder(t.Context(), dir, nil)
		wantError(t, err, c.want)
	}
}

func TestOnlyVectorsThatAreMarkedAreKeptForTheNextStart(t *testing.T) {
	freshCache(t)
	texts := randomTexts(4)
	start := func(name string, options Options, request sapwood.EmbedRequest) (vectors [][]float32, computed bool) {
		e := encoderNamed(t, name, options)
		result, err := e.Embed(t.Context(), request)
		check(t, errors.Join(err, e.Close()))
		return result.Vectors, e.Stats().Passes > 0
	}
	keep := sapwood.EmbedRequest{Texts: texts, Keep: true}
	want, _ := start("bert", Options{}, sapwood.EmbedRequest{Texts: texts})
	for _, wantComputed := range []bool{true, false} {
		if got, computed := start("bert", Options{}, keep); computed != wantComputed || !sameVectors(got, want) {
			t.Errorf("computed is %v, want %v, with the same vectors", computed, wantComputed)
		}
	}
	_, otherBits := start("bert", Options{Bits: 16}, keep)
	_, otherModel := start("mpnet", Options{}, keep)
	_, otherTexts := start("bert", Options{}, sapwood.EmbedRequest{Texts: append(texts[:3:3], "stop"), Keep: true})
	if !otherBits || !otherModel || !otherTexts {
		t.Errorf("computed with other bits %v, another model %v, other texts %v", otherBits, otherModel, otherTexts)
	}
}

func TestWhatIsFittedWithOneEncoderIsNotFoundWithAnother(t *testing.T) {
	freshCache(t)
	bert := Options{Encoder: tinymodel.Dir(t, "bert")}
	m := openModel(t, "qwen2", bert)
	m.fits().Put("a question", []byte("its fit"))
	check(t, m.Close())
	for _, options := range []Options{bert, {}, {Encoder: tinymodel.Dir(t, "mpnet")}} {
		if _, found := openModel(t, "qwen2", options).fits().Get("a question"); found != (options.Encoder == bert.Encoder) {
			t.Errorf("with the encoder %q, found is %v", options.Encoder, found)
		}
	}
}
