package main

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/sapwood/sapwood/internal/testkit/tinymodel"
)

func TestPullTellsWhisperByItsConfigAndNotByItsName(t *testing.T) {
	whisper, _ := execute(t, 0, "", "pull", "openai/whisper-tiny")
	config := filepath.Join(strings.TrimSpace(whisper), "config.json")

	cacheTiny(t, "a/horse-whisperer")
	execute(t, 0, "", "pull", "a/horse-whisperer")

	tinymodel.InHubCache(t, "a/ears", map[string]string{"config.json": config})
	if _, errs := execute(t, 1, "", "pull", "a/ears"); !strings.Contains(errs, "generation_config.json") {
		t.Errorf("it did not ask for Whisper's files: %s", errs)
	}
}
