package models

import (
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/sapwood/sapwood/internal/checkpoint"
	"github.com/sapwood/sapwood/models/internal/modelfile"
	"github.com/sapwood/sapwood/models/internal/pack"
)

// loadPacked opens a packed file, of which build makes one kind of model.
func loadPacked[Model any](path string, build func(checkpoint.Weights, *pack.Contents) (*Model, error)) (_ *Model, err error) {
	file, err := modelfile.Open(path)
	if err != nil {
		return nil, err
	}
	defer func() {
		if err != nil {
			file.Close()
			err = fmt.Errorf("%s: %w", path, err)
		}
	}()
	info, err := file.Stat()
	if err != nil {
		return nil, err
	}
	contents, body, err := pack.Read(file, info.Size())
	if err != nil {
		return nil, err
	}
	weights, err := identify(path, contents.Config, packedWeights{file, contents.Body, body}, []*os.File{file})
	if err != nil {
		return nil, err
	}
	return build(weights, contents)
}

func packedLanguageModel(weights checkpoint.Weights, contents *pack.Contents) (*checkpoint.Checkpoint, error) {
	if contents.IsEncoder() {
		return nil, ErrEncoder
	}
	vision := newVision(weights, contents.Vision)
	if vision != nil {
		file := weights.Tensors.(packedWeights)
		vision.Tensors = packedWeights{file, contents.VisionBody, io.NewSectionReader(file.weights, contents.Body.Size, contents.VisionBody.Size)}
	}
	return newCheckpoint(weights, contents.Config, &contents.Tokenizer, vision)
}

// packedWeights implements [checkpoint.Packed].
type packedWeights struct {
	io.Closer
	body    checkpoint.Body
	weights io.ReaderAt
}

func (p packedWeights) Body() (checkpoint.Body, io.ReaderAt) { return p.body, p.weights }

// Check has no names to go by. The size and the checksum of the body stand for it.
func (packedWeights) Check(string, ...int) error { return nil }

func (packedWeights) Read(string, int, []float32) error {
	return errors.New("packed weights cannot be converted again; name the original model")
}
