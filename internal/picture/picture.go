// Package picture turns a [sapwood.Image] into the pixels that vision models are trained on, which are Pillow's.
package picture

import (
	"bytes"
	"errors"
	"fmt"
	"image"
	"image/gif"
	"image/jpeg"
	"image/png"
	"io"

	"github.com/bep/imagemeta"
	"golang.org/x/image/webp"

	"github.com/sapwood/sapwood"
)

// RGB is an upright, opaque picture.
type RGB struct {
	Width, Height int
	Pix           []byte // red, green and blue for each pixel, by rows from the top, with no padding
}

// A format says how to read one type of file.
type format struct {
	header   func(io.Reader) (image.Config, error)
	decode   func(io.Reader) (image.Image, error)
	metadata imagemeta.ImageFormat
}

var formats = map[string]format{
	"image/png":  {png.DecodeConfig, png.Decode, imagemeta.PNG},
	"image/jpeg": {jpeg.DecodeConfig, decodeJPEG, imagemeta.JPEG},
	"image/webp": {webp.DecodeConfig, decodeWebP, imagemeta.WebP},
	"image/gif":  {gif.DecodeConfig, gif.Decode, imagemeta.GIF},
}

// Decode returns the pixels of an image, which the caller then owns. Of an animated GIF or PNG it takes the first frame.
func Decode(source sapwood.Image) (*RGB, error) {
	if frame, isFrame := source.Frame(); isFrame {
		return &RGB{Width: frame.Width, Height: frame.Height, Pix: frame.Pix}, nil
	}
	if source.IsZero() {
		return nil, errors.New("there is no image")
	}
	picture, err := formats[source.MediaType()].read(source.Bytes())
	if err != nil {
		return nil, fmt.Errorf("read the %v: %w", source, err)
	}
	return picture, nil
}

func (f format) read(file []byte) (*RGB, error) {
	header, err := parse(file, f.header)
	if err != nil {
		return nil, err
	}
	if header.Height > 0 && header.Width > sapwood.MaxImagePixels/header.Height {
		return nil, fmt.Errorf("its %dx%d pixels are past the limit of %d megapixels; scale it down",
			header.Width, header.Height, sapwood.MaxImagePixels/1_000_000)
	}
	decoded, err := parse(file, f.decode)
	switch {
	case err != nil && isAnimatedWebP(file):
		return nil, errors.New("an animated WebP cannot be read; save one frame of it")
	case err != nil && hasProgressiveRestarts(file):
		return nil, fmt.Errorf("a progressive JPEG with restart markers cannot be read; save it as a baseline JPEG: %w", err)
	case err != nil:
		return nil, err
	}
	opaque, err := sapwood.ImageOf(decoded)
	if err != nil {
		return nil, err
	}
	stored, err := Decode(opaque)
	if err != nil {
		return nil, err
	}
	return stored.upright(orientationOf(file, f.metadata)), nil
}

// parse tells a file that ends early from one that is damaged, which each decoder words in its own ways.
func parse[T any](file []byte, decode func(io.Reader) (T, error)) (T, error) {
	var end endOfFile
	result, err := decode(io.MultiReader(bytes.NewReader(file), &end))
	if err != nil && end.reached {
		return result, fmt.Errorf("the file is truncated: %w", err)
	}
	return result, err
}

type endOfFile struct{ reached bool }

func (e *endOfFile) Read([]byte) (int, error) {
	e.reached = true
	return 0, io.EOF
}
