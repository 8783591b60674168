package sapwood

import (
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"image"
	"image/color"
	"image/png"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
)

func pixelsOf(t *testing.T, picture Image, err error) []byte {
	t.Helper()
	frame, isFrame := picture.Frame()
	if err != nil || !isFrame {
		t.Fatalf("got %v, %v", picture, err)
	}
	return frame.Pix
}

func TestEveryPixelFormatHasTheSameColours(t *testing.T) {
	// Red, red and blue, over darker ones. The width is odd. The luma and chroma are those of BT.601's colour bars.
	bars := []byte{254, 0, 0, 254, 0, 0, 0, 0, 255, 225, 0, 0, 242, 0, 0, 0, 0, 226}
	for _, test := range []struct {
		format PixelFormat
		rows   [][]byte
		want   []byte
	}{
		{RGB, [][]byte{bars[:9], bars[9:]}, bars},
		{BGR, [][]byte{{0, 0, 254, 0, 0, 254, 255, 0, 0}, {0, 0, 225, 0, 0, 242, 226, 0, 0}}, bars},
		{RGBA, [][]byte{{254, 0, 0, 0, 254, 0, 0, 9, 0, 0, 255, 255}, {225, 0, 0, 0, 242, 0, 0, 0, 0, 0, 226, 0}}, bars},
		{BGRA, [][]byte{{0, 0, 254, 0, 0, 0, 254, 9, 255, 0, 0, 255}, {0, 0, 225, 0, 0, 0, 242, 0, 226, 0, 0, 0}}, bars},
		{YUYV, [][]byte{{81, 90, 81, 240, 41, 240, 0, 110}, {56, 90, 70, 240, 16, 240, 0, 110}}, bars},
		{UYVY, [][]byte{{90, 81, 240, 81, 240, 41, 110, 0}, {90, 56, 240, 70, 240, 16, 110, 0}}, bars},
		{NV12, [][]byte{{81, 81, 41, 0}, {56, 70, 16, 0}, {90, 240, 240, 110}}, bars},
		{Gray, [][]byte{{0, 1, 2}, {3, 4, 255}}, []byte{0, 0, 0, 1, 1, 1, 2, 2, 2, 3, 3, 3, 4, 4, 4, 255, 255, 255}},
	} {
		padding := []byte{7, 7, 7}
		tight := Frame{Format: test.format, Width: 3, Height: 2, Pix: slices.Concat(test.rows...)}
		padded := Frame{Format: test.format, Width: 3, Height: 2, Stride: len(test.rows[0]) + len(padding), Pix: bytes.Join(test.rows, padding)}
		for _, frame := range []Frame{tight, padded} {
			picture, err := frame.Image()
			clear(frame.Pix) // as a camera reuses its buffer
			if got := pixelsOf(t, picture, err); !bytes.Equal(got, test.want) {
				t.Errorf("%s with a stride of %d is %v", frame.Format, frame.Stride, got)
			}
		}
	}
}

func TestAGoImageIsLaidOverWhite(t *testing.T) {
	whole := image.NewNRGBA(image.Rect(-1, -1, 4, 4))
	whole.Set(1, 2, color.NRGBA{10, 20, 30, 255})
	whole.Set(2, 2, color.NRGBA{255, 0, 0, 128})
	picture, err := ImageOf(whole.SubImage(image.Rect(1, 2, 4, 3)))
	if got := pixelsOf(t, picture, err); !bytes.Equal(got, []byte{10, 20, 30, 255, 127, 127, 255, 255, 255}) {
		t.Errorf("got %v", got)
	}
}

func TestFramesAreEqualIfTheirPixelsAndSizesAre(t *testing.T) {
	wide, _ := Frame{Format: Gray, Width: 2, Height: 1, Pix: []byte{1, 2}}.Image()
	same, _ := Frame{Format: RGB, Width: 2, Height: 1, Pix: []byte{1, 1, 1, 2, 2, 2}}.Image()
	tall, _ := Frame{Format: Gray, Width: 1, Height: 2, Pix: []byte{1, 2}}.Image()
	if wide != same || wide == tall || wide.Sum() == tall.Sum() {
		t.Errorf("the sums are %x, %x and %x", wide.Sum(), same.Sum(), tall.Sum())
	}
	if wide.Sum() != sha256.Sum256([]byte("P6\n2 1\n255\n\x01\x01\x01\x02\x02\x02")) {
		t.Error("the sum, which recordings hold, has changed")
	}
}

func noiseFrame(width, height int) Frame {
	frame := Frame{Format: RGB, Width: width, Height: height, Pix: make([]byte, 3*width*height)}
	_, _ = rand.NewChaCha8([32]byte{}).Read(frame.Pix)
	return frame
}

func TestAFrameSurvivesJSONAsAPNG(t *testing.T) {
	sent, _ := noiseFrame(7, 5).Image()
	text, _ := json.Marshal(sent)
	var file Image
	if err := json.Unmarshal(text, &file); err != nil || !bytes.HasPrefix(text, []byte(`"data:image/png;base64,`)) {
		t.Fatalf("%s: %v", text, err)
	}
	decoded, _ := png.Decode(bytes.NewReader(file.Bytes()))
	if got, err := ImageOf(decoded); got != sent {
		t.Errorf("it came back as %v, %v", got, err)
	}
}

func TestTheFileOfALargeFrameCanBeReadBack(t *testing.T) {
	// Noise does not compress. The first is the largest square that becomes a PNG.
	for side, want := range map[int]string{2630: "image/png", 2631: "image/jpeg"} {
		frame, _ := noiseFrame(side, side).Image()
		file, err := ReadImage(bytes.NewReader(frame.Bytes()))
		if err != nil || file.MediaType() != want || frame.MediaType() != want {
			t.Errorf("the %v, an %s, became %v, %v", frame, frame.MediaType(), file, err)
		}
	}
}

func TestABadFrameIsRefused(t *testing.T) {
	for want, frame := range map[string]Frame{
		"0x2 pixels is empty":          {Format: RGB, Height: 2},
		"limit of 67 megapixels":       {Format: RGB, Width: 9000, Height: 9000},
		"65535 on a side":              {Format: RGB, Width: math.MaxInt, Height: 1},
		`"mjpeg" is not a pixel`:       {Format: "mjpeg", Width: 2, Height: 2},
		"stride is 5 bytes":            {Format: RGB, Width: 2, Height: 2, Stride: 5, Pix: make([]byte, 99)},
		"stride is -6":                 {Format: RGB, Width: 2, Height: 2, Stride: -6, Pix: make([]byte, 99)},
		"has 11 bytes":                 {Format: RGB, Width: 2, Height: 2, Pix: make([]byte, 11)},
		"has 99 bytes":                 {Format: RGB, Width: 2, Height: 3, Stride: math.MaxInt, Pix: make([]byte, 99)},
		"nv12 pixels take 5 rows of 2": {Format: NV12, Width: 2, Height: 3, Pix: make([]byte, 8)},
	} {
		_, err := frame.Image()
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}
