package main

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/sapwood/sapwood/engine/speech"
)

func TestTranscribeGivesEachFileALineAndGoesOnPastABadOne(t *testing.T) {
	folder := t.TempDir()
	said, song := filepath.Join(folder, "said.wav"), filepath.Join(folder, "song.wav")
	voice := steadyVoice(t, "en_US-ljspeech-medium")
	execute(t, 0, "", "say", "--voice", voice, "-o", said, "The children are playing in the garden.")
	piped, _ := execute(t, 0, "", "say", "--voice", voice, "-o", "-", "My sister is coming to dinner.")
	if err := os.WriteFile(song, []byte("\x00\x00\x00\x20ftypM4A "), 0o666); err != nil {
		t.Fatal(err)
	}
	out, errs := execute(t, 1, piped, "transcribe", "-m", "tiny", said, song, "-")
	if lines := strings.Split(out, "\n"); len(lines) != 4 || !strings.Contains(lines[0], "garden") || lines[1] != "" || !strings.Contains(lines[2], "sister") {
		t.Errorf("printed %q", out)
	}
	if !strings.Contains(errs, "song.wav: this is MP4 or M4A") || !strings.Contains(errs, "1 of 3 files failed") {
		t.Errorf("said %q", errs)
	}
	// The file is looked at before the model is.
	if _, errs := execute(t, 1, "", "transcribe", "-m", filepath.Join(folder, "none"), song); !strings.Contains(errs, "M4A") {
		t.Errorf("said %q", errs)
	}
}

func TestCtrlCDoesNotWaitForAPipesWriter(t *testing.T) {
	pipe := filepath.Join(t.TempDir(), "pipe.wav")
	if err := syscall.Mkfifo(pipe, 0o666); err != nil {
		t.Fatal(err)
	}
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	done := make(chan error, 1)
	go func() { done <- transcribeFile(ctx, nil, pipe, speech.WAVRequest{}) }()
	select {
	case err := <-done:
		if !errors.Is(err, context.Canceled) {
			t.Errorf("got %v", err)
		}
	case <-time.After(time.Minute):
		t.Error("it still waits")
	}
}
