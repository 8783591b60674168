package main

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/sapwood/sapwood/engine"
	"github.com/sapwood/sapwood/engine/openai"
	"github.com/sapwood/sapwood/internal/testkit/tinymodel"
)

func TestCommandsGiveTheSameOnARemoteModel(t *testing.T) {
	t.Setenv("SAPWOOD_CACHE", t.TempDir())
	t.Setenv("SAPWOOD_REMOTE_KEY", "right")
	folder, files := tinymodel.Dir(t, "qwen3"), t.TempDir()
	model, err := engine.Open(t.Context(), folder, nil)
	if err != nil {
		t.Fatal(err)
	}
	defer model.Close()
	server := httptest.NewServer(openai.NewHandler(model, &openai.HandlerOptions{APIKey: "right"}))
	defer server.Close()
	write := func(name, text string) string {
		if err := os.WriteFile(filepath.Join(files, name), []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
		return filepath.Join(files, name)
	}
	file := write("tree.xml", `<root BTCPP_format="4"><BehaviorTree ID="a"><Generate input="Hi" max_tokens="5" output="{said}"/></BehaviorTree></root>`)

	for _, args := range [][]string{
		{"score", "--json", "--prompt", "Go", " left", " right"},
		{"generate", "--json", "-n", "5", "Hi"},
		{"likelihood"},
		{"tree", "run", file, "--board"},
	} {
		want, _ := execute(t, 0, "Hello there", append(args, "-m", folder)...)
		if got, _ := execute(t, 0, "Hello there", append(args, "-m", server.URL)...); got != want || got == "" {
			t.Errorf("%q:\ngot  %s\nwant %s", args, got, want)
		}
	}
	for _, name := range []string{folder, server.URL} {
		if _, said := execute(t, 1, "", "generate", "-m", name, "--image", write("dog.gif", "GIF89a"), "A puppy?"); !strings.Contains(said, "reads only text") {
			t.Errorf("an image for %s gave %s", name, said)
		}
	}
	t.Setenv("SAPWOOD_REMOTE_KEY", "mistaken")
	if _, said := execute(t, 1, "", "classify", "-m", server.URL); !strings.Contains(said, "check the API key: set SAPWOOD_REMOTE_KEY") || strings.Contains(said, "mistaken") {
		t.Errorf("a wrong key gave %s", said)
	}
}

func TestAnAddressWithNoSchemeIsNotLookedUpOnTheHub(t *testing.T) {
	t.Setenv("HF_HUB_OFFLINE", "1")
	for name, want := range map[string]bool{"localhost:0": true, "127.0.0.1:0/v1#a/b": true, "owner/name:16": false, "name:4bit": false} {
		if _, said := execute(t, 1, "", "generate", "-m", name, "Hi"); strings.Contains(said, "put http://") != want {
			t.Errorf("%s gave %s", name, said)
		}
	}
}

func TestTheServersOwnKeyIsSentNowhere(t *testing.T) {
	t.Setenv("SAPWOOD_API_KEY", "protects-serve")
	t.Setenv("SAPWOOD_REMOTE_KEY", "")
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if sent := r.Header.Get("Authorization"); sent != "" {
			t.Errorf("it sent %q", sent)
		}
		if r.URL.Path == "/v1/models" { // llama.cpp lists its model without a key
			fmt.Fprint(w, `{"data": [{"id": "a"}]}`)
			return
		}
		w.WriteHeader(http.StatusUnauthorized)
	}))
	defer server.Close()
	if _, said := execute(t, 1, "", "generate", "-m", server.URL, "Hi"); !strings.Contains(said, "SAPWOOD_REMOTE_KEY to ADDRESS=KEY") {
		t.Errorf("it said %s", said)
	}
}
