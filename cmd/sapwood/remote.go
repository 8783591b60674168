package main

import (
	"context"
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"github.com/sapwood/sapwood"
	"github.com/sapwood/sapwood/cmd/sapwood/internal/remote"
	"github.com/sapwood/sapwood/engine/openai"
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

func (f *modelFlags) openAny(ctx context.Context, name string) (languageModel, error) {
	if remote.LacksScheme(name) {
		return nil, fmt.Errorf("%q looks like a server's address; put http:// or https:// before it", name)
	}
	if _, isServer := remote.Origin(name); !isServer {
		return f.openLocal(ctx, name)
	}
	key, err := remote.Key(name, f.name)
	if err != nil {
		return nil, err
	}
	return openai.Open(ctx, name, &openai.Options{APIKey: key, Approximate: f.approximate})
}
