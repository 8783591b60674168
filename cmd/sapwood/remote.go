package main

import (
	"context"
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"github.com/sapwood/sapwood"
	"github.com/sapwood/sapwood/cmd/sapwood/internal/remote"
	"github.com/sapwood/sapwood/engine"
	"github.com/sapwood/sapwood/engine/openai"
	"github.com/sapwood/sapwood/models"
)

// A languageModel is local or remote.
type languageModel interface {
	sapwood.Decider
	sapwood.Chooser
	sapwood.Scorer
	sapwood.Generator
	sapwood.TextScorer
	io.Closer
}

// addAnyModelFlags is addModelFlags for a command that can also use a remote model.
func addAnyModelFlags(command *cobra.Command) *modelFlags {
	f := addModelFlags(command)
	command.Flags().Lookup("model").Usage = "a Hugging Face id (with :QUANT for GGUF), a folder, a GGUF or packed file, or a server's URL (with #MODEL if it has several)"
	command.Flags().BoolVar(&f.approximate, "approximate", false, "let a server that cannot score estimate a choice from the first tokens of its reply")
	return f
}

// canHaveEncoder gets the default encoder for a local model. A machine that has the model and no
// network does without.
func (f *modelFlags) canHaveEncoder(ctx context.Context, name string) bool {
	_, isServer := remote.Origin(name)
	if isServer || remote.LacksScheme(name) || f.options.Encoder != "" {
		return false
	}
	_, err := models.PullEncoder(ctx, engine.DefaultEncoder, &models.Options{Progress: display.Report})
	if err != nil && ctx.Err() == nil {
		notice("going on without an encoder, as with --encoder none: %v", err)
	}
	return err == nil
}

func (f *modelFlags) openAny(ctx context.Context, name string) (languageModel, error) {
	if remote.LacksScheme(name) {
		return nil, fmt.Errorf("%q looks like a server's address; put http:// or https:// before it", name)
	}
	if _, isServer := remote.Origin(name); !isServer {
		return engine.Open(ctx, name, f.engineOptions())
	}
	key, err := remote.Key(name, f.name)
	if err != nil {
		return nil, err
	}
	return openai.Open(ctx, name, &openai.Options{APIKey: key, Approximate: f.approximate})
}
