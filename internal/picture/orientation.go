package picture

import (
	"bytes"
	"fmt"
	"strconv"

	"github.com/bep/imagemeta"
)

// orientationOf returns a file's EXIF orientation, or 0. A picture with damaged metadata is still a picture.
func orientationOf(file []byte, format imagemeta.ImageFormat) (orientation int) {
	_, _ = imagemeta.Decode(imagemeta.Options{
		R:           bytes.NewReader(file),
		ImageFormat: format,
		Sources:     imagemeta.EXIF,
		ShouldHandleTag: func(tag imagemeta.TagInfo) bool {
			return tag.Namespace == "IFD0" && tag.Tag == "Orientation" // IFD1 is the thumbnail's
		},
		HandleTag: func(tag imagemeta.TagInfo) error {
			orientation, _ = strconv.Atoi(fmt.Sprint(tag.Value)) // cameras use integers of several types
			return imagemeta.ErrStopWalking
		},
	})
	return orientation
}

// A turn leads from a pixel of the upright picture to the stored one.
type turn struct{ transpose, mirrorX, mirrorY bool }

var turns = map[int]turn{
	2: {mirrorX: true},
	3: {mirrorX: true, mirrorY: true},
	4: {mirrorY: true},
	5: {transpose: true},
	6: {transpose: true, mirrorY: true},
	7: {transpose: true, mirrorX: true, mirrorY: true},
	8: {transpose: true, mirrorX: true},
}

// upright returns the picture as it is meant to be seen.
func (p *RGB) upright(orientation int) *RGB {
	turn, isTurned := turns[orientation]
	if !isTurned {
		return p
	}
	corner, across, down := 0, 3, 3*p.Width // offsets into p.Pix
	if turn.mirrorX {
		corner += (p.Width - 1) * across
		across = -across
	}
	if turn.mirrorY {
		corner += (p.Height - 1) * down
		down = -down
	}
	turned := &RGB{Width: p.Width, Height: p.Height, Pix: make([]byte, len(p.Pix))}
	if turn.transpose {
		across, down = down, across
		turned.Width, turned.Height = p.Height, p.Width
	}
	for y := range turned.Height {
		row := turned.row(y)
		for x := range turned.Width {
			*(*[3]byte)(row[3*x:]) = [3]byte(p.Pix[corner+y*down+x*across:])
		}
	}
	return turned
}
