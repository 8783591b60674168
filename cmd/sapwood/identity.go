package main

import (
	"context"
	"crypto/sha256"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/sapwood/sapwood/engine"
	"github.com/sapwood/sapwood/internal/checkpoint/shape"
	"github.com/sapwood/sapwood/labelled/questions"
	"github.com/sapwood/sapwood/models"
)

// identity changes when a model's answers may, and stays when its files are copied to a robot.
// It has the release, since another may word its prompts otherwise.
func (f *modelFlags) identity(ctx context.Context, m languageModel) (identity questions.Model, _ error) {
	local, isLocal := m.(*engine.Model)
	if !isLocal || strings.HasPrefix(f.name, shape.Prefix) {
		return questions.Model{Name: fmt.Sprintf("%s, Sapwood %s", f.name, release)}, nil
	}
	weights, err := weightsDigest(models.Pull(ctx, f.name, nil))
	identity.Name = fmt.Sprintf("weights %s at %d bits, Sapwood %s", weights, local.Stats().Bits, release)
	if encoder := local.Stats().Encoder; encoder != "" && err == nil {
		identity.Encoder, err = weightsDigest(models.PullEncoder(ctx, encoder, nil))
	}
	return identity, err
}

// weightsDigest hashes samples of the weights that a pull has found.
func weightsDigest(path string, err error) (string, error) {
	if err != nil {
		return "", err
	}
	files := []string{path}
	if entries, err := os.ReadDir(path); err == nil {
		files = nil
		for _, entry := range entries {
			if kind := filepath.Ext(entry.Name()); kind == ".safetensors" || kind == ".gguf" {
				files = append(files, filepath.Join(path, entry.Name()))
			}
		}
	}
	hash := sha256.New()
	for _, file := range files {
		if err := writeSamples(hash, file); err != nil {
			return "", err
		}
	}
	return fmt.Sprintf("%x", hash.Sum(nil)[:6]), nil
}

func writeSamples(to io.Writer, path string) error {
	const samples, sampleSize = 64, 256
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	size, err := file.Seek(0, io.SeekEnd)
	for i := int64(0); i < samples && err == nil; i++ {
		_, err = io.Copy(to, io.NewSectionReader(file, size/samples*i, sampleSize))
	}
	return err
}
