package decoder

import (
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/sapwood/sapwood/internal/testkit/tinymodel"
	"github.com/sapwood/sapwood/models"
)

func TestTheSampleDoesNotDependOnTheDay(t *testing.T) {
	var samples [][]int32
	for _, date := range []string{"{{ strftime_now('%Y-%m-%d') }}", "2026-01-01"} {
		folder := tinymodel.Copy(t, "llama")
		if err := os.WriteFile(filepath.Join(folder, "chat_template.jinja"), []byte(date+"{{ messages[0].content }}"), 0o600); err != nil {
			t.Fatal(err)
		}
		source, err := models.Load(folder)
		if err != nil {
			t.Fatal(err)
		}
		samples = append(samples, sampleBatch(source.Tokenizer, source.Config.Context).Tokens)
		source.Tensors.Close()
	}
	if !slices.Equal(samples[0], samples[1]) {
		t.Error("the sample has today's date in it")
	}
}
