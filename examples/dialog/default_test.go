//go:build full

package dialog_test

import (
	"testing"

	"github.com/sapwood/sapwood/engine"
)

func TestFullScriptsOnTheDefaultModel(t *testing.T) {
	m, err := engine.Open(t.Context(), "HuggingFaceTB/SmolLM2-1.7B-Instruct", &engine.Options{Encoder: engine.DefaultEncoder})
	must(t, err)
	defer m.Close()
	playAll(t, m)
}
