package models

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/sapwood/sapwood"
	"github.com/sapwood/sapwood/internal/checkpoint"
	"github.com/sapwood/sapwood/internal/disk/checksum"
	"github.com/sapwood/sapwood/models/internal/config"
	"github.com/sapwood/sapwood/models/internal/hub"
	"github.com/sapwood/sapwood/models/internal/modelfile"
	"github.com/sapwood/sapwood/models/internal/pack"
	"github.com/sapwood/sapwood/models/internal/safetensors"
	"github.com/sapwood/sapwood/models/internal/tokenizer"
)

// Load opens the language model at a path that [Pull] returned, reading its
// tokenizer and the headers of its weights. It is the entry point of package
// engine, and its result is not for use outside this module.
func Load(path string) (*checkpoint.Checkpoint, error) {
	if !modelfile.Exists(path) {
		if err := verifyIn(context.Background(), path, smallFiles...); err != nil {
			return nil, err
		}
	}
	model, err := load(path)
	return model, withRepair(err, path)
}

// withRepair adds to an error in a cached model that damage may be its cause.
func withRepair(err error, path string) error {
	if place, _ := hub.Place(path); err != nil && place != "" {
		return fmt.Errorf("%w (if the download is damaged, %s)", err, checksum.Repair(path))
	}
	return err
}

func load(path string) (*checkpoint.Checkpoint, error) {
	if modelfile.Exists(path) {
		if magic, _ := magicOf(path); magic == checkpoint.PackedMagic {
			return loadPacked(path, packedLanguageModel)
		}
		return loadGGUF(path) // which says what else it is
	}
	if _, err := safetensors.Files(path); err != nil {
		file, err := onlyGGUF(path)
		if err != nil {
			return nil, err
		}
		if file != "" {
			return loadGGUF(file)
		}
	}
	return loadFolder(path)
}

func loadFolder(dir string) (*checkpoint.Checkpoint, error) {
	settings, err := config.Read(filepath.Join(dir, config.Model))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, noConfig(dir)
	}
	if err != nil {
		return nil, err
	}
	weights, err := safetensors.Open(dir)
	if err != nil {
		return nil, err
	}
	model, err := assemble(dir, settings, weights)
	if err != nil {
		weights.Close()
	}
	return model, err
}

func noConfig(dir string) error {
	if _, err := os.Stat(dir); err != nil {
		return err
	}
	for _, pattern := range []string{"*/", "snapshots/*/"} {
		if below, _ := fs.Glob(os.DirFS(dir), pattern+config.Model); len(below) > 0 {
			return fmt.Errorf("%s has no %s; did you mean %s?", dir, config.Model, filepath.Join(dir, filepath.Dir(below[0])))
		}
	}
	if _, err := safetensors.Files(dir); err != nil {
		return fmt.Errorf("%s is missing, and %w", config.Model, err)
	}
	return fmt.Errorf("%s has no %s; copy it in from where the weights came", dir, config.Model)
}

func assemble(dir string, settings checkpoint.Config, tensors *safetensors.Weights) (*checkpoint.Checkpoint, error) {
	tower, err := readVision(dir, settings.Vocabulary, tensors)
	if err != nil {
		return nil, err
	}
	if err := checkUnused(&settings, tensors); err != nil {
		return nil, fmt.Errorf("%s: %w", dir, err)
	}
	if err := untie(&settings, tensors); err != nil {
		return nil, err
	}
	stops, err := config.Stops(dir, settings.Vocabulary)
	if err != nil {
		return nil, err
	}
	description, err := tokenizer.Describe(dir, stops)
	if err != nil {
		return nil, err
	}
	if err := useProcessorTemplate(dir, description); err != nil {
		return nil, err
	}
	weights, err := identify(dir, settings, tensors, tensors.Files)
	if err != nil {
		return nil, err
	}
	weights.Verify = func(ctx context.Context, progress func(sapwood.Progress)) error {
		if err := verifier(tensors.Files)(ctx, progress); err != nil {
			return err
		}
		return checkTied(ctx, &settings, tensors)
	}
	model, err := newCheckpoint(weights, settings, description, newVision(weights, tower))
	if err != nil {
		return nil, fmt.Errorf("read %s: %w", filepath.Join(dir, tokenizerFile), err)
	}
	return model, nil
}

func newCheckpoint(
	weights checkpoint.Weights, c checkpoint.Config, description *tokenizer.Description, vision *checkpoint.Vision,
) (*checkpoint.Checkpoint, error) {
	tokens, err := newTokenizer(description, c.Vocabulary)
	if err != nil {
		return nil, err
	}
	preface := func(bodies ...checkpoint.Body) ([]byte, error) {
		contents := &pack.Contents{Config: c, Tokenizer: *description, Body: bodies[0]}
		if vision != nil {
			contents.Vision = vision.Config
			contents.VisionBody = bodies[1]
		}
		return contents.Preface()
	}
	return &checkpoint.Checkpoint{Weights: weights, Config: c, Tokenizer: tokens, Vision: vision, Preface: preface}, nil
}

// checkUnused refuses weights with layers, biases or norms that the config would
// leave out. The model would run, and be quietly wrong.
func checkUnused(c *checkpoint.Config, weights *safetensors.Weights) error {
	for _, part := range []struct {
		tensor string
		used   bool
	}{
		{fmt.Sprintf("model.layers.%d.input_layernorm.weight", c.Layers), false},
		{"model.layers.0.self_attn.q_proj.bias", c.QKVBias},
		{"model.layers.0.self_attn.o_proj.bias", c.OutputBias},
		{"model.layers.0.self_attn.q_norm.weight", c.QKNorm},
		{"model.layers.0.mlp.up_proj.bias", c.MLPBias},
		{"lm_head.bias", false},
	} {
		if !part.used && weights.Has(part.tensor) {
			return fmt.Errorf("the weights hold %q, which %s has no place for; check that both are of the same model", part.tensor, config.Model)
		}
	}
	return nil
}
