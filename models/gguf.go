package models

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/sapwood/sapwood/internal/checkpoint"
	"github.com/sapwood/sapwood/models/internal/gguf"
	"github.com/sapwood/sapwood/models/internal/hub"
)

func loadGGUF(path string) (_ *checkpoint.Checkpoint, err error) {
	file, err := gguf.Open(path)
	if err != nil {
		return nil, err
	}
	path = file.Files[0].Name()
	defer func() {
		if err != nil {
			file.Close()
			err = fmt.Errorf("%s: %w", path, err)
		}
	}()
	settings, tensors, err := file.Model()
	if err != nil {
		return nil, err
	}
	description, err := file.Tokenizer()
	if err != nil {
		return nil, err
	}
	weights, err := identify(path, settings, tensors, file.Files)
	if err != nil {
		return nil, err
	}
	// The header holds the tokenizer, which is read at every start. Damage to it
	// must lead to a conversion, since only then is the file verified.
	if weights.Digests != "" {
		header, err := file.HeaderSum()
		if err != nil {
			return nil, err
		}
		weights.Digests += fmt.Sprintf(" %x", header)
	}
	return newCheckpoint(weights, settings, description, nil)
}

// onlyGGUF returns the GGUF model in a folder, or "" if there is none.
func onlyGGUF(dir string) (string, error) {
	entries, err := os.ReadDir(dir)
	if err != nil {
		return "", err
	}
	var names []string
	for _, entry := range entries {
		names = append(names, entry.Name())
	}
	names = gguf.Models(names)
	switch len(names) {
	case 0:
		return "", nil
	case 1:
		return filepath.Join(dir, names[0]), nil
	}
	return "", fmt.Errorf("%s holds several models; name one of its files: %s", dir, strings.Join(names, ", "))
}

// pullGGUF returns the path of the first part of a repository's model in this quantisation.
func pullGGUF(ctx context.Context, repository *hub.Repository, quant string) (string, error) {
	name, err := gguf.Pick(repository.Cached(), quant)
	if err == nil && !slices.ContainsFunc(gguf.Parts(name), func(part string) bool { return !repository.Has(part) }) {
		return filepath.Join(repository.Dir(), name), nil
	}
	pinned := repository.Dir() != ""
	name, err = fetchGGUF(ctx, repository, quant)
	if pinned && (errors.Is(err, gguf.ErrNoMatch) || errors.Is(err, hub.ErrNotFound)) { // it may be newer than the cached commit
		repository.Refresh()
		name, err = fetchGGUF(ctx, repository, quant)
	}
	if err != nil {
		return "", err
	}
	return filepath.Join(repository.Dir(), name), repository.Publish(ctx)
}

func fetchGGUF(ctx context.Context, repository *hub.Repository, quant string) (string, error) {
	files, err := repository.List(ctx)
	if err != nil {
		return "", explain(err, "check the model's name and revision")
	}
	name, err := gguf.Pick(files, quant)
	if err != nil {
		return "", err
	}
	parts := gguf.Parts(name)
	if i := slices.IndexFunc(parts, func(part string) bool { return !slices.Contains(files, part) }); i >= 0 {
		return "", fmt.Errorf("%s, part %d of %d, is %w", parts[i], i+1, len(parts), hub.ErrNotFound)
	}
	return name, fetch(ctx, repository, parts)
}
