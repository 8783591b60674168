package picture

import (
	"bytes"
	"testing"

	"github.com/sapwood/sapwood"
)

func TestSizeIsThatOfTheUprightPixels(t *testing.T) {
	for name, file := range pillow(t, "files/*") {
		image, _ := sapwood.ReadImage(bytes.NewReader(file))
		want, err := Decode(image)
		if err != nil {
			t.Fatal(err)
		}
		if width, height, err := Size(image); width != want.Width || height != want.Height {
			t.Errorf("%s is %dx%d, %v; want %dx%d", name, width, height, err, want.Width, want.Height)
		}
	}
}
