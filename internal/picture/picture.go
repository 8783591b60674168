// Package picture turns a [sapwood.Image] into the pixels that a vision model was trained on, which are Pillow's.
package picture

import (
	"bytes"
	"fmt"
	"image"
	_ "image/gif"
	_ "image/jpeg"
	_ "image/png"

	"github.com/sapwood/sapwood"
)

// RGB is an upright, opaque picture.
type RGB struct {
	Width, Height int
	Pix           []byte // red, green and blue for each pixel, by rows from the top, with no padding
}

// Decode returns the pixels of an image. The caller owns them.
func Decode(source sapwood.Image) (*RGB, error) {
	frame, isFrame := source.Frame()
	if !isFrame {
		decoded, _, err := image.Decode(bytes.NewReader(source.Bytes()))
		if err != nil {
			return nil, fmt.Errorf("decode the %v: %w", source, err)
		}
		flat, err := sapwood.ImageOf(decoded)
		if err != nil {
			return nil, err
		}
		frame, _ = flat.Frame()
	}
	return &RGB{Width: frame.Width, Height: frame.Height, Pix: frame.Pix}, nil
}
