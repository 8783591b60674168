package models

import (
	"context"
	"errors"
	"log/slog"
	"path/filepath"
	"slices"
	"time"

	"github.com/sapwood/sapwood/models/internal/config"
	"github.com/sapwood/sapwood/models/internal/hub"
	"github.com/sapwood/sapwood/models/internal/modelfile"
)

const templateFile = "chat_template.jinja"

// optionalFiles are those of a language model that a repository may lack.
var optionalFiles = []string{tokenizerConfig, config.Generation, "special_tokens_map.json", templateFile}

// optionalPatience bounds the wait for files that a cached model can open without.
const optionalPatience = 5 * time.Second

// completeOptional asks for the stop tokens and the chat template of a cached model
// that lacks them, as one does after another program's download, or a proxy's 404.
// If the hub does not answer, the model opens as it is.
func completeOptional(ctx context.Context, repository *hub.Repository) {
	if hub.Offline() {
		return
	}
	wanted := []string{config.Generation}
	if !repository.Has(templateFile) && !hasInlineTemplate(repository.Dir()) {
		wanted = append(wanted, templateFile)
	}
	if config.HasVision(repository.Dir()) {
		wanted = append(wanted, visionFiles...)
	}
	ctx, cancel := context.WithTimeout(ctx, optionalPatience)
	defer cancel()
	for _, name := range slices.DeleteFunc(wanted, repository.Lacks) {
		if err := repository.Get(ctx, name); err != nil && !errors.Is(err, hub.ErrNotFound) {
			slog.WarnContext(ctx, "opening the model without a file that the hub may have", "error", err)
		}
	}
}

func hasInlineTemplate(dir string) bool {
	var settings struct {
		Template any `json:"chat_template"`
	}
	_ = modelfile.ReadJSON(filepath.Join(dir, tokenizerConfig), &settings) // loading reports a bad file
	return settings.Template != nil
}
