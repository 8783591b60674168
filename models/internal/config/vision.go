package config

import (
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"

	"github.com/sapwood/sapwood/internal/checkpoint"
	"github.com/sapwood/sapwood/models/internal/modelfile"
)

// Preprocessor is the file that says how a vision model's images are prepared.
const Preprocessor = "preprocessor_config.json"

// visionClass is for the list of what can be run.
const visionClass = "Idefics3ForConditionalGeneration, SmolVLMForConditionalGeneration"

func isVision(modelType string) bool { return modelType == "idefics3" || modelType == "smolvlm" }

// HasVision reports whether dir has the config.json of a model that can see.
func HasVision(dir string) bool {
	var k kind
	return modelfile.ReadJSON(filepath.Join(dir, Model), &k) == nil && isVision(k.ModelType)
}

// readTextConfig is [Read] for a vision model, whose decoder's settings are in text_config.
func readTextConfig(path string) (checkpoint.Config, error) {
	var file struct {
		Tied bool `json:"tie_word_embeddings"`
		Text struct {
			ModelType string `json:"model_type"`
			settings
		} `json:"text_config"`
	}
	file.Text.ModelType = llama.modelType
	file.Text.settings = llama.defaults()
	if err := modelfile.ReadJSON(path, &file); err != nil {
		return checkpoint.Config{}, err
	}
	if file.Text.ModelType != llama.modelType {
		return checkpoint.Config{}, fmt.Errorf("%s: a vision model on %.100q is not supported; only those on llama are", path, file.Text.ModelType)
	}
	file.Text.Tied = file.Tied
	c, err := file.Text.config(&llama)
	if err != nil {
		return c, fmt.Errorf("%s: text_config: %w", path, err)
	}
	return c, nil
}

type towerSettings struct {
	Layers     int     `json:"num_hidden_layers"`
	Width      int     `json:"hidden_size"`
	Hidden     int     `json:"intermediate_size"`
	Heads      int     `json:"num_attention_heads"`
	TileSize   int     `json:"image_size"`
	PatchSize  int     `json:"patch_size"`
	Epsilon    float32 `json:"layer_norm_eps"`
	Activation string  `json:"hidden_act"`
}

const towerActivation = "gelu_pytorch_tanh"

// ReadVision reads the tower's settings in dir, for a decoder with so large a vocabulary.
func ReadVision(dir string, vocabulary int) (checkpoint.VisionConfig, error) {
	file := struct { // with transformers' defaults
		Tower      towerSettings `json:"vision_config"`
		Shuffle    int           `json:"scale_factor"`
		ImageToken int32         `json:"image_token_id"`
	}{
		Tower: towerSettings{
			Layers: 12, Width: 1152, Hidden: 3072, Heads: 16, TileSize: 224, PatchSize: 32, Epsilon: 1e-6, Activation: towerActivation,
		},
		Shuffle: 2, ImageToken: 128257,
	}
	path := filepath.Join(dir, Model)
	if err := modelfile.ReadJSON(path, &file); err != nil {
		return checkpoint.VisionConfig{}, err
	}
	t := file.Tower
	c := checkpoint.VisionConfig{
		Layers: t.Layers, Width: t.Width, Hidden: t.Hidden, Heads: t.Heads, NormEpsilon: t.Epsilon,
		TileSize: t.TileSize, PatchSize: t.PatchSize, Shuffle: file.Shuffle, ImageToken: file.ImageToken,
	}
	if t.Activation != towerActivation {
		return c, fmt.Errorf("%s: the activation %.100q (vision_config's hidden_act) is not supported; only %s is", path, t.Activation, towerActivation)
	}
	if err := CheckVision(&c, vocabulary); err != nil {
		return c, fmt.Errorf("%s: %w", path, err)
	}
	return c, checkPreprocessor(filepath.Join(dir, Preprocessor), c.TileSize)
}

// CheckVision refuses sizes that no tower has, by their names in config.json.
func CheckVision(c *checkpoint.VisionConfig, vocabulary int) error {
	const mostPatches = 64 // along a side
	err := checkRanges([]size{
		{"vision_config's num_hidden_layers", c.Layers, 1 << 8},
		{"vision_config's hidden_size", c.Width, 1 << 13},
		{"vision_config's intermediate_size", c.Hidden, 1 << 15},
		{"vision_config's num_attention_heads", c.Heads, 1 << 8},
		{"vision_config's patch_size", c.PatchSize, 64},
		{"vision_config's image_size", c.TileSize, mostPatches * c.PatchSize},
		{"scale_factor", c.Shuffle, 8},
		{"image_token_id", int(c.ImageToken), vocabulary - 1},
	})
	switch {
	case err != nil:
		return err
	case c.Width%c.Heads != 0:
		return fmt.Errorf("vision_config's num_attention_heads is %d, and must divide its hidden_size, which is %d", c.Heads, c.Width)
	case c.Side() == 0 || c.Side()%c.Shuffle != 0:
		return fmt.Errorf("scale_factor is %d, and must divide the %d patches along an image's side", c.Shuffle, c.Side())
	case !(c.NormEpsilon > 0 && c.NormEpsilon < 1):
		return errors.New("vision_config's layer_norm_eps must be between 0 and 1")
	}
	return nil
}

// checkPreprocessor refuses a model that expects other pixels than all the released ones do.
// It would run, and be quietly wrong.
func checkPreprocessor(path string, tileSize int) error {
	const lanczos = 1 // in Pillow
	var file struct {
		Mean      []float32 `json:"image_mean"`
		Deviation []float32 `json:"image_std"`
		Normalise bool      `json:"do_normalize"`
		Filter    int       `json:"resample"`
		Tile      struct {
			Size int `json:"longest_edge"`
		} `json:"max_image_size"`
	}
	file.Normalise = true
	file.Filter = lanczos
	file.Tile.Size = tileSize
	if err := modelfile.ReadJSON(path, &file); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	unusual := slices.ContainsFunc(slices.Concat(file.Mean, file.Deviation), func(v float32) bool { return v != 0.5 })
	switch {
	case unusual || !file.Normalise:
		return fmt.Errorf("%s: only do_normalize with an image_mean and an image_std of 0.5 is supported", path)
	case file.Filter != lanczos:
		return fmt.Errorf("%s: resample %d is not supported; only %d, Lanczos, is", path, file.Filter, lanczos)
	case file.Tile.Size != tileSize:
		return fmt.Errorf("%s: max_image_size is %d, and must be the tower's image_size, %d", path, file.Tile.Size, tileSize)
	}
	return nil
}
