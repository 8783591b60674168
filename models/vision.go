package models

import (
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"

	"github.com/sapwood/sapwood/internal/checkpoint"
	"github.com/sapwood/sapwood/models/internal/config"
	"github.com/sapwood/sapwood/models/internal/modelfile"
	"github.com/sapwood/sapwood/models/internal/safetensors"
	"github.com/sapwood/sapwood/models/internal/tokenizer"
)

// processorTemplate is where transformers 4 kept a vision model's chat template.
const processorTemplate = "chat_template.json"

// visionFiles are those that a vision model may have besides a language model's.
var visionFiles = []string{config.Preprocessor, processorTemplate}

// readVision returns the config of the tower in dir, which is zero if there is none. It gives
// the decoder's tensors the names that they have in a language model.
func readVision(dir string, vocabulary int, tensors *safetensors.Weights) (checkpoint.VisionConfig, error) {
	if !config.HasVision(dir) {
		return checkpoint.VisionConfig{}, nil
	}
	tensors.Rename("model.text_model.", "model.")
	c, err := config.ReadVision(dir, vocabulary)
	surplus := fmt.Sprintf("model.vision_model.encoder.layers.%d.layer_norm1.weight", c.Layers)
	if err == nil && tensors.Has(surplus) {
		err = fmt.Errorf("%s: the weights hold %q, which %s has no place for; check that both are of the same model", dir, surplus, config.Model)
	}
	return c, err
}

// useProcessorTemplate prefers the template that transformers' processor uses to the tokenizer's.
func useProcessorTemplate(dir string, description *tokenizer.Description) error {
	if !config.HasVision(dir) || modelfile.Exists(filepath.Join(dir, templateFile)) {
		return nil
	}
	file := struct {
		Template *string `json:"chat_template"`
	}{&description.ChatTemplate}
	err := modelfile.ReadJSON(filepath.Join(dir, processorTemplate), &file)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return err
}

// newVision returns the tower that is kept with a decoder's weights, or nil for a zero config.
func newVision(weights checkpoint.Weights, c checkpoint.VisionConfig) *checkpoint.Vision {
	if c == (checkpoint.VisionConfig{}) {
		return nil
	}
	weights.Part = "vision"
	weights.Identity += fmt.Sprintf(" %+v", c)
	return &checkpoint.Vision{Weights: weights, Config: c}
}
