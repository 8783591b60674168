package models

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"

	"github.com/sapwood/sapwood"
	"github.com/sapwood/sapwood/internal/checkpoint"
	"github.com/sapwood/sapwood/models/internal/config"
	"github.com/sapwood/sapwood/models/internal/modelfile"
	"github.com/sapwood/sapwood/models/internal/safetensors"
	"github.com/sapwood/sapwood/models/internal/tokenizer"
)

// ErrWhisper says that what [Pull] took for a language model is one for [PullWhisper].
var ErrWhisper = config.ErrWhisper

var whisperFiles = []string{config.Model, config.Generation, tokenizerFile, safetensors.Single}

// PullWhisper is [Pull] for a Whisper model. It chooses the Files of options itself.
func PullWhisper(ctx context.Context, name string, options *Options) (dir string, err error) {
	if file, err := modelfile.Open(name); err == nil { // it stands for its folder, if it is a part of one
		err = modelfile.Impostor(file)
		file.Close()
		if err != nil {
			return "", err
		}
		if !slices.Contains(whisperFiles, filepath.Base(name)) {
			return "", errors.New("this file is not a Whisper model; name a folder with " + safetensors.Single + ", a Hugging Face id, or a ggml file")
		}
	}
	// The config comes first, so that another kind of model is refused before its gigabytes.
	wanted := *cmp.Or(options, &Options{})
	wanted.Files = whisperFiles[:1]
	if dir, err = pull(ctx, name, &wanted); err != nil {
		return "", err
	}
	if _, err := config.ReadWhisper(dir); err != nil {
		return "", cmp.Or(verifyIn(ctx, dir, config.Model), err)
	}
	wanted.Files = whisperFiles
	return pull(ctx, name, &wanted)
}

// LoadWhisper opens a Whisper model, and downloads it if need be. It is the
// entry point of package speech, and its result is not for use outside this module.
func LoadWhisper(ctx context.Context, name string, progress func(sapwood.Progress)) (*checkpoint.Whisper, error) {
	dir, err := PullWhisper(ctx, name, &Options{Progress: progress})
	if err != nil {
		return nil, err
	}
	if err := verifyIn(ctx, dir, config.Model, config.Generation, tokenizerFile); err != nil {
		return nil, err
	}
	w, err := loadWhisper(dir)
	return w, withRepair(err, dir)
}

func loadWhisper(dir string) (_ *checkpoint.Whisper, err error) {
	w := &checkpoint.Whisper{}
	if w.WhisperConfig, err = config.ReadWhisper(dir); err != nil {
		return nil, err
	}
	if w.WhisperTokens, err = config.ReadWhisperTokens(dir, w.Vocabulary); err != nil {
		return nil, err
	}
	if w.Pieces, err = tokenizer.ReadPieces(filepath.Join(dir, tokenizerFile), int(w.End)); err != nil {
		return nil, err
	}
	tensors, err := safetensors.Open(dir)
	if err != nil {
		return nil, err
	}
	if w.Weights, err = identify(dir, checkpoint.Config{}, tensors, tensors.Files); err != nil {
		return nil, errors.Join(err, tensors.Close())
	}
	w.Identity += fmt.Sprint(w.WhisperConfig)
	return w, nil
}
