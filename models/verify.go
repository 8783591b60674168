package models

import (
	"context"
	"os"
	"path/filepath"
	"slices"

	"github.com/sapwood/sapwood"
	"github.com/sapwood/sapwood/internal/checkpoint"
	"github.com/sapwood/sapwood/internal/disk/checksum"
	"github.com/sapwood/sapwood/models/internal/config"
	"github.com/sapwood/sapwood/models/internal/safetensors"
)

// smallFiles are all of a language model's folder but its weights. They are read at
// every start, so they are verified at every start.
var smallFiles = slices.Concat([]string{config.Model, tokenizerFile, safetensors.Index}, optionalFiles, visionFiles)

// verifyIn verifies those of the named files that dir has.
func verifyIn(ctx context.Context, dir string, names ...string) error {
	for _, name := range names {
		if err := checksum.VerifyPath(ctx, filepath.Join(dir, name)); err != nil {
			return err
		}
	}
	return nil
}

// verifier verifies the files of a model's weights.
func verifier(weights []*os.File) checkpoint.Verifier {
	return func(ctx context.Context, progress func(sapwood.Progress)) error {
		for _, file := range weights {
			if err := checksum.Verify(ctx, file, progress); err != nil {
				return err
			}
		}
		return nil
	}
}
