package picture

import (
	"fmt"

	"github.com/sapwood/sapwood"
)

// Size returns an image's width and height when it is upright, from its header alone.
func Size(source sapwood.Image) (width, height int, _ error) {
	if frame, isFrame := source.Frame(); isFrame {
		return frame.Width, frame.Height, nil
	}
	f := formats[source.MediaType()]
	file := source.Bytes()
	header, err := parse(file, f.header)
	if err != nil {
		return 0, 0, fmt.Errorf("read the %v: %w", source, err)
	}
	if header.Width < 1 || header.Height < 1 {
		return 0, 0, fmt.Errorf("the %v has no pixels", source)
	}
	if turns[orientationOf(file, f.metadata)].transpose {
		return header.Height, header.Width, nil
	}
	return header.Width, header.Height, nil
}
