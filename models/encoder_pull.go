package models

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/sapwood/sapwood/models/internal/config"
	"github.com/sapwood/sapwood/models/internal/gguf"
	"github.com/sapwood/sapwood/models/internal/hub"
	"github.com/sapwood/sapwood/models/internal/safetensors"
)

// ErrEncoder says that what [Pull] took for a language model is one for [PullEncoder].
var ErrEncoder = config.ErrEncoder

var errEncoderInGGUF = errors.New("an encoder is not read from GGUF; name the model that sentence-transformers saved")

// optionalEncoderFiles are those that an encoder's repository may lack.
var optionalEncoderFiles = []string{tokenizerConfig, config.Sentence, config.SentenceLibrary}

// PullEncoder is [Pull] for a sentence encoder, as sentence-transformers saves one. It
// ignores the Files of options.
func PullEncoder(ctx context.Context, name string, options *Options) (path string, err error) {
	if path, err = pullEncoder(ctx, name, cmp.Or(options, &Options{})); err != nil {
		return "", fmt.Errorf("encoder %.300q: %w", name, err)
	}
	return path, nil
}

func pullEncoder(ctx context.Context, name string, options *Options) (string, error) {
	source, err := parseName(name)
	if err := cmp.Or(ctx.Err(), err); err != nil {
		return "", err
	}
	if magic, _ := magicOf(source.path); magic == gguf.Magic || source.quant != "" {
		return "", errEncoderInGGUF
	}
	if source.path != "" {
		return locate(source.path, nil)
	}
	repository, err := openRepository(source, options)
	if err != nil {
		return "", err
	}
	defer repository.Close()
	if err := fetchEncoder(ctx, repository); err != nil {
		return "", err
	}
	return repository.Dir(), repository.Publish(ctx)
}

// fetchEncoder asks the hub only for what is not cached. An encoder that cannot be run is
// refused before its weights.
func fetchEncoder(ctx context.Context, repository *hub.Repository) error {
	if err := repository.Get(ctx, config.Model); err != nil {
		return explain(err, "check the name and the revision")
	}
	dir := repository.Dir()
	if _, err := config.ReadEncoder(dir); err != nil {
		return cmp.Or(verifyIn(ctx, dir, config.Model), err)
	}
	if err := repository.Get(ctx, config.Modules); err != nil {
		return explain(err, config.NoModules)
	}
	poolingFile, err := config.PoolingFile(dir)
	if err != nil {
		return cmp.Or(verifyIn(ctx, dir, config.Modules), err)
	}
	for _, name := range []string{poolingFile, tokenizerFile} {
		if err := repository.Get(ctx, name); err != nil {
			return explain(err, "save the model to a folder with sentence-transformers, which writes it")
		}
	}
	if err := fetchOptional(ctx, repository, optionalEncoderFiles); err != nil {
		return err
	}
	if !repository.Has(safetensors.Single) {
		if _, err := describeEncoder(ctx, dir); err != nil {
			return err
		}
	}
	return explain(repository.Get(ctx, safetensors.Single), "pytorch_model.bin is not supported, so use a safetensors release")
}
