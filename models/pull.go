package models

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"

	"github.com/sapwood/sapwood"
	"github.com/sapwood/sapwood/models/internal/config"
	"github.com/sapwood/sapwood/models/internal/hub"
	"github.com/sapwood/sapwood/models/internal/safetensors"
)

// Options adjust [Pull]. The zero value, or nil, gets a language model.
type Options struct {
	// Files are the exact paths to get from the repository, such as those of a
	// voice. With none, Pull gets what a language model needs.
	Files []string
	// Update asks the hub for the revision's newest commit even if the model is
	// cached. It also verifies the cached files, and replaces damaged ones.
	Update bool
	// Progress, if set, is told of each download, on the caller's goroutine.
	Progress func(sapwood.Progress)
}

const (
	tokenizerFile   = "tokenizer.json"
	tokenizerConfig = "tokenizer_config.json"
	forGGUF         = "for a repository of GGUF files, add a quantisation to the name, such as :Q4_K_M"
)

// Pull returns the path of the named model, and downloads what is missing. The path
// is a folder, or a GGUF or packed file.
//
// The name is a local path, a Hugging Face id such as
// "HuggingFaceTB/SmolLM2-135M-Instruct" with an optional "@revision", or the
// address of the model's page. An id with a suffix such as ":Q4_K_M" is one of the
// repository's GGUF files. A local path wins over an id. For a path or a wholly
// cached model, Pull uses no network and writes nothing. A download that fails or
// is cancelled resumes on the next call.
func Pull(ctx context.Context, name string, options *Options) (path string, err error) {
	if options == nil {
		options = &Options{}
	}
	if path, err = pull(ctx, name, options); err != nil {
		return "", fmt.Errorf("model %.300q: %w", name, err)
	}
	return path, nil
}

func pull(ctx context.Context, name string, options *Options) (string, error) {
	if err := ctx.Err(); err != nil {
		return "", err
	}
	source, err := parseName(name)
	if err != nil {
		return "", err
	}
	if source.path != "" {
		return locate(source.path, options.Files)
	}
	repository, err := openRepository(source, options)
	if err != nil {
		return "", err
	}
	defer repository.Close()

	if source.quant != "" && len(options.Files) == 0 {
		return pullGGUF(ctx, repository, source.quant)
	}
	if isCached(repository, options.Files) {
		if len(options.Files) == 0 {
			if _, err := config.Read(filepath.Join(repository.Dir(), config.Model)); errors.Is(err, ErrEncoder) {
				return "", err // it needs other files
			}
			completeOptional(ctx, repository)
		}
		return repository.Dir(), ctx.Err()
	}
	pinned := repository.Dir() != ""
	err = fetch(ctx, repository, options.Files)
	if pinned && errors.Is(err, hub.ErrNotFound) { // the file may be newer than the cached commit
		repository.Refresh()
		err = fetch(ctx, repository, options.Files)
	}
	if err != nil {
		if repository.Dir() == "" && ctx.Err() == nil && len(options.Files) == 0 {
			err = fmt.Errorf("there is no such folder, and as a Hugging Face id: %w", err)
		}
		return "", err
	}
	return repository.Dir(), repository.Publish(ctx)
}

func openRepository(source source, options *Options) (*hub.Repository, error) {
	if options.Update && hub.Offline() {
		return nil, errors.New("HF_HUB_OFFLINE forbids asking the hub for an update; unset it")
	}
	repository, err := hub.Open(source.id, source.revision, options.Progress)
	if err == nil && options.Update {
		repository.Refresh()
	}
	return repository, err
}

// isCached reports whether all that is needed is in the cache. Other programs may
// have left out the tokenizer's settings, so that file must be accounted for too.
func isCached(repository *hub.Repository, files []string) bool {
	if repository.Dir() == "" {
		return false
	}
	if len(files) == 0 {
		weights, err := safetensors.Files(repository.Dir())
		if err != nil {
			return false
		}
		files = append(weights, config.Model, tokenizerFile)
		if !repository.Lacks(tokenizerConfig) && !hub.Offline() {
			files = append(files, tokenizerConfig)
		}
	}
	return !slices.ContainsFunc(files, func(name string) bool { return !repository.Has(name) })
}

func fetch(ctx context.Context, repository *hub.Repository, files []string) (err error) {
	if len(files) == 0 {
		if files, err = fetchSmallFiles(ctx, repository); err != nil {
			return err
		}
	}
	for _, name := range files {
		if err := repository.Get(ctx, name); err != nil {
			return explain(err, "check the model's name and revision, and the file's path")
		}
	}
	return nil
}

// fetchSmallFiles gets all of a language model but its weights, whose names it
// returns. A model that cannot be run is refused here, before the gigabytes.
func fetchSmallFiles(ctx context.Context, repository *hub.Repository) ([]string, error) {
	if err := repository.Get(ctx, config.Model); err != nil {
		return nil, explain(err, "check the name and the revision; for an adapter, name the merged model; "+forGGUF)
	}
	if _, err := config.Read(filepath.Join(repository.Dir(), config.Model)); err != nil {
		return nil, cmp.Or(verifyIn(ctx, repository.Dir(), config.Model), err)
	}
	if err := repository.Get(ctx, tokenizerFile); err != nil {
		return nil, explain(err, "only that form of tokenizer is read; save the model to a folder with transformers' save_pretrained, which writes it; "+forGGUF)
	}
	optional := optionalFiles
	if config.HasVision(repository.Dir()) {
		optional = slices.Concat(optional, visionFiles)
	}
	if err := fetchOptional(ctx, repository, optional); err != nil {
		return nil, err
	}
	if !repository.Has(safetensors.Single) {
		if single, err := repository.Offers(ctx, safetensors.Single); err != nil || single {
			return []string{safetensors.Single}, err
		}
		if err := repository.Get(ctx, safetensors.Index); err != nil {
			return nil, explain(err, "nor is "+safetensors.Single+"; pytorch_model.bin is not supported, so use a safetensors release; "+forGGUF)
		}
		if err := verifyIn(ctx, repository.Dir(), safetensors.Index); err != nil {
			return nil, err
		}
	}
	return safetensors.Files(repository.Dir())
}

// fetchOptional gets those of the files that the repository has.
func fetchOptional(ctx context.Context, repository *hub.Repository, names []string) error {
	if hub.Offline() {
		return nil // so that any error names a file that matters
	}
	for _, name := range names {
		if repository.Lacks(name) {
			continue
		}
		if err := repository.Get(ctx, name); err != nil && !errors.Is(err, hub.ErrNotFound) {
			return err
		}
	}
	return nil
}

// explain adds advice to the error for a file that the hub does not have.
func explain(err error, advice string) error {
	if errors.Is(err, hub.ErrNotFound) {
		return fmt.Errorf("%w; %s", err, advice)
	}
	return err
}
