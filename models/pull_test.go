package models_test

import (
	"bytes"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/sapwood/sapwood"
	"github.com/sapwood/sapwood/internal/testkit/tinymodel"
	"github.com/sapwood/sapwood/models"
)

func TestPullWritesTheStandardLayout(t *testing.T) {
	h := newHub(t, "llama")
	last := map[string]sapwood.Progress{}
	dir := h.pull(&models.Options{Progress: func(p sapwood.Progress) { last[p.Step] = p }})
	if want := filepath.Join(h.cache, "snapshots", h.commit); dir != want {
		t.Errorf("got %s, want %s", dir, want)
	}
	if ref := string(must(os.ReadFile(filepath.Join(h.cache, "refs", "main")))); ref != h.commit {
		t.Errorf("refs/main holds %q", ref)
	}
	for _, name := range []string{"config.json", "generation_config.json", "tokenizer.json", "tokenizer_config.json", weights} {
		if target := must(os.Readlink(filepath.Join(dir, name))); target != "../../blobs/"+digest(name, h.file(name)) {
			t.Errorf("%s links to %s", name, target)
		}
		if p := last["download "+name]; p.Done != p.Total || p.Total != int64(len(h.file(name))) {
			t.Errorf("the last report of %s is %+v", name, p)
		}
	}
}

func TestOnlyTheShardsInTheIndexAreFetched(t *testing.T) {
	h := newHub(t, "mistral")
	h.pull(nil)
	if shards, others := h.asked("GET model-0000"), h.asked("GET consolidated")+h.asked("GET README"); shards != 2 || others != 0 {
		t.Errorf("requests: %v", h.requests)
	}
}

func TestCachedModelNeedsNoRequestAndNoWrite(t *testing.T) {
	for _, model := range []string{"llama", "mistral"} {
		h := newHub(t, model)
		dir := h.pull(nil)
		// Other programs leave no record of absent files, and a cache may be copied
		// without its locks. That neither comes back shows that nothing is written.
		extras := []string{filepath.Join(h.cache, ".no_exist"), filepath.Join(h.cache, "..", ".locks")}
		for _, extra := range extras {
			check(os.RemoveAll(extra))
		}
		before := h.asked("")
		for _, name := range []string{mockID, " " + mockID + "/\n", mockID + "@main", mockID + "@" + h.commit, "hf://" + mockID, "hf.co/" + mockID,
			"https://huggingface.co/" + mockID + "?library=transformers", "https://huggingface.co/" + mockID + "/blob/main/config.json"} {
			if got, err := models.Pull(t.Context(), name, nil); got != dir {
				t.Errorf("%q: got %q, %v", name, got, err)
			}
		}
		if h.asked("") != before || slices.ContainsFunc(extras, exists) {
			t.Errorf("the hub was asked, or the cache written: %v", h.requests[before:])
		}
	}
}

func TestCacheWithoutItsChatTemplateIsCompleted(t *testing.T) {
	h := newHub(t, "llama")
	h.pull(&models.Options{Files: []string{"config.json", "tokenizer.json", weights}})
	if dir := h.pull(nil); !exists(filepath.Join(dir, "tokenizer_config.json")) || h.asked("GET "+weights) != 1 {
		t.Errorf("requests: %v", h.requests)
	}
}

func TestOnlyTheHubsOwn404IsRemembered(t *testing.T) {
	h := newHub(t, "llama")
	h.push(map[string][]byte{"tokenizer_config.json": []byte("{}"), "chat_template.jinja": []byte("{{ messages }}")})
	hidden := []string{"chat_template.jinja", "generation_config.json"}
	h.on(func(w http.ResponseWriter, r *http.Request) bool {
		if !slices.Contains(hidden, path.Base(r.URL.Path)) {
			return false
		}
		http.NotFound(w, r)
		return true
	})
	dir := h.pull(nil)
	if absent := must(os.ReadDir(filepath.Join(h.cache, ".no_exist", h.commit))); len(absent) != 1 || absent[0].Name() != "special_tokens_map.json" {
		t.Errorf("recorded as absent: %v", absent)
	}

	h.on(func(w http.ResponseWriter, _ *http.Request) bool { w.WriteHeader(http.StatusForbidden); return true })
	h.pull(nil) // a hub that refuses does not keep a cached model from opening
	h.on(nil)
	h.pull(nil)
	for _, name := range hidden {
		if !exists(filepath.Join(dir, name)) {
			t.Errorf("%s was lost to a proxy's 404", name)
		}
	}
}

func TestOfflineNeverAsks(t *testing.T) {
	h := newHub(t, "llama")
	t.Setenv("HF_HUB_OFFLINE", "True")
	h.fail(nil, "HF_HUB_OFFLINE")
	h.fail(&models.Options{Update: true}, "HF_HUB_OFFLINE")
	if h.asked("") != 0 {
		t.Errorf("requests: %v", h.requests)
	}
	t.Setenv("HF_HUB_OFFLINE", "0")
	h.pull(nil)
	t.Setenv("HF_HUB_OFFLINE", "1")
	h.pull(nil)
}

func TestCacheFollowsTheEnvironment(t *testing.T) {
	h := newHub(t, "llama")
	home := t.TempDir()
	t.Setenv("HF_HOME", "")
	t.Setenv("XDG_CACHE_HOME", "")
	for _, c := range []struct{ variable, value, want string }{ // each overrides those before it
		{"HOME", home, ".cache/huggingface/hub"},
		{"XDG_CACHE_HOME", home + "/xdg", "xdg/huggingface/hub"},
		{"HF_HOME", "~/my models", "my models/hub"},
		{"HF_HUB_CACHE", home + "/flat/", "flat"},
	} {
		t.Setenv(c.variable, c.value)
		if dir := h.pull(nil); !strings.HasPrefix(dir, filepath.Join(home, c.want, "models--")) {
			t.Errorf("%s: got %s", c.variable, dir)
		}
	}
}

func TestFailedUpdateLeavesTheOlderModel(t *testing.T) {
	h := newHub(t, "llama")
	old := h.pull(nil)
	changed := bytes.Clone(h.file(weights))
	changed[len(changed)-2]++
	h.push(map[string][]byte{weights: changed})
	h.onWeights(func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusForbidden) })
	h.fail(&models.Options{Update: true}, "403")
	if dir := must(models.Pull(t.Context(), mockID, nil)); dir != old {
		t.Errorf("after a failed update, got %s", dir)
	}
	if updated := h.pull(&models.Options{Update: true}); updated == old || h.pull(nil) != updated || h.asked("GET config.json") != 1 {
		t.Errorf("updated to %s by %v", updated, h.requests)
	}
}

func TestUpdateRepairsDamage(t *testing.T) {
	h := newHub(t, "llama")
	dir := h.pull(nil)
	write(h.blob(weights), make([]byte, len(h.file(weights))))
	write(h.blob("config.json"), nil)
	_, err := models.Load(dir)
	wantError(t, err, "config.json", "pull --update")
	h.pull(&models.Options{Update: true})
}

func TestAllFilesComeFromOneCommit(t *testing.T) {
	h := newHub(t, "llama")
	h.on(func(_ http.ResponseWriter, r *http.Request) bool {
		if path.Base(r.URL.Path) == "tokenizer.json" {
			h.push(map[string][]byte{weights: []byte("pushed meanwhile")})
		}
		return false
	})
	load(t, must(models.Pull(t.Context(), mockID, nil)))
}

func TestGettingANewerFileLeavesTheOthersUsableOffline(t *testing.T) {
	h := newHub(t, "llama")
	old := &models.Options{Files: []string{"a.json", "a.gguf"}}
	large := make([]byte, 17<<20)
	h.push(map[string][]byte{"a.json": []byte("a"), "a.gguf": large, "b.gguf": []byte("b")})
	h.pull(old)
	h.pull(&models.Options{Files: []string{"b.gguf"}})
	h.push(map[string][]byte{"a.json": []byte("changed"), "b.gguf": append(large, 1), "new.onnx": []byte("new")})
	dir := h.pull(&models.Options{Files: []string{"new.onnx"}})
	if exists(filepath.Join(dir, "b.gguf")) {
		t.Error("changed weights were downloaded unasked")
	}
	t.Setenv("HF_HUB_OFFLINE", "1")
	h.pull(old)
}

func TestFilesAreAddedToTheCachedCommitWhereItHasThem(t *testing.T) {
	h := newHub(t, "llama")
	voice := func(name string) *models.Options { return &models.Options{Files: []string{name}} }
	h.push(map[string][]byte{"en/a.onnx": []byte("a"), "pt/tugão b.onnx": []byte("b")})
	first := h.pull(voice("en/a.onnx"))
	h.push(map[string][]byte{"en/new.onnx": []byte("new")})
	if dir := h.pull(voice("pt/tugão b.onnx")); dir != first || string(must(os.ReadFile(filepath.Join(dir, "pt/tugão b.onnx")))) != "b" {
		t.Errorf("got %s, want %s", dir, first)
	}
	if dir := h.pull(voice("en/new.onnx")); !exists(filepath.Join(dir, "en/new.onnx")) {
		t.Errorf("%s lacks the newer file", dir)
	}
	h.fail(voice("en/none.onnx"), "en/none.onnx", "not found")
	h.fail(voice("../outside"), "not a path inside")
	if h.asked("GET") != 3 {
		t.Errorf("requests: %v", h.requests)
	}
}

func TestUnusableRepositoryIsRefusedBeforeItsWeights(t *testing.T) {
	for want, change := range map[string]map[string][]byte{
		"GPT2LMHeadModel":   {"config.json": []byte(`{"model_type": "gpt2", "architectures": ["GPT2LMHeadModel"]}`)},
		"GGUF":              {"config.json": nil},
		"tokenizer.json":    {"tokenizer.json": nil},
		"pytorch_model.bin": {weights: nil},
		"not a path inside": {weights: nil, weights + ".index.json": []byte(`{"weight_map": {"a": "../../model.safetensors"}}`)},
	} {
		h := newHub(t, "llama")
		h.push(change)
		h.fail(nil, want)
		if h.asked("GET "+weights) != h.asked("GET "+weights+".index.json") {
			t.Errorf("%s: requests: %v", want, h.requests)
		}
	}
}

func TestGatedRepositoryIsExplainedAndNotRetried(t *testing.T) {
	for _, code := range []int{http.StatusUnauthorized, http.StatusForbidden} {
		h := newHub(t, "llama")
		h.on(func(w http.ResponseWriter, _ *http.Request) bool { w.WriteHeader(code); return true })
		h.fail(nil, fmt.Sprint(code), "HF_TOKEN", "terms")
		if h.asked("") != 1 {
			t.Errorf("requests: %v", h.requests)
		}
	}
}

func TestTokenGoesToTheHubAlone(t *testing.T) {
	for variable, want := range map[string]string{"": "hf_file", "hf_variable\r\n": "hf_variable"} {
		h := newHub(t, "llama")
		write(filepath.Join(os.Getenv("HF_HOME"), "token"), []byte("\ufeffhf_file\r\n"))
		t.Setenv("HF_TOKEN", variable)
		h.pull(nil)
		if !maps.Equal(h.tokens, map[string]bool{"hub Bearer " + want: true, "cdn ": true}) {
			t.Errorf("hosts and their tokens: %v", h.tokens)
		}
	}
}

func TestTokenIsWithheldOnRequest(t *testing.T) {
	h := newHub(t, "llama")
	write(filepath.Join(os.Getenv("HF_HOME"), "token"), []byte("hf_file"))
	t.Setenv("HF_TOKEN", "hf_variable")
	t.Setenv("HF_HUB_DISABLE_IMPLICIT_TOKEN", "ON")
	h.pull(nil)
	if !maps.Equal(h.tokens, map[string]bool{"hub ": true, "cdn ": true}) {
		t.Errorf("hosts and their tokens: %v", h.tokens)
	}
	h.on(func(w http.ResponseWriter, _ *http.Request) bool { w.WriteHeader(http.StatusUnauthorized); return true })
	h.fail(&models.Options{Update: true}, "HF_HUB_DISABLE_IMPLICIT_TOKEN")
}

func TestServersNamesStayOutOfPaths(t *testing.T) {
	valid := strings.Repeat("a", 40)
	for _, c := range []struct{ commit, etag, want string }{
		{"../../outside", valid, "X-Repo-Commit"},
		{"", "", "sign-in page"},
		{valid, `"../../outside"`, "checksum"},
	} {
		h := newHub(t, "llama")
		h.on(func(w http.ResponseWriter, _ *http.Request) bool {
			w.Header().Set("X-Repo-Commit", c.commit)
			w.Header().Set("ETag", c.etag)
			return true
		})
		h.fail(nil, c.want)
		if written := must(os.ReadDir(os.Getenv("HF_HOME"))); len(written) > 0 {
			t.Errorf("wrote %v", written)
		}
	}
}

func TestMirrorThatAnswersDirectlyAndGivesNoSizes(t *testing.T) {
	h := newHub(t, "llama")
	h.on(func(w http.ResponseWriter, r *http.Request) bool {
		name := path.Base(r.URL.Path)
		if h.file(name) == nil {
			return false
		}
		w.Header().Set("X-Repo-Commit", h.commit)
		w.Header().Set("ETag", `W/"`+digest(name, h.file(name))+`"`)
		w.(http.Flusher).Flush()
		_, _ = w.Write(h.file(name))
		return true
	})
	h.pull(nil)
}

func TestLocalNames(t *testing.T) {
	h := newHub(t, "llama")
	dir := tinymodel.Copy(t, "llama")
	write(filepath.Join(dir, "other.safetensors"), h.file(weights))
	write(filepath.Join(dir, "m.gguf"), []byte("GGUF\x03"))
	t.Setenv("HOME", filepath.Dir(dir))
	t.Chdir(filepath.Dir(dir))
	for name, want := range map[string]string{
		dir: dir, dir + "/": dir + "/", dir + " \n": dir, "~/llama": dir, "llama": "llama",
		dir + "/config.json": dir, "llama/" + weights: "llama", "llama/m.gguf": "llama/m.gguf",
	} {
		if got, err := models.Pull(t.Context(), name, nil); got != want {
			t.Errorf("%q: got %q, %v", name, got, err)
		}
	}
	for name, want := range map[string]string{
		" ": "no model is named", dir + "x": "no such folder", "./lama": "no such folder", "~/lama": "no such folder",
		"m.gguf": "no such folder", "llama/other.safetensors": "is in " + weights,
		mockID + "@../x": "branch", "https://huggingface.co/datasets/a/b": "not the address of a model",
		os.Getenv("HF_ENDPOINT") + mockID: "HF_ENDPOINT",
	} {
		_, err := models.Pull(t.Context(), name, nil)
		wantError(t, err, want)
	}
	_, err := models.Pull(t.Context(), dir, &models.Options{Files: []string{"voice.onnx"}})
	wantError(t, err, "voice.onnx")
	if len(h.tokens) != 0 {
		t.Error("the hub was asked")
	}
	_, err = models.Pull(t.Context(), "models/lama", nil)
	wantError(t, err, "no such folder", "not found on the hub")
}

func TestRealModelPullsAndLoads(t *testing.T) {
	dir, err := models.Pull(t.Context(), tinymodel.Real, nil)
	if err != nil {
		t.Fatal(err)
	}
	model := load(t, dir)
	if c := model.Config; c.Layers != 30 || c.Width != 576 || c.KVHeads != 3 || !c.TiedHead {
		t.Errorf("config: %+v", c)
	}
	check(errors.Join(model.Tensors.Check(embedding, 49152, 576), model.Tensors.Check("model.layers.29.mlp.down_proj.weight", 576, 1536)))
	checkReferenceIDs(t, model, tinymodel.Real)
}
