package models

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"strings"

	"github.com/sapwood/sapwood"
	"github.com/sapwood/sapwood/internal/checkpoint"
	"github.com/sapwood/sapwood/models/internal/config"
	"github.com/sapwood/sapwood/models/internal/modelfile"
	"github.com/sapwood/sapwood/models/internal/pack"
	"github.com/sapwood/sapwood/models/internal/safetensors"
	"github.com/sapwood/sapwood/models/internal/tokenizer"
)

// LoadEncoder opens a sentence encoder, and downloads it if need be. It is the entry
// point of package engine, and its result is not for use outside this module.
func LoadEncoder(ctx context.Context, name string, progress func(sapwood.Progress)) (*checkpoint.Encoder, error) {
	path, err := PullEncoder(ctx, name, &Options{Progress: progress})
	if err != nil {
		return nil, err
	}
	if modelfile.Exists(path) {
		return loadPacked(path, packedEncoder)
	}
	encoder, err := loadEncoderFolder(ctx, path)
	return encoder, withRepair(err, path)
}

func loadEncoderFolder(ctx context.Context, dir string) (_ *checkpoint.Encoder, err error) {
	contents, err := describeEncoder(ctx, dir)
	if err != nil {
		return nil, err
	}
	tensors, err := safetensors.Open(dir)
	if err != nil {
		return nil, err
	}
	defer func() {
		if err != nil {
			tensors.Close()
		}
	}()
	extra := fmt.Sprintf("encoder.layer.%d.output.dense.weight", contents.Encoder.Layers)
	if tensors.Has(extra) {
		return nil, fmt.Errorf("%s: the weights hold %q, which %s has no place for; check that both are of the same model",
			dir, extra, config.Model)
	}
	weights, err := identify(dir, checkpoint.Config{}, tensors, tensors.Files)
	if err != nil {
		return nil, err
	}
	return newEncoder(weights, contents)
}

// describeEncoder verifies and reads all of an encoder's folder but its weights.
func describeEncoder(ctx context.Context, dir string) (_ *pack.Contents, err error) {
	c := &pack.Contents{}
	files := append([]string{config.Model, config.Modules, tokenizerFile}, optionalEncoderFiles...)
	if err := verifyIn(ctx, dir, files...); err != nil {
		return nil, err
	}
	if c.Encoder, err = config.ReadEncoder(dir); err != nil {
		return nil, err
	}
	poolingFile, err := config.PoolingFile(dir)
	if err != nil {
		return nil, err
	}
	if err := verifyIn(ctx, dir, poolingFile); err != nil {
		return nil, err
	}
	lowercase, err := config.ReadSentence(dir, &c.Encoder)
	if err != nil {
		return nil, err
	}
	if c.Tokenizer.Tokens, c.WordPiece, err = tokenizer.ReadWordPiece(dir); err != nil {
		return nil, err
	}
	c.WordPiece.Lowercase = c.WordPiece.Lowercase || lowercase
	return c, nil
}

func packedEncoder(weights checkpoint.Weights, contents *pack.Contents) (*checkpoint.Encoder, error) {
	if !contents.IsEncoder() {
		return nil, errors.New("this is a packed language model, and not an encoder")
	}
	return newEncoder(weights, contents)
}

func newEncoder(weights checkpoint.Weights, contents *pack.Contents) (*checkpoint.Encoder, error) {
	tokens := contents.Tokenizer.Tokens
	if len(tokens) > contents.Encoder.Vocabulary {
		return nil, mismatchedTokenizer(len(tokens), contents.Encoder.Vocabulary)
	}
	wordPiece, err := tokenizer.NewWordPiece(tokens, contents.WordPiece)
	if err != nil {
		return nil, err
	}
	// The tokenizer counts too, since what a decider fits is kept under this identity.
	weights.Identity += fmt.Sprintf("%v%v%x", contents.Encoder, contents.WordPiece, sha256.Sum256([]byte(strings.Join(tokens, "\n"))))
	preface := func(bodies ...checkpoint.Body) ([]byte, error) {
		contents.Body = bodies[0]
		return contents.Preface()
	}
	return &checkpoint.Encoder{Weights: weights, Config: contents.Encoder, Tokenize: wordPiece.Tokenize, Preface: preface}, nil
}
