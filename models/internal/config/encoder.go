package config

import (
	"errors"
	"fmt"
	"path/filepath"
	"slices"

	"github.com/sapwood/sapwood/internal/checkpoint"
	"github.com/sapwood/sapwood/models/internal/modelfile"
)

// ErrEncoder refuses a sentence encoder as a language model.
var ErrEncoder = errors.New("this is an encoder, which embeds text, and is not a language model")

func isEncoder(modelType string) bool {
	return modelType == checkpoint.BERT || modelType == checkpoint.MPNet
}

// ReadEncoder reads the config.json of the encoder in dir. [ReadSentence] completes the result.
func ReadEncoder(dir string) (checkpoint.EncoderConfig, error) {
	// These are transformers' defaults.
	file := encoderSettings{Activation: "gelu", PositionKind: "absolute", Epsilon: 1e-12, Positions: 512, TokenTypes: 2, Buckets: 32}
	path := filepath.Join(dir, Model)
	if err := modelfile.ReadJSON(path, &file); err != nil {
		return checkpoint.EncoderConfig{}, err
	}
	c := checkpoint.EncoderConfig{
		Family: file.Type, Layers: file.Layers, Width: file.Width, Hidden: file.Hidden, Heads: file.Heads, Vocabulary: file.Vocabulary,
		Positions: file.Positions, TokenTypes: file.TokenTypes, NormEpsilon: file.Epsilon, Pooling: checkpoint.PoolMean,
	}
	c.Context = c.Longest()
	err := CheckEncoder(&c)
	if err == nil {
		err = file.check()
	}
	if err != nil {
		return c, fmt.Errorf("%s: %w", path, err)
	}
	return c, nil
}

type encoderSettings struct {
	Type         string  `json:"model_type"`
	Layers       int     `json:"num_hidden_layers"`
	Width        int     `json:"hidden_size"`
	Hidden       int     `json:"intermediate_size"`
	Heads        int     `json:"num_attention_heads"`
	Vocabulary   int     `json:"vocab_size"`
	Positions    int     `json:"max_position_embeddings"`
	TokenTypes   int     `json:"type_vocab_size"`
	Buckets      int     `json:"relative_attention_num_buckets"`
	Epsilon      float32 `json:"layer_norm_eps"`
	Activation   string  `json:"hidden_act"`
	PositionKind string  `json:"position_embedding_type"`
	Decoder      bool    `json:"is_decoder"`
}

func (s *encoderSettings) check() error {
	switch {
	case s.Activation != "gelu":
		return fmt.Errorf("the activation %q (hidden_act) is not supported; only gelu is", s.Activation)
	case s.PositionKind != "absolute":
		return fmt.Errorf("the position_embedding_type %q is not supported; only absolute is", s.PositionKind)
	case s.Buckets != 32:
		return fmt.Errorf("relative_attention_num_buckets is %d, and only 32 is supported", s.Buckets)
	case s.Decoder:
		return errors.New("is_decoder is not supported in an encoder")
	}
	return nil
}

var poolings = []string{checkpoint.PoolMean, checkpoint.PoolFirst, checkpoint.PoolLast, checkpoint.PoolMax, checkpoint.PoolWeightedMean}

// CheckEncoder refuses a config that cannot be run, by the names in the encoder's files.
func CheckEncoder(c *checkpoint.EncoderConfig) error {
	if !isEncoder(c.Family) {
		return fmt.Errorf("the model_type %.100q is not supported as an encoder; only bert and mpnet are", c.Family)
	}
	err := checkRanges([]size{
		{"num_hidden_layers", c.Layers, 1 << 7},
		{"hidden_size", c.Width, 1 << 13},
		{"intermediate_size", c.Hidden, 1 << 15},
		{"num_attention_heads", c.Heads, 1 << 7},
		{"vocab_size", c.Vocabulary, 1 << 20},
		{"max_position_embeddings", c.Positions, 1 << 14},
		{"type_vocab_size", c.TokenTypes, 1 << 7},
		{"max_seq_length", c.Context, c.Longest()},
	})
	switch {
	case err != nil:
		return err
	case c.Width%c.Heads != 0:
		return fmt.Errorf("num_attention_heads is %d, and must divide hidden_size, which is %d", c.Heads, c.Width)
	case !(c.NormEpsilon > 0 && c.NormEpsilon < 1):
		return errors.New("layer_norm_eps must be between 0 and 1")
	case !slices.Contains(poolings, c.Pooling):
		return fmt.Errorf("the pooling %.100q is not supported; use a model with one of %q", c.Pooling, poolings)
	}
	return nil
}
