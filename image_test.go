package sapwood

import (
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"math/rand/v2"
	"strings"
	"testing"
)

func TestAnImageSurvivesJSON(t *testing.T) {
	random := rand.NewChaCha8([32]byte{1})
	for start, kind := range map[string]string{"\x89PNG\r\n\x1a\n": "png", "\xff\xd8\xff": "jpeg", "GIF89a": "gif", "RIFF....WEBP": "webp"} {
		for size := range 20 {
			rest := make([]byte, size)
			_, _ = random.Read(rest)
			file := append([]byte(start), rest...)
			image, err := ReadImage(bytes.NewReader(file))
			if err != nil || image.MediaType() != "image/"+kind || !bytes.Equal(image.Bytes(), file) {
				t.Fatalf("%q is %v, %v", file, image, err)
			}
			if image.Sum() != sha256.Sum256(file) {
				t.Fatalf("the sum of %q is not its SHA-256, which recordings hold", file)
			}
			sent, got := Message{Role: User, Content: "Look", Image: image}, Message{}
			text, _ := json.Marshal(sent)
			if err := json.Unmarshal(text, &got); err != nil || got != sent {
				t.Fatalf("%s came back as %v, %v", text, got, err)
			}
		}
	}
	if text, _ := json.Marshal(Message{Role: User, Content: "Hi"}); string(text) != `{"Role":"user","Content":"Hi"}` {
		t.Errorf("with no image, a message is %s", text)
	}
}

func TestWhatIsNoImageIsRefused(t *testing.T) {
	read := func(file string) error {
		_, err := ReadImage(strings.NewReader(file))
		return err
	}
	for want, err := range map[string]error{
		"is empty":            read(""),
		`starts with "<html>`: read("<html><body>Not found"),
		"not a PNG":           read("RIFF....WAVE"),
		"a HEIC or AVIF":      read("\x00\x00\x00\x18ftypheic"),
		"HEIC or AVIF image":  read("\x00\x00\x00\x1cftypavif"),
		"limit of 20 MiB":     read("GIF89a" + strings.Repeat(" ", maxImage)),
		"is not an image":     new(Image).UnmarshalText([]byte("puppy.png")),
		"illegal base64":      new(Image).UnmarshalText([]byte("data:image/png;base64,????")),
	} {
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}
