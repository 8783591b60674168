package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"regexp"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/sapwood/sapwood"
	"github.com/sapwood/sapwood/engine"
	"github.com/sapwood/sapwood/engine/openai"
)

// A languageModel is local or remote.
type languageModel interface {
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
	if origin, remote := serverOf(name); remote {
		return f.openRemote(ctx, name, origin)
	}
	if _, err := os.Stat(name); err != nil && hostAndPort.MatchString(name) {
		return nil, fmt.Errorf("%q looks like a server's address; put http:// or https:// before it", name)
	}
	return engine.Open(ctx, name, &f.options)
}

func (f *modelFlags) openRemote(ctx context.Context, address, origin string) (languageModel, error) {
	modelOrigin, _ := serverOf(f.name)
	key, err := keyFor(origin, modelOrigin)
	if err != nil {
		return nil, err
	}
	model, err := openai.Open(ctx, address, &openai.Options{APIKey: key, Approximate: f.approximate})
	if refusal, ok := errors.AsType[*openai.Error](err); ok && refusal.Status == http.StatusUnauthorized {
		return nil, fmt.Errorf("%w: %s", err, keyAdvice(origin))
	}
	return model, err
}

// hostAndPort matches what the hub would take for a repository and its quantisation.
var hostAndPort = regexp.MustCompile(`^[\w.-]+:\d+($|[/#])`)

// serverOf tells a server's address from a model's name or its page on the hub. The
// origin is empty for an address that cannot be read.
func serverOf(name string) (origin string, remote bool) {
	name, _, _ = strings.Cut(strings.TrimSpace(name), "#")
	if lower := strings.ToLower(name); !strings.HasPrefix(lower, "http://") && !strings.HasPrefix(lower, "https://") {
		return "", false
	}
	address, err := url.Parse(name)
	if err != nil {
		return "", true
	}
	return originOf(address), !slices.Contains([]string{"huggingface.co", "www.huggingface.co", "hf.co"}, strings.ToLower(address.Host))
}
