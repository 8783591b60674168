package models

import (
	"context"
	"fmt"
	"slices"

	"github.com/sapwood/sapwood/internal/checkpoint"
	"github.com/sapwood/sapwood/models/internal/config"
	"github.com/sapwood/sapwood/models/internal/safetensors"
)

const (
	headTensor      = "lm_head.weight"
	embeddingTensor = "model.embed_tokens.weight"
)

// untie uses the stored output head of a model that is said to be tied, if it
// differs from the embedding, as transformers does. This runs at every start, so it
// compares only a few rows. Training changes them all, as a rule; [checkTied] is for
// the exceptions.
func untie(c *checkpoint.Config, weights *safetensors.Weights) error {
	if !c.TiedHead || !weights.Has(headTensor) {
		return nil
	}
	for _, name := range []string{embeddingTensor, headTensor} {
		if err := weights.Check(name, c.Vocabulary, c.Width); err != nil {
			return err
		}
	}
	for _, row := range []int{0, c.Vocabulary / 2, c.Vocabulary - 1} {
		same, err := sameInHead(weights, row*c.Width, c.Width)
		if err != nil {
			return err
		}
		c.TiedHead = c.TiedHead && same
	}
	return nil
}

// checkTied compares the whole of a stored head that is about to be left out.
func checkTied(ctx context.Context, c *checkpoint.Config, weights *safetensors.Weights) error {
	if !c.TiedHead || !weights.Has(headTensor) {
		return nil
	}
	const piece = 1 << 16
	size := c.Vocabulary * c.Width
	for offset := 0; offset < size && ctx.Err() == nil; offset += piece {
		same, err := sameInHead(weights, offset, min(piece, size-offset))
		if err != nil {
			return err
		}
		if !same {
			return fmt.Errorf("%s ties the output head to the embedding, and the weights hold a head that differs in some rows; set tie_word_embeddings to false, in a copy of the model", config.Model)
		}
	}
	return ctx.Err()
}

// sameInHead reports whether the head has the embedding's values in a stretch.
func sameInHead(weights *safetensors.Weights, offset, count int) (bool, error) {
	embedding, head := make([]float32, count), make([]float32, count)
	if err := weights.Read(embeddingTensor, offset, embedding); err != nil {
		return false, err
	}
	if err := weights.Read(headTensor, offset, head); err != nil {
		return false, err
	}
	return slices.Equal(embedding, head), nil
}
