package server

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"mime/multipart"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/sapwood/sapwood"
	"github.com/sapwood/sapwood/internal/sound/wav"
)

// upload sends a form of fields such as "model=m". Headers come in pairs.
func upload(t *testing.T, h http.Handler, fields []string, headers ...string) *httptest.ResponseRecorder {
	var body bytes.Buffer
	form := multipart.NewWriter(&body)
	for _, field := range fields {
		name, value, _ := strings.Cut(field, "=")
		_ = form.WriteField(name, value) // into memory
	}
	_ = form.Close()
	return served(t.Context(), h, transcriptionsRoute.path, body.String(), append(headers, "Content-Type", form.FormDataContentType())...)
}

func echoHearing(_ context.Context, file io.Reader, language, hint string) (sapwood.Transcript, error) {
	sound, err := io.ReadAll(file)
	return sapwood.Transcript{Text: fmt.Sprintf("%s/%s/%s", sound, language, hint)}, err
}

func TestTranscriptionsTakeAFormUnderTheServersRules(t *testing.T) {
	h := New(&puppet{}, Options{Name: "m", Transcribe: echoHearing, MaxBodyBytes: 2000})
	w := upload(t, h, []string{"model=whisper-1", "file=sound", "language=en", "prompt=ward A", "keywords[]=lab", "temperature=0"})
	if got := w.Body.String(); got != `{"text":"sound/en/ward A, lab"}`+"\n" {
		t.Errorf("got %s", got)
	}
	if got := upload(t, h, []string{"file=sound", "response_format=text"}).Body.String(); got != "sound//\n" {
		t.Errorf("as text, got %s", got)
	}
	wantRejection(t, upload(t, h, []string{"model=m"}), 400, "file", "missing")
	wantRejection(t, upload(t, h, []string{"file=a", "response_format=srt"}), 400, "response_format", "json or text")
	wantRejection(t, upload(t, h, []string{"file=a", "stream=true"}), 400, "stream", "not supported")
	wantRejection(t, upload(t, h, []string{"file=" + strings.Repeat("a", 2000)}), 413, "", "limit")
	wantRejection(t, served(t.Context(), h, transcriptionsRoute.path, "{}"), 400, "", "multipart")
	wantRejection(t, upload(t, New(&puppet{}, Options{}), []string{"file=a"}), 400, "", "no recognizer")
	wantRejection(t, upload(t, New(&puppet{}, Options{Transcribe: echoHearing, APIKey: "key"}), []string{"file=a"}), 401, "", "key")
}

// hum gives half a second for each word, and fails at the word "fail".
func hum(_ context.Context, text string, deliver func(sapwood.Audio) error) error {
	for word := range strings.FieldsSeq(text) {
		if word == "fail" {
			return &sapwood.RequestError{Err: errors.New("no such word")}
		}
		if err := deliver(sapwood.Audio{Samples: make([]float32, 8000), Rate: 16_000}); err != nil {
			return err
		}
	}
	return nil
}

func TestSpeechIsWAVUnlessAskedOtherwiseAndNeverPassesForMP3(t *testing.T) {
	h := New(&puppet{}, Options{Name: "m", Synthesize: hum})
	speak := func(more string) *httptest.ResponseRecorder {
		return served(t.Context(), h, speechRoute.path, `{"model": "tts-1", "voice": "alloy", `+more+`}`)
	}
	w := speak(`"input": "a b", "speed": 1.0`)
	if samples, rate, err := wav.ReadAll(w.Body); len(samples) != 24_000 || rate != 24_000 || w.Header().Get("Content-Type") != "audio/wav" {
		t.Errorf("got %d samples at %d Hz, %v, %v", len(samples), rate, w.Header(), err)
	}
	if size := speak(`"input": "a b", "response_format": "pcm"`).Body.Len(); size != 48_000 {
		t.Errorf("a second of bare samples has %d bytes", size)
	}
	wantRejection(t, speak(`"input": "a", "response_format": "mp3"`), 400, "response_format", "wav or pcm")
	wantRejection(t, speak(`"input": "a", "speed": 2`), 400, "speed", "not supported")
	wantRejection(t, speak(`"input": "`+strings.Repeat("é", 4097)+`"`), 400, "input", "4096")
	wantRejection(t, speak(`"input": "fail"`), 400, "", "no such word")
}

func TestSpeechThatFailsMidwayDoesNotLookWhole(t *testing.T) {
	server := httptest.NewServer(New(&puppet{}, Options{Synthesize: hum}))
	defer server.Close()
	response, err := server.Client().Post(server.URL+speechRoute.path, "application/json", strings.NewReader(`{"input": "a fail"}`))
	if err != nil {
		t.Fatal(err)
	}
	defer response.Body.Close()
	if _, err := io.ReadAll(response.Body); !errors.Is(err, io.ErrUnexpectedEOF) {
		t.Errorf("reading it gave %v", err)
	}
}
