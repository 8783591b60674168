package main

import (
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

func TestAKeyGoesOnlyToItsOwnServer(t *testing.T) {
	t.Setenv("SAPWOOD_API_KEY", "serve")
	t.Setenv("OPENAI_API_KEY", "openai")
	t.Setenv("HF_TOKEN", "hub")
	const model = "http://gpu-box:8000/v1#a"
	for _, c := range []struct{ keys, address, want string }{
		{"", model, ""},
		{"mine", model, "mine"},
		{"mine\r\n", "HTTP://GPU-box:8000#b", "mine"},
		{"mine", "http://gpu-box:8001", ""},
		{"mine", "https://gpu-box:8000", ""},
		{"mine", "https://API.openai.com:443/v1#gpt", "openai"},
		{"mine", "https://router.huggingface.co/v1#a/b", "hub"},
		{"mine", "http://api.openai.com/v1", ""},
		{"mine", "https://api.openai.com.example.com/v1", ""},
		{"mine", "https://api.openaİ.com/v1", ""},
		{"mine https://example.com/v1=b64==", "https://example.com:443", "b64=="},
		{"mine https://example.com=other", model, "mine"},
		{"https://example.com=other", model, ""},
		{"mine http://gpu-box:8000=named", model, "named"},
		{"https://example.com=other", "http://example.com", ""},
	} {
		t.Setenv("SAPWOOD_REMOTE_KEY", c.keys)
		origin, _ := serverOf(c.address)
		modelOrigin, _ := serverOf(model)
		if got, err := keyFor(origin, modelOrigin); got != c.want || err != nil {
			t.Errorf("with %q, %s gets %q, %v; want %q", c.keys, c.address, got, err, c.want)
		}
	}
	for _, keys := range []string{"two words", "https://example.com", "https://example.com = key", "ftp://example.com=key"} {
		t.Setenv("SAPWOOD_REMOTE_KEY", keys)
		if got, err := keyFor("http://gpu-box:8000", "http://gpu-box:8000"); err == nil {
			t.Errorf("%q gave the key %q", keys, got)
		}
	}
	for _, name := range []string{"https://huggingface.co/owner/name", "owner/name"} {
		if _, remote := serverOf(name); remote {
			t.Errorf("%s was taken for a server", name)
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
		w.WriteHeader(http.StatusUnauthorized)
	}))
	defer server.Close()
	if _, said := execute(t, 1, "", "generate", "-m", server.URL, "Hi"); !strings.Contains(said, "SAPWOOD_REMOTE_KEY to "+server.URL+"=KEY") {
		t.Errorf("it said %s", said)
	}
}
