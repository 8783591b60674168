package engine

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/sapwood/sapwood"
	"github.com/sapwood/sapwood/engine/internal/decoder"
	"github.com/sapwood/sapwood/engine/internal/device"
	"github.com/sapwood/sapwood/engine/internal/encoder"
	"github.com/sapwood/sapwood/engine/internal/network"
	"github.com/sapwood/sapwood/engine/internal/packed"
	"github.com/sapwood/sapwood/engine/internal/vision"
	"github.com/sapwood/sapwood/internal/checkpoint"
	"github.com/sapwood/sapwood/internal/op"
	"github.com/sapwood/sapwood/models"
)

// PackOptions adjust [Pack]. Each is as in [Options], and the zero value suits most uses.
type PackOptions struct {
	Bits     int
	Threads  int
	Progress func(sapwood.Progress)
}

// Pack converts the named model as [Open] or [OpenEncoder] does, and writes it to path as
// one file, with its tokenizer and any chat template. They read that file on any CPU or GPU,
// with no conversion, no cache and no network. Options may be nil.
//
// The file appears whole or not at all. It may replace another packed file, and
// nothing else.
func Pack(ctx context.Context, name, path string, options *PackOptions) error {
	if options == nil {
		options = &PackOptions{}
	}
	if err := replacePacked(path, func(file io.Writer) error { return pack(ctx, file, name, options) }); err != nil {
		return fmt.Errorf("pack %s into %s: %w", name, path, err)
	}
	return nil
}

func pack(ctx context.Context, dst io.Writer, name string, o *PackOptions) (err error) {
	format, err := (&Options{Bits: o.Bits}).format()
	if err != nil {
		return err
	}
	place, err := device.Open(device.Options{Device: "cpu", Threads: o.Threads, Progress: o.Progress})
	if err != nil {
		return err
	}
	defer place.Close()
	networks, preface, err := loadAny(ctx, name, format, o.Progress)
	if err != nil {
		return err
	}
	defer networks[0].Source.Tensors.Close()
	if preface == nil {
		return errors.New("a shape has no weights to keep; name a model")
	}
	var converted []*packed.Handle
	var bodies []checkpoint.Body
	defer func() {
		for _, weights := range converted {
			err = errors.Join(err, weights.Close())
		}
	}()
	for _, n := range networks {
		weights, err := place.Convert(ctx, n)
		if err != nil {
			return err
		}
		converted = append(converted, weights)
		bodies = append(bodies, weights.Body())
	}
	start, err := preface(bodies...)
	if err != nil {
		return err
	}
	if _, err := dst.Write(start); err != nil {
		return err
	}
	for _, weights := range converted {
		if err := weights.WriteBody(ctx, dst); err != nil {
			return err
		}
	}
	return nil
}

// A prefacer returns what a packed file has before its weights.
type prefacer func(...checkpoint.Body) ([]byte, error)

// loadAny loads a language model, with any tower, or an encoder.
func loadAny(ctx context.Context, name string, format op.Format, progress func(sapwood.Progress)) ([]*network.Network, prefacer, error) {
	model, err := load(ctx, name, progress)
	if err == nil {
		networks := []*network.Network{decoder.Network(model, decoderFormat(model, format))}
		if model.Vision != nil {
			networks = append(networks, vision.Network(model, format))
		}
		return networks, model.Preface, nil
	}
	if !errors.Is(err, models.ErrEncoder) {
		return nil, nil, err
	}
	source, err := models.LoadEncoder(ctx, name, progress)
	if err != nil {
		return nil, nil, err
	}
	return []*network.Network{encoder.Network(source, format)}, source.Preface, nil
}

// replacePacked learns whether it can write to path before it calls write, which is slow.
func replacePacked(path string, write func(io.Writer) error) error {
	if err := checkReplaceable(path); err != nil {
		return err
	}
	file, err := os.Create(filepath.Join(filepath.Dir(path), "."+rand.Text()+".partial"))
	if failed, ok := errors.AsType[*fs.PathError](err); ok {
		return fmt.Errorf("cannot write to the folder %s: %w", filepath.Dir(path), failed.Err)
	}
	defer os.Remove(file.Name())
	err = write(file)
	if err == nil {
		err = file.Sync()
	}
	if err := errors.Join(err, file.Close()); err != nil {
		return err
	}
	return os.Rename(file.Name(), path)
}

func checkReplaceable(path string) error {
	info, err := os.Stat(path)
	switch {
	case filepath.Base(path) == "." || os.IsPathSeparator(path[len(path)-1]) || err == nil && !info.Mode().IsRegular():
		return errors.New("that is not the name of a file; give one, such as model.sapwood")
	case errors.Is(err, fs.ErrNotExist), err == nil && info.Size() == 0:
		return nil
	}
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	start := make([]byte, len(checkpoint.PackedMagic))
	if _, err := file.ReadAt(start, 0); err != nil || string(start) != checkpoint.PackedMagic {
		return errors.New("that file exists, and is not a packed model; remove it, or choose another name")
	}
	return nil
}
