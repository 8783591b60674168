package speech

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/sapwood/sapwood/internal/sound/voices"
	"github.com/sapwood/sapwood/models"
)

// DefaultVoice is the voice that an empty name stands for.
const DefaultVoice = "en_US-ljspeech-medium"

// PullVoice downloads a voice unless it is cached, and returns the path of its
// .onnx file. It takes the names that [OpenVoice] does, chooses the Files of
// options itself, and needs no speech libraries. Options may be nil.
func PullVoice(ctx context.Context, name string, options *models.Options) (string, error) {
	name = orDefault(name)
	file, err := pull(ctx, name, *cmp.Or(options, &models.Options{}))
	if err != nil {
		return "", fmt.Errorf("pull voice %s: %w", name, err)
	}
	return file, nil
}

func orDefault(name string) string {
	if name == "" {
		return DefaultVoice
	}
	return name
}

func pull(ctx context.Context, name string, options models.Options) (string, error) {
	if !voices.IsName(name) {
		return "", errors.New("that is not a voice; give a Piper name such as " + DefaultVoice + ", or the path of an .onnx file")
	}
	file := voices.File(name)
	if file == "" {
		_, err := os.Stat(name)
		return name, err
	}
	options.Files = []string{file + ".json", file}
	folder, err := models.Pull(ctx, voices.Repository, &options)
	return filepath.Join(folder, file), err
}
