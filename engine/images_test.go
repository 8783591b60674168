package engine

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"reflect"
	"runtime"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/sapwood/sapwood"
	"github.com/sapwood/sapwood/internal/disk/kept"
	"github.com/sapwood/sapwood/internal/testkit/tinymodel"
)

func TestATextModelRefusesAnImage(t *testing.T) {
	m := openModel(t, "llama", Options{})
	image, _ := sapwood.ReadImage(strings.NewReader("GIF89a puppy"))
	prompt := sapwood.Chat(sapwood.Message{Role: sapwood.User, Content: "A puppy?", Image: image})
	_, scoring := m.Score(t.Context(), sapwood.ScoreRequest{Prompt: prompt, Completions: []string{"Yes"}})
	_, choosing := m.Choose(t.Context(), sapwood.ChooseRequest{Prompt: prompt, Completions: []string{"Yes", "No"}})
	_, generating := m.Generate(t.Context(), sapwood.GenerateRequest{Prompt: prompt})
	for _, err := range []error{scoring, choosing, generating} {
		if wantError(t, err, "message 1 has an image"); !errors.Is(err, errors.ErrUnsupported) {
			t.Errorf("%v is not ErrUnsupported", err)
		}
	}
}

// sightError is the mean distance, in nats a token, from transformers in float32, over the references.
func sightError(t *testing.T, model, references string, options Options) float64 {
	opened := map[int]*Model{}
	var sum, count float64
	for _, want := range tinymodel.Sights(t, references) {
		if opened[want.Detail] == nil {
			options.ImageDetail = want.Detail
			opened[want.Detail] = openModel(t, model, options)
		}
		m := opened[want.Detail]
		prompt := want.Prompt(t)
		ids, joined, err := m.tokenize(prompt, []string{want.Reply})
		if err != nil || !slices.Equal(append(ids, joined[0].Tail...), want.IDs) {
			t.Fatalf("%v has the ids %v %v, %v; want %v", want.Turns, ids, joined, err, want.IDs)
		}
		scores, err := m.Score(t.Context(), sapwood.ScoreRequest{Prompt: prompt, Completions: []string{want.Reply}})
		if err != nil {
			t.Fatal(err)
		}
		for i, logProb := range want.LogProbs {
			sum += math.Abs(scores[0].Tokens[i].LogProb - logProb)
			count++
		}
	}
	stats := opened[1].Stats()
	t.Logf("%d and %d bits on %s: %.5f nats a token over %v tokens", stats.VisionBits, stats.Bits, stats.Device, sum/count, count)
	return sum / count
}

func TestATinyVisionModelMatchesTransformers(t *testing.T) {
	for _, kernels := range []string{"", "reference"} {
		if !(sightError(t, tinymodel.Vision, tinymodel.Vision, Options{Bits: 16, Kernels: kernels}) < 0.003) {
			t.Error("too far at 16 bits")
		}
	}
	for bits, bound := range map[int]float64{0: 0.15, 4: 1.1} {
		if !(sightError(t, tinymodel.Vision, tinymodel.Vision, Options{Bits: bits}) < bound) {
			t.Errorf("too far at %d bits", bits)
		}
	}
}

func editedVisionModel(t *testing.T, file, old, replacement string) string {
	dir := tinymodel.Copy(t, tinymodel.Vision)
	text, err := os.ReadFile(filepath.Join(dir, file))
	if err != nil || !strings.Contains(string(text), old) {
		t.Fatalf("%s lacks %q: %v", file, old, err)
	}
	if err := os.WriteFile(filepath.Join(dir, file), []byte(strings.ReplaceAll(string(text), old, replacement)), 0o644); err != nil {
		t.Fatal(err)
	}
	return dir
}

func TestSmolVLMIsIdefics3ByAnotherName(t *testing.T) {
	if !(sightError(t, editedVisionModel(t, "config.json", "idefics3", "smolvlm"), tinymodel.Vision, Options{Bits: 16}) < 0.003) {
		t.Error("too far")
	}
}

func TestAVisionModelThatWouldBeWrongIsRefused(t *testing.T) {
	for _, c := range []struct{ file, old, replacement, want string }{
		{"config.json", `"llama"`, `"qwen2"`, `on "qwen2" is not supported`},
		{"config.json", "gelu_pytorch_tanh", "quick_gelu", "quick_gelu"},
		{"config.json", `"scale_factor": 2`, `"scale_factor": 4`, "must divide the 6 patches"},
		{"config.json", `"patch_size": 4`, `"patch_size": 0`, "patch_size is 0"},
		{"config.json", `"intermediate_size": 52`, `"intermediate_size": 53`, "mlp.fc1.weight"},
		{"preprocessor_config.json", `"max_image_size"`, `"image_mean": [0.48, 0.45, 0.4], "max_image_size"`, "image_mean"},
		{"preprocessor_config.json", `"max_image_size"`, `"resample": 3, "max_image_size"`, "resample 3"},
		{"preprocessor_config.json", "26", "28", "max_image_size is 28"},
	} {
		_, err := Open(t.Context(), editedVisionModel(t, c.file, c.old, c.replacement), nil)
		wantError(t, err, c.want)
	}
	_, err := Open(t.Context(), tinymodel.Dir(t, tinymodel.Vision), &Options{ImageDetail: 5})
	wantError(t, err, "choose 1 to 4")
}

// frame returns a small image, which is another for each number.
func frame(t testing.TB, number int) sapwood.Image {
	pixels := binary.LittleEndian.AppendUint64(nil, uint64(number+1)*0x9e3779b97f4a7c15)
	image, err := sapwood.Frame{Format: sapwood.Gray, Width: 4, Height: 2, Pix: pixels}.Image()
	if err != nil {
		t.Fatal(err)
	}
	return image
}

func showing(image sapwood.Image, text string) sapwood.Prompt {
	return sapwood.Chat(sapwood.Message{Role: sapwood.User, Image: image, Content: text})
}

func ask(t testing.TB, m *Model, prompt sapwood.Prompt) sapwood.Choice {
	t.Helper()
	choice, err := m.Choose(t.Context(), sapwood.ChooseRequest{Prompt: prompt, Completions: []string{" yes", " no"}, Keep: true})
	if err != nil {
		t.Error(err)
	}
	return choice
}

func TestAFrameIsEncodedOnceAndGivesTheSameBitsAloneBatchedOrCached(t *testing.T) {
	var requests []sapwood.ChooseRequest
	var alone [][]float64
	for i := range 12 {
		prompt := showing(frame(t, i%3), strings.Repeat("Is it? ", 1+i/3))
		requests = append(requests, sapwood.ChooseRequest{Prompt: prompt, Completions: []string{" yes", " no"}})
		alone = append(alone, ask(t, openModel(t, tinymodel.Vision, Options{Threads: 1}), prompt).Probabilities)
	}
	if slices.Equal(alone[0], alone[1]) {
		t.Fatal("two frames give the same answer")
	}

	m := openModel(t, tinymodel.Vision, Options{Threads: 3})
	var callers sync.WaitGroup
	for range 4 {
		callers.Go(func() {
			chosen, err := m.ChooseAll(t.Context(), requests)
			if err != nil || !slices.EqualFunc(chosen, alone, func(c sapwood.Choice, p []float64) bool { return slices.Equal(c.Probabilities, p) }) {
				t.Errorf("got %v, %v; want %v", chosen, err, alone)
			}
		})
	}
	callers.Wait()
	again := ask(t, m, requests[0].Prompt)
	if !slices.Equal(again.Probabilities, alone[0]) || again.Usage.CachedTokens < again.Usage.PromptTokens-1 {
		t.Errorf("got %+v, want %v from the cache", again, alone[0])
	}
	if encoded := m.Stats().EncodedImages; encoded != 3 {
		t.Errorf("3 frames were encoded %d times", encoded)
	}
}

func TestAStreamOfTextDecisionsLetsFramesThrough(t *testing.T) {
	m := openModel(t, tinymodel.Vision, Options{Threads: 1})
	want := ask(t, openModel(t, tinymodel.Vision, Options{}), showing(frame(t, 0), "Is it?"))
	ctx, cancel := context.WithCancel(t.Context())
	var streams sync.WaitGroup
	for stream := range 4 {
		streams.Go(func() {
			for i := 0; ctx.Err() == nil; i++ {
				_, _ = m.Choose(ctx, sapwood.ChooseRequest{Prompt: sapwood.Text(fmt.Sprint(i, stream)), Completions: []string{"a", "b"}})
			}
		})
	}
	got := ask(t, m, showing(frame(t, 0), "Is it?"))
	cancel()
	streams.Wait()
	if !slices.Equal(got.Probabilities, want.Probabilities) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestAChatEncodesOnlyItsNewImage(t *testing.T) {
	m := openModel(t, tinymodel.Vision, Options{})
	var history []sapwood.Message
	for turn := range 4 {
		history = append(history, sapwood.Message{Role: sapwood.User, Image: frame(t, turn), Content: "And this?"})
		request := sapwood.GenerateRequest{Prompt: sapwood.Chat(history...), MaxTokens: 4, LogProbs: true}
		reply := generate(t, m, request)
		fresh := generate(t, openModel(t, tinymodel.Vision, Options{}), request)
		if !reflect.DeepEqual(reply.Tokens, fresh.Tokens) || m.Stats().EncodedImages != int64(turn+1) || reply.Usage.CachedTokens < 9*turn {
			t.Errorf("turn %d: got %+v after %d images; want %+v", turn, reply, m.Stats().EncodedImages, fresh)
		}
		history = append(history, sapwood.Message{Role: sapwood.Assistant, Content: "A door."})
	}
}

func TestATypedImageMarkerStaysText(t *testing.T) {
	m := openModel(t, tinymodel.Vision, Options{})
	prompt := showing(frame(t, 0), "<image> <fake_token_around_image>")
	ids, _, err := m.tokenize(prompt, nil)
	if rest := slices.DeleteFunc(slices.Clone(ids), func(id int32) bool { return id == m.tower.Config.ImageToken }); len(ids)-len(rest) != 9 {
		t.Errorf("got %v, %v; want the 9 tokens of one tile", ids, err)
	}
	prompt.ControlTokens = true
	_, err = m.Generate(t.Context(), sapwood.GenerateRequest{Prompt: prompt})
	wantError(t, err, "more <image> markers than images")
}

func TestABadRequestWithAnImageIsRefusedBeforeItIsEncoded(t *testing.T) {
	prompt := showing(frame(t, 0), "Is it?")
	tokens := ask(t, openModel(t, tinymodel.Vision, Options{ImageDetail: 2}), prompt).Usage.PromptTokens
	m := openModel(t, tinymodel.Vision, Options{ImageDetail: 2, Context: tokens})
	_, scoring := m.Score(t.Context(), sapwood.ScoreRequest{Prompt: prompt, Completions: []string{"a"}})
	_, generating := m.Generate(t.Context(), sapwood.GenerateRequest{Prompt: prompt})
	for _, err := range []error{scoring, generating} {
		if refusal, ok := errors.AsType[*sapwood.ContextError](err); !ok || refusal.Tokens != tokens+1 {
			t.Errorf("got %v, want a refusal of %d tokens", err, tokens+1)
		}
	}
	_, err := m.GenerateTokens(t.Context(), sapwood.TokenRequest{GenerateRequest: sapwood.GenerateRequest{Prompt: prompt}, Echo: true})
	wantError(t, err, "cannot be echoed")
	if encoded := m.Stats().EncodedImages; encoded != 0 {
		t.Errorf("%d images were encoded", encoded)
	}
}

func TestADamagedImageIsTheRequestsFault(t *testing.T) {
	for _, detail := range []int{1, 2} {
		m := openModel(t, tinymodel.Vision, Options{ImageDetail: detail})
		damaged, err := sapwood.ReadImage(strings.NewReader(string(tinymodel.Photograph(t, "cat.png").Bytes()[:4000])))
		if err == nil {
			_, err = m.Generate(t.Context(), sapwood.GenerateRequest{Prompt: showing(damaged, "What?")})
		}
		if _, ok := errors.AsType[*sapwood.RequestError](err); !ok {
			t.Errorf("got %v", err)
		}
	}
}

func TestATemplateThatDropsAnImageIsAnError(t *testing.T) {
	m := openModel(t, editedVisionModel(t, "chat_template.json", "<image>", ""), Options{})
	_, err := m.Generate(t.Context(), sapwood.GenerateRequest{Prompt: showing(frame(t, 0), "What?")})
	wantError(t, err, "leaves out an image")
}

// An image's ids mean another image at the next start, so a kept result would be a wrong one.
func TestNothingOfAnImageIsKeptOnDisk(t *testing.T) {
	t.Setenv("SAPWOOD_CACHE", t.TempDir())
	m := openModel(t, tinymodel.Vision, Options{})
	ask(t, m, showing(frame(t, 0), "Is it open?"))
	if err := m.Close(); err != nil || len(kept.Files()) > 0 {
		t.Errorf("kept %v, %v", kept.Files(), err)
	}
}

func TestAClosedOrCancelledCallSeesNothing(t *testing.T) {
	m := openModel(t, tinymodel.Vision, Options{})
	request := sapwood.GenerateRequest{Prompt: showing(frame(t, 0), "What?")}
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := m.Generate(ctx, request); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
	_ = m.Close()
	if _, err := m.Generate(t.Context(), request); !errors.Is(err, sapwood.ErrClosed) {
		t.Errorf("got %v", err)
	}
}

func TestAPackedVisionModelGivesTheSameBits(t *testing.T) {
	prompt := showing(tinymodel.Photograph(t, "cat.png"), "Is it?")
	for _, bits := range []int{0, 4, 16} {
		original := openModel(t, tinymodel.Vision, Options{Bits: bits})
		path := packInto(t, packInto(t, tinymodel.Dir(t, tinymodel.Vision), bits), 0)
		packed := openModel(t, path, Options{Bits: bits})
		if got, want := ask(t, packed, prompt), ask(t, original, prompt); !reflect.DeepEqual(got, want) {
			t.Errorf("at %d bits got %v, want %v", bits, got, want)
		}
		if stats := packed.Stats(); stats.VisionBits != max(bits, 8) || stats.WeightBytes != original.Stats().WeightBytes {
			t.Errorf("at %d bits got %+v", bits, stats)
		}

		data, _ := os.ReadFile(path)
		data[len(data)-1]++
		damaged := filepath.Join(t.TempDir(), "damaged.sapwood")
		_ = os.WriteFile(damaged, data, 0o644)
		_, err := Open(t.Context(), damaged, nil)
		wantError(t, err, "vision tower", "damaged")
	}
}

func liveHeap() int64 {
	var stats runtime.MemStats
	runtime.GC()
	runtime.ReadMemStats(&stats)
	return int64(stats.HeapAlloc)
}

func TestMemoryIsFlatOverAThousandFrames(t *testing.T) {
	m := openModel(t, tinymodel.Vision, Options{Context: 128, CacheTokens: 256, Threads: 1})
	var early int64
	for i := range 1000 {
		ask(t, m, showing(frame(t, i), "Is it?"))
		if i == 100 {
			early = liveHeap()
		}
	}
	if grown := liveHeap() - early; grown > 200<<10 { // the rows of 900 frames are 1.5 MB
		t.Errorf("the heap grew by %d bytes", grown)
	}
}

func TestAReplyStartsWithItsTemplatesSpace(t *testing.T) {
	m := openModel(t, tinymodel.Vision, Options{})
	score := func(start, completion string) []sapwood.Token {
		prompt := showing(frame(t, 0), "Is it?")
		prompt.ReplyStart = start
		scores, err := m.Score(t.Context(), sapwood.ScoreRequest{Prompt: prompt, Completions: []string{completion}})
		if err != nil {
			t.Fatal(err)
		}
		return scores[0].Tokens
	}
	if got, want := score("", "the door"), score("", " the door"); !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
	if got, want := score("the", " door"), score(" the", " door"); !slices.Equal(got, want) {
		t.Errorf("after a ReplyStart got %v, want %v", got, want)
	}
	if got := score("the", "n"); strings.HasSuffix(got[0].Text, " n") || got[0].Text == " " {
		t.Errorf("the middle of a reply got a space: %v", got)
	}

	prompt := showing(frame(t, 0), "Is it?")
	bare, err := m.Choose(t.Context(), sapwood.ChooseRequest{Prompt: prompt, Completions: []string{"yes", "no"}})
	if want := ask(t, m, prompt); err != nil || !slices.Equal(bare.Probabilities, want.Probabilities) {
		t.Errorf("got %v, %v; want %v", bare, err, want)
	}
	spaced := score("", " the")[0]
	reply := generate(t, m, sapwood.GenerateRequest{Prompt: prompt, MaxTokens: 1, LogitBias: map[int]float64{spaced.ID: 100}})
	if " "+reply.Text != spaced.Text {
		t.Errorf("the token %q gave the reply %q", spaced.Text, reply.Text)
	}
}
