package models_test

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"testing"

	"github.com/sapwood/sapwood/internal/testkit/tinymodel"
	"github.com/sapwood/sapwood/models"
)

// verify opens a model as far as the start of its conversion.
func verify(t *testing.T, name string) error {
	path, err := models.Pull(t.Context(), name, nil)
	if err != nil {
		return err
	}
	model, err := models.Load(path)
	if err != nil {
		return err
	}
	defer model.Tensors.Close()
	return model.Verify(t.Context(), nil)
}

// flip changes one bit of a file, so many hundredths of the way into it.
func flip(path string, percent int) {
	content := must(os.ReadFile(path))
	content[(len(content)-1)*percent/100] ^= 1
	write(path, content)
}

var advice = regexp.MustCompile(`"sapwood pull --update ([^"]+)"`)

// repair does as an error advises.
func repair(t *testing.T, err error) {
	t.Helper()
	match := advice.FindStringSubmatch(fmt.Sprint(err))
	if match == nil {
		t.Fatalf("got error %v, with no way to repair", err)
	}
	must(models.Pull(t.Context(), match[1], &models.Options{Update: true}))
}

func TestDamageToAnyFileIsNamedAndTheAdviceRepairsIt(t *testing.T) {
	h := newHub(t, "mistral")
	h.push(map[string][]byte{
		"chat_template.jinja":     []byte("{{ messages[0].content }}"),
		"special_tokens_map.json": []byte(`{"pad_token": "</s>"}`),
		"m-00001-of-00002.gguf":   must(os.ReadFile(tinymodel.GGUF(t, "mistral-00001-of-00002"))),
		"m-00002-of-00002.gguf":   must(os.ReadFile(tinymodel.GGUF(t, "mistral-00002-of-00002"))),
	})
	const gguf = mockID + ":m-00001-of-00002.gguf"
	dir := h.pull(nil)
	check(verify(t, gguf))
	blobs := map[string]string{}
	for _, entry := range must(os.ReadDir(dir)) {
		blobs[entry.Name()] = h.blob(entry.Name())
	}
	h.push(map[string][]byte{"config.json": []byte("a repair does not move to this commit")})

	for file, blob := range blobs {
		name := mockID
		if filepath.Ext(file) == ".gguf" {
			name = gguf
		}
		for _, percent := range []int{0, 60, 100} {
			flip(blob, percent)
			err := verify(t, name)
			wantError(t, err, file, "damaged")
			repair(t, err)
			if err := verify(t, name); err != nil {
				t.Fatalf("%s after its repair: %v", file, err)
			}
		}
	}
}

func TestBlobIsVerifiedHoweverItIsReached(t *testing.T) {
	h := newHub(t, "llama")
	content := must(os.ReadFile(tinymodel.GGUF(t, "llama")))
	h.push(map[string][]byte{"m.gguf": content})
	inSnapshot := must(models.Pull(t.Context(), mockID+":m.gguf", nil))
	elsewhere := t.TempDir()
	check(os.Symlink(inSnapshot, filepath.Join(elsewhere, "link.gguf")))
	check(os.Symlink(filepath.Dir(inSnapshot), filepath.Join(elsewhere, "folder")))
	ollama := filepath.Join(elsewhere, "blobs", fmt.Sprintf("sha256-%x", sha256.Sum256(content)))
	write(ollama, content)
	t.Chdir(elsewhere)

	names := []string{h.blob("m.gguf"), "link.gguf", "folder/m.gguf", ollama}
	for _, name := range names {
		check(verify(t, name))
	}
	flip(h.blob("m.gguf"), 100)
	flip(ollama, 100)
	for _, name := range names {
		wantError(t, verify(t, name), "checksum")
	}
}

func TestDamagedTokenizerOfAConvertedGGUFChangesItsDigests(t *testing.T) {
	h := newHub(t, "llama")
	content := must(os.ReadFile(tinymodel.GGUF(t, "llama")))
	h.push(map[string][]byte{"m.gguf": content})
	path := must(models.Pull(t.Context(), mockID+":m.gguf", nil))
	before := load(t, path).Digests
	write(h.blob("m.gguf"), bytes.Replace(content, []byte("messages"), []byte("massages"), 1))
	if load(t, path).Digests == before {
		t.Error("the converted weights would be used, and the file never verified")
	}
}
