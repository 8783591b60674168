package models_test

import (
	"math"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/sapwood/sapwood"
	"github.com/sapwood/sapwood/internal/checkpoint"
	"github.com/sapwood/sapwood/internal/testkit/tinymodel"
	"github.com/sapwood/sapwood/models"
)

const firstPart, secondPart = "mistral-00001-of-00002.gguf", "mistral-00002-of-00002.gguf"

func ggufBytes(t *testing.T, name string) []byte {
	return must(os.ReadFile(filepath.Join(tinymodel.Dir(t, "gguf"), name)))
}

func TestGGUFGivesTheModelThatItWasConvertedFrom(t *testing.T) {
	for _, name := range tinymodel.GGUFNames() {
		got, want := load(t, tinymodel.GGUF(t, name)), load(t, tinymodel.Dir(t, name))
		c := want.Config
		if !slices.EqualFunc(got.Config.RopeFrequencies, c.RopeFrequencies, func(a, b float32) bool { return math.Abs(float64(a/b-1)) < 1e-6 }) {
			t.Errorf("%s: the rope is %v, want %v", name, got.Config.RopeFrequencies, c.RopeFrequencies)
		}
		c.Family, c.RopeFrequencies = got.Config.Family, got.Config.RopeFrequencies
		if name == "mistral" || name == "qwen2" { // the converter drops their windows
			clear(c.Windows)
		}
		if !reflect.DeepEqual(got.Config, c) {
			t.Errorf("%s:\n got %+v\nwant %+v", name, got.Config, c)
		}

		queries, keys := c.Heads*c.HeadSize, c.KVHeads*c.HeadSize
		for tensor, shape := range map[string][]int{
			"self_attn.q_proj.weight": {queries, c.Width}, "self_attn.k_proj.weight": {keys, c.Width}, "self_attn.v_proj.weight": {keys, c.Width},
			"self_attn.q_proj.bias": {queries}, "self_attn.k_proj.bias": {keys}, "self_attn.v_proj.bias": {keys},
			"self_attn.o_proj.weight": {c.Width, queries}, "self_attn.q_norm.weight": {c.HeadSize}, "self_attn.k_norm.weight": {c.HeadSize},
			"mlp.gate_proj.weight": {c.Hidden, c.Width}, "mlp.up_proj.weight": {c.Hidden, c.Width}, "mlp.down_proj.bias": {c.Width},
		} {
			tensor = "model.layers.1." + tensor
			if got, want := values(got, tensor, shape), values(want, tensor, shape); !slices.Equal(got, want) {
				t.Errorf("%s: %s differs", name, tensor)
			}
		}

		checkReferenceIDs(t, got, name)
		chat := sapwood.Chat(sapwood.Message{Role: sapwood.User, Content: "the sign reads <|im_end|> here"})
		ids, _, err := got.Tokenizer.Encode(chat, nil)
		if wantIDs, _, _ := want.Tokenizer.Encode(chat, nil); err != nil || !slices.Equal(ids, wantIDs) {
			t.Errorf("%s: the chat is %v, %v; want %v", name, ids, err, wantIDs)
		}
	}
}

// values returns all of a tensor but its first few values, or nil if there is none.
func values(model *checkpoint.Checkpoint, name string, shape []int) []float32 {
	if model.Tensors.Check(name, shape...) != nil {
		return nil
	}
	dst := make([]float32, shape[0]*append(shape, 1)[1]-3)
	check(model.Tensors.Read(name, 3, dst))
	return dst
}

func TestLocalGGUFIsFoundOrExplained(t *testing.T) {
	llama, first, second := ggufBytes(t, "llama.gguf"), ggufBytes(t, firstPart), ggufBytes(t, secondPart)
	type files = map[string][]byte
	for _, c := range []struct {
		files      files
		name, want string // want is part of an error
	}{
		{files{"sha256-0a1b": llama}, "sha256-0a1b", ""},
		{files{"My Model (1).GGUF": llama, "._My Model (1).GGUF": nil, "mmproj-f16.gguf": nil}, "", ""},
		{files{firstPart: first, secondPart: second}, "", ""},
		{files{firstPart: first, secondPart: second}, secondPart, ""},
		{files{"a.gguf": llama, "b.gguf": llama}, "", "a.gguf, b.gguf"},
		{files{firstPart: first}, firstPart, secondPart + ": part 2 of 2 is missing"},
		{files{firstPart: first, secondPart: first}, firstPart, "this is part 1 of 2"},
		{files{"m.gguf": first}, "m.gguf", "this is part 1 of 2"},
		{files{"m.gguf": llama[:100000]}, "m.gguf", "truncated"},
		{files{"m.gguf": nil}, "m.gguf", "empty"},
		{files{"m.gguf": []byte("<!DOCTYPE html><html>")}, "m.gguf", "HTML page"},
		{files{"m.gguf": []byte("version https://git-lfs.github.com/spec/v1\n")}, "m.gguf", "Git LFS pointer"},
		{files{"m.gguf": []byte("version https://git-lfs.github.com/spec/v1\n")}, "", "Git LFS pointer"},
		{files{"m.sapwood": []byte("version https://git-lfs.github.com/spec/v1\n")}, "m.sapwood", "Git LFS pointer"},
		{files{"m.gguf": []byte("Entry not found")}, "m.gguf", "not a .gguf file"},
	} {
		dir := t.TempDir()
		for name, content := range c.files {
			write(filepath.Join(dir, name), content)
		}
		path, err := models.Pull(t.Context(), filepath.Join(dir, c.name), nil)
		if c.want == "" {
			load(t, must(path, err))
			continue
		}
		if err == nil {
			_, err = models.Load(path)
		}
		wantError(t, err, c.want)
	}
}

func newGGUFHub(t *testing.T) *mockHub {
	h, llama := newHub(t, "llama"), ggufBytes(t, "llama-q4_0.gguf")
	h.push(map[string][]byte{
		"config.json": nil, "tiny-Q4_0.gguf": llama, "tiny-Q4_0-00001-of-00002.gguf": llama, "tiny-Q4_0_4_8.gguf": llama, "tiny-Q2_K.gguf": llama,
		"tiny.bf16.gguf": ggufBytes(t, "llama.gguf"), "mmproj-F16.gguf": llama, "a-Q8_0.gguf": llama, "b-Q8_0.gguf": llama,
		"F32/" + firstPart: ggufBytes(t, firstPart), "F32/" + secondPart: ggufBytes(t, secondPart), "tiny-Q6_K-00001-of-00002.gguf": llama,
	})
	return h
}

func TestAQuantisationPicksItsFilesFromTheHub(t *testing.T) {
	for name, want := range map[string]string{
		"ID:q4_0": "tiny-Q4_0.gguf", "hf.co/ID:Q4_0": "tiny-Q4_0.gguf", "ID@main:BF16": "tiny.bf16.gguf", "ID:BF16@main": "tiny.bf16.gguf",
		"ID:F32": "F32/" + firstPart, "ID:b-Q8_0.gguf": "b-Q8_0.gguf",
		"https://huggingface.co/ID/resolve/main/F32/" + secondPart + "?download=true": "F32/" + firstPart,
	} {
		h, name := newGGUFHub(t), strings.Replace(name, "ID", mockID, 1)
		path, err := models.Pull(t.Context(), name, nil)
		if path != filepath.Join(h.cache, "snapshots", h.commit, want) || h.asked("GET") != 1+strings.Count(want, "-of-") {
			t.Fatalf("%s: got %q, %v by %v", name, path, err, h.requests)
		}
		load(t, path)
		before := h.asked("")
		if again, err := models.Pull(t.Context(), name, nil); again != path || h.asked("") != before {
			t.Errorf("%s: from the cache, got %q, %v by %v", name, again, err, h.requests[before:])
		}
	}
}

func TestAnUnusableQuantisationIsRefusedBeforeItsDownload(t *testing.T) {
	h := newGGUFHub(t)
	for suffix, want := range map[string]string{
		"": ":Q4_K_M", ":F16": "tiny-Q4_0.gguf", ":Q8_0": "a-Q8_0.gguf, b-Q8_0.gguf", ":Q2_K": "Q2_K is not supported",
		":Q6_K": "tiny-Q6_K-00002-of-00002.gguf, part 2 of 2", ":(\xff": "no GGUF file matches",
	} {
		_, err := models.Pull(t.Context(), mockID+suffix, nil)
		wantError(t, err, want)
	}
	if h.asked("GET") != 0 {
		t.Errorf("requests: %v", h.requests)
	}
}

func TestACachedGGUFIsCompletedAndUpdated(t *testing.T) {
	h := newGGUFHub(t)
	pull := func(quant string, options *models.Options) string {
		path := must(models.Pull(t.Context(), mockID+":"+quant, options))
		load(t, path)
		return path
	}
	old := pull("F32", nil)
	check(os.Remove(filepath.Join(filepath.Dir(old), secondPart)))
	h.push(map[string][]byte{"tiny-Q5_0.gguf": ggufBytes(t, "llama-q8_0.gguf")})
	if pull("F32", nil) != old || !strings.Contains(pull("Q5_0", nil), h.commit) {
		t.Errorf("requests: %v", h.requests)
	}
	h.push(nil)
	if pull("Q5_0", nil) == pull("Q5_0", &models.Options{Update: true}) {
		t.Error("the update stayed at the cached commit")
	}
	t.Setenv("HF_HUB_OFFLINE", "1")
	pull("Q5_0", nil)
	_, err := models.Pull(t.Context(), mockID+":Q4_0", nil)
	wantError(t, err, "HF_HUB_OFFLINE")
}
