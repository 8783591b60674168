package remote

import "testing"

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
		{"https://api.openai.com=named", "https://api.openai.com/v1#gpt", "named"},
		{"b64==", model, "b64=="},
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
		if got, err := Key(c.address, model); got != c.want || err != nil {
			t.Errorf("with %q, %s gets %q, %v; want %q", c.keys, c.address, got, err, c.want)
		}
	}
	for _, keys := range []string{
		"two words", "https://example.com", "https://example.com = key", "ftp://example.com=key",
		"example.com=other", "http://gpu-box:8000=mine,https://example.com=other", "https://example.com=",
	} {
		t.Setenv("SAPWOOD_REMOTE_KEY", keys)
		if got, err := Key("http://gpu-box:8000", "http://gpu-box:8000"); err == nil {
			t.Errorf("%q gave the key %q", keys, got)
		}
	}
	for _, name := range []string{"https://huggingface.co/owner/name", "owner/name"} {
		if _, remote := Origin(name); remote {
			t.Errorf("%s was taken for a server", name)
		}
	}
}
