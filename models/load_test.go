package models_test

import (
	"bytes"
	"encoding/json"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/sapwood/sapwood"
	"github.com/sapwood/sapwood/internal/checkpoint"
	"github.com/sapwood/sapwood/internal/testkit/tinymodel"
	"github.com/sapwood/sapwood/models"
)

const (
	embedding = "model.embed_tokens.weight"
	head      = "lm_head.weight"
)

func load(t *testing.T, dir string) *checkpoint.Checkpoint {
	t.Helper()
	model, err := models.Load(dir)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { check(model.Tensors.Close()) })
	return model
}

type keys = map[string]any

// set changes keys of a JSON file.
func set(dir, name string, changes keys) {
	var file keys
	check(json.Unmarshal(must(os.ReadFile(filepath.Join(dir, name))), &file))
	maps.Copy(file, changes)
	write(filepath.Join(dir, name), must(json.Marshal(file)))
}

func checkReferenceIDs(t *testing.T, model *checkpoint.Checkpoint, name string) {
	t.Helper()
	for _, reference := range tinymodel.References(t, name) {
		if ids, _, err := model.Tokenizer.Encode(sapwood.Text(reference.Text), nil); !slices.Equal(ids, reference.IDs) {
			t.Errorf("%s: %q gave %v, %v", name, reference.Text, ids, err)
		}
	}
}

func TestEveryFamilyLoads(t *testing.T) {
	for _, name := range tinymodel.Names() {
		model := load(t, tinymodel.Dir(t, name))
		c := model.Config
		check(model.Tensors.Check(embedding, c.Vocabulary, c.Width))
		check(model.Tensors.Check("model.layers.1.self_attn.k_proj.weight", c.KVHeads*c.HeadSize, c.Width))
		if hasHead := model.Tensors.Check(head, c.Vocabulary, c.Width) == nil; hasHead == c.TiedHead {
			t.Errorf("%s: TiedHead is %v", name, c.TiedHead)
		}
		checkReferenceIDs(t, model, name)
	}
}

func TestStopsComeFromBothConfigs(t *testing.T) {
	dir := tinymodel.Copy(t, "llama")
	set(dir, "config.json", keys{"eos_token_id": 7})
	for _, c := range []struct {
		generation any
		want       []int32 // 2 is the tokenizer's own
	}{{[]int{7, 9}, []int32{2, 7, 9}}, {9, []int32{2, 7, 9}}, {nil, []int32{2, 7}}, {[]int{-1, 9999}, []int32{2, 7}}} {
		set(dir, "generation_config.json", keys{"eos_token_id": c.generation})
		if got := slices.Sorted(slices.Values(load(t, dir).Tokenizer.Marks().Stops)); !slices.Equal(got, c.want) {
			t.Errorf("%v: got %v, want %v", c.generation, got, c.want)
		}
	}
}

func TestHeadAgainstTheConfig(t *testing.T) {
	dir := tinymodel.Copy(t, "llama")
	set(dir, "config.json", keys{"tie_word_embeddings": false})
	wantError(t, load(t, dir).Tensors.Check(head, 288, 64), head)

	dir = tinymodel.Copy(t, "qwen3")
	set(dir, "config.json", keys{"tie_word_embeddings": true})
	if load(t, dir).Config.TiedHead {
		t.Error("a head that differs from the embedding was dropped")
	}
	// The data starts with the head and then the embedding, in the order of their names.
	file, size := must(os.ReadFile(filepath.Join(dir, weights))), 288*32*2
	data := file[8+int(file[0])+int(file[1])<<8:]
	copy(data[:size], data[size:])
	write(filepath.Join(dir, weights), file)
	if !load(t, dir).Config.TiedHead {
		t.Error("a copy of the embedding was kept as a head")
	}
	check(verify(t, dir))
	data[5*32*2]++ // in row 5 alone
	write(filepath.Join(dir, weights), file)
	wantError(t, verify(t, dir), "tie_word_embeddings")
}

func TestBrokenFolderIsExplained(t *testing.T) {
	const pointer = "version https://git-lfs.github.com/spec/v1\noid sha256:00\nsize 1\n"
	const shard = "model-00002-of-00002.safetensors"
	replace := func(name, text string) func(string) {
		return func(dir string) { write(filepath.Join(dir, name), []byte(text)) }
	}
	rename := func(from, to string) func(string) {
		return func(dir string) { check(os.Rename(filepath.Join(dir, from), filepath.Join(dir, to))) }
	}
	configure := func(changes keys) func(string) { return func(dir string) { set(dir, "config.json", changes) } }
	for _, c := range []struct {
		model  string
		damage func(dir string)
		want   []string
	}{
		{"llama", replace(weights, pointer), []string{weights, "Git LFS pointer", "git lfs pull"}},
		{"llama", replace(weights, "\n<!DOCTYPE html><html>"), []string{weights, "HTML page"}},
		{"llama", replace(weights, ""), []string{weights, "empty"}},
		{"llama", replace(weights, "Entry not found"), []string{weights, "not a safetensors file"}},
		{"llama", func(dir string) { check(os.Truncate(filepath.Join(dir, weights), 70000)) }, []string{weights, "truncated", "70000"}},
		{"llama", replace("config.json", pointer), []string{"config.json", "Git LFS pointer"}},
		{"llama", replace("config.json", "{\n\"a\": 1,\n}"), []string{"config.json", "line 3"}},
		{"llama", replace("generation_config.json", `{"eos_token_id": "</s>"}`), []string{"generation_config.json", "eos_token_id"}},
		{"llama", rename(weights, "pytorch_model.bin"), []string{"pytorch_model.bin", "save_pretrained"}},
		{"llama", rename(weights, "m.gguf"), []string{"m.gguf", "not a GGUF file"}},
		{"llama", rename(weights, "model (1).safetensors"), []string{"rename it"}},
		{"llama", rename("config.json", "config.txt"), []string{"no config.json"}},
		{"llama", rename("tokenizer.json", "tokenizer.model"), []string{"tokenizer.json"}},
		{"llama", configure(keys{"num_hidden_layers": 1}), []string{"model.layers.1.", "same model"}},
		{"llama", configure(keys{"vocab_size": 100}), []string{"275 tokens", "100"}},
		{"qwen2", configure(keys{"is_causal": false}), []string{"embedding model"}},
		{"llama-bias", configure(keys{"mlp_bias": false}), []string{"up_proj.bias"}},
		{"mistral", rename(shard, "gone"), []string{shard, "missing"}},
		{"mistral", rename(weights+".index.json", "gone"), []string{"index.json"}},
	} {
		dir := tinymodel.Copy(t, c.model)
		c.damage(dir)
		_, err := models.Load(dir)
		wantError(t, err, append(c.want, dir)...)
	}
	dir := tinymodel.Copy(t, "llama")
	_, err := models.Load(filepath.Dir(dir))
	wantError(t, err, "did you mean "+dir)
}

func TestTokenPastTheEmbeddingFailsOnlyWhenUsed(t *testing.T) {
	dir := tinymodel.Copy(t, "llama")
	tokens := load(t, dir).Tokenizer
	word := tokens.Piece(274)
	set(dir, "config.json", keys{"vocab_size": 274})
	tokens = load(t, dir).Tokenizer
	_, _, err := tokens.Encode(sapwood.Text("?"), []string{"!"})
	check(err)
	_, _, err = tokens.Encode(sapwood.Text(word), nil)
	wantError(t, err, "token 274")
	_, _, err = tokens.Encode(sapwood.Text("?"), []string{word})
	wantError(t, err, "token 274")
}

func TestIdentityFollowsWeightsAndConfig(t *testing.T) {
	dir := tinymodel.Copy(t, "llama")
	path, link := filepath.Join(dir, weights), filepath.Join(t.TempDir(), "link")
	check(os.Symlink(dir, link))
	identity := load(t, dir).Identity
	config := must(os.ReadFile(filepath.Join(dir, "config.json")))
	write(filepath.Join(dir, "config.json"), append([]byte("\ufeff"), bytes.ReplaceAll(config, []byte("\n"), []byte("\r\n"))...))
	if load(t, link).Identity != identity {
		t.Error("a link, a BOM or CRLF changed the identity")
	}
	write(filepath.Join(dir, "config.json"), config)
	for name, change := range map[string]func(){
		"config": func() { set(dir, "config.json", keys{"rms_norm_eps": 2e-5}) },
		"time":   func() { check(os.Chtimes(path, time.Time{}, must(os.Stat(path)).ModTime().Add(time.Second))) },
		"weights of the same size and time": func() {
			file, modified := must(os.ReadFile(path)), must(os.Stat(path)).ModTime()
			slices.Reverse(file[len(file)/2:])
			write(path, file)
			check(os.Chtimes(path, modified, modified))
		},
	} {
		before := load(t, dir).Identity
		if change(); load(t, dir).Identity == before {
			t.Errorf("the identity survived a change of %s", name)
		}
	}
}

func TestIdentitySurvivesAMovedCacheButNotARepair(t *testing.T) {
	h := newHub(t, "llama")
	damaged := bytes.Clone(h.file(weights))
	damaged[len(damaged)-1]++ // where no sample looks
	before := load(t, h.pull(nil))
	home := filepath.Join(t.TempDir(), "copy")
	check(os.CopyFS(home, os.DirFS(os.Getenv("HF_HOME"))))
	t.Setenv("HF_HOME", home)
	dir := h.pull(nil)
	if after := load(t, dir); after.Identity != before.Identity || after.Origin != before.Origin {
		t.Errorf("%s became %s, or its identity changed", before.Origin, after.Origin)
	}
	write(filepath.Join(dir, weights), damaged)
	if load(t, dir).Identity == load(t, h.pull(&models.Options{Update: true})).Identity {
		t.Error("what was converted from the damaged file would be used again")
	}
}

func BenchmarkCachedStart(b *testing.B) {
	must(models.Pull(b.Context(), tinymodel.Real, nil))
	for b.Loop() {
		check(must(models.Load(must(models.Pull(b.Context(), tinymodel.Real, nil)))).Tensors.Close())
	}
}
