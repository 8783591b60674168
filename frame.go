package sapwood

import (
	"bytes"
	"crypto/sha256"
	"errors"
	"fmt"
	"image"
	"image/draw"
	"image/jpeg"
	"image/png"
	"strings"
)

// MaxImagePixels is the most pixels that a picture may have. A 50-megapixel phone takes 8160x6144.
const MaxImagePixels = 1 << 26

const maxImageSide = 1<<16 - 1 // the most that JPEG can hold

// A PixelFormat is the order of the bytes in a [Frame]. Its values are ffmpeg's names.
type PixelFormat string

// The formats of a frame. Those with chroma are read as cameras send them: BT.601, with luma from 16 to 235.
const (
	RGB  PixelFormat = "rgb24"
	BGR  PixelFormat = "bgr24"
	RGBA PixelFormat = "rgba" // the fourth byte is ignored, since many cameras leave it zero
	BGRA PixelFormat = "bgra" // likewise
	Gray PixelFormat = "gray"
	YUYV PixelFormat = "yuyv422"
	UYVY PixelFormat = "uyvy422"
	NV12 PixelFormat = "nv12" // the rows of luma, and right after them half as many rows of U and V
)

// A Frame is a picture as a camera delivers it.
type Frame struct {
	Format        PixelFormat
	Width, Height int
	Stride        int // bytes from the start of a row to the next; zero if rows have no padding
	Pix           []byte
}

// Image copies the frame, so the caller may reuse Pix afterwards.
func (f Frame) Image() (Image, error) {
	if err := checkSize(f.Width, f.Height); err != nil {
		return Image{}, err
	}
	rowBytes, rows := f.shape()
	if rowBytes == 0 {
		return Image{}, fmt.Errorf("%q is not a pixel format; use rgb24, bgr24, rgba, bgra, gray, yuyv422, uyvy422 or nv12", f.Format)
	}
	if f.Stride == 0 {
		f.Stride = rowBytes
	}
	if f.Stride < rowBytes {
		return Image{}, fmt.Errorf("the frame's stride is %d bytes, but a row of %d %s pixels takes %d", f.Stride, f.Width, f.Format, rowBytes)
	}
	// The last row needs no padding. Dividing cannot overflow, whatever the stride.
	if len(f.Pix) < rowBytes || (len(f.Pix)-rowBytes)/f.Stride < rows-1 {
		return Image{}, fmt.Errorf("the frame has %d bytes, but %dx%d %s pixels take %d rows of %d",
			len(f.Pix), f.Width, f.Height, f.Format, rows, f.Stride)
	}
	return imageOfRows(f.Width, f.Height, f.readRow), nil
}

// shape returns the bytes in a row without its padding, and the number of rows. Both are zero for an unknown format.
func (f Frame) shape() (rowBytes, rows int) {
	pairs := (f.Width + 1) / 2
	switch f.Format {
	case Gray:
		return f.Width, f.Height
	case RGB, BGR:
		return 3 * f.Width, f.Height
	case RGBA, BGRA:
		return 4 * f.Width, f.Height
	case YUYV, UYVY:
		return 4 * pairs, f.Height
	case NV12:
		return 2 * pairs, f.Height + (f.Height+1)/2
	}
	return 0, 0
}

// readRow converts row y.
func (f Frame) readRow(rgb []byte, y int) {
	row := f.Pix[y*f.Stride:]
	switch f.Format {
	case RGB:
		copy(rgb, row)
	case BGR:
		gatherRGB(rgb, row[2:], row[1:], row, 3)
	case RGBA:
		gatherRGB(rgb, row, row[1:], row[2:], 4)
	case BGRA:
		gatherRGB(rgb, row[2:], row[1:], row, 4)
	case Gray:
		gatherRGB(rgb, row, row, row, 1)
	case YUYV:
		convertYUV(rgb, row, row[1:], row[3:], 2)
	case UYVY:
		convertYUV(rgb, row[1:], row, row[2:], 2)
	case NV12:
		chroma := f.Pix[(f.Height+y/2)*f.Stride:]
		convertYUV(rgb, row, chroma, chroma[1:], 1)
	}
}

// gatherRGB fills rgb from channels whose samples are step bytes apart.
func gatherRGB(rgb, red, green, blue []byte, step int) {
	for x := range len(rgb) / 3 {
		pixel := rgb[3*x : 3*x+3]
		pixel[0], pixel[1], pixel[2] = red[x*step], green[x*step], blue[x*step]
	}
}

// convertYUV fills rgb from luma samples that are step bytes apart, and one sample of u and v to two pixels.
// The factors are those of BT.601 in its limited range, times 1<<16.
func convertYUV(rgb, luma, u, v []byte, step int) {
	for x := range len(rgb) / 3 {
		pair := (x &^ 1) * step
		light := 76309*(int32(luma[x*step])-16) + 1<<15
		blue := int32(u[pair]) - 128
		red := int32(v[pair]) - 128
		pixel := rgb[3*x : 3*x+3]
		pixel[0] = clampByte((light + 104597*red) >> 16)
		pixel[1] = clampByte((light - 25675*blue - 53279*red) >> 16)
		pixel[2] = clampByte((light + 132201*blue) >> 16)
	}
}

func clampByte(value int32) byte { return byte(min(max(value, 0), 255)) }

// ImageOf copies the pixels of a Go image. What is transparent is laid over white.
func ImageOf(picture image.Image) (Image, error) {
	if picture == nil {
		return Image{}, errors.New("the image is nil")
	}
	bounds := picture.Bounds()
	if err := checkSize(bounds.Dx(), bounds.Dy()); err != nil {
		return Image{}, err
	}
	line := image.NewRGBA(image.Rect(0, 0, bounds.Dx(), 1))
	return imageOfRows(bounds.Dx(), bounds.Dy(), func(rgb []byte, y int) {
		draw.Draw(line, line.Rect, picture, bounds.Min.Add(image.Pt(0, y)), draw.Src)
		for x := range bounds.Dx() {
			premultiplied := line.Pix[4*x : 4*x+4]
			alpha := premultiplied[3]
			pixel := rgb[3*x : 3*x+3]
			pixel[0] = min(premultiplied[0], alpha) + (255 - alpha)
			pixel[1] = min(premultiplied[1], alpha) + (255 - alpha)
			pixel[2] = min(premultiplied[2], alpha) + (255 - alpha)
		}
	}), nil
}

func checkSize(width, height int) error {
	if width <= 0 || height <= 0 {
		return fmt.Errorf("a picture of %dx%d pixels is empty", width, height)
	}
	if max(width, height) > maxImageSide || width > MaxImagePixels/height {
		return fmt.Errorf("a picture of %dx%d pixels is past the limit of %d megapixels, or of %d on a side; scale it down",
			width, height, MaxImagePixels/1_000_000, maxImageSide)
	}
	return nil
}

func imageOfRows(width, height int, readRow func(rgb []byte, y int)) Image {
	hash := sha256.New()
	_, _ = fmt.Fprintf(hash, "P6\n%d %d\n255\n", width, height)
	var pixels strings.Builder
	pixels.Grow(3 * width * height)
	rgb := make([]byte, 3*width)
	for y := range height {
		readRow(rgb, y)
		pixels.Write(rgb)
		hash.Write(rgb)
	}
	return Image{sum: [sha256.Size]byte(hash.Sum(nil)), width: width, height: height, data: pixels.String()}
}

// Frame returns a copy of the pixels, as RGB with no padding. It reports false for a file, and for no image.
func (i Image) Frame() (Frame, bool) {
	if !i.isFrame() {
		return Frame{}, false
	}
	return Frame{Format: RGB, Width: i.width, Height: i.height, Pix: []byte(i.data)}, true
}

// fitsPNG reports whether [ReadImage] would take the pixels as PNG, even if they did not compress.
func (i Image) fitsPNG() bool {
	const overhead = maxImage / 100
	return len(i.data)+i.height+overhead <= maxImage // a row starts with the byte of its filter
}

// encode returns the pixels as a file that [ReadImage] takes back.
func (i Image) encode() []byte {
	picture := image.NewRGBA(image.Rect(0, 0, i.width, i.height))
	for n := range i.width * i.height {
		copy(picture.Pix[4*n:], i.data[3*n:3*n+3])
		picture.Pix[4*n+3] = 255
	}
	// Neither encoder can fail, given a buffer and a size that passed checkSize.
	var file bytes.Buffer
	if i.fitsPNG() {
		encoder := png.Encoder{CompressionLevel: png.BestSpeed}
		_ = encoder.Encode(&file, picture)
		return file.Bytes()
	}
	for quality := 90; ; quality /= 2 {
		file.Reset()
		_ = jpeg.Encode(&file, picture, &jpeg.Options{Quality: quality})
		if file.Len() <= maxImage || quality == 1 {
			return file.Bytes()
		}
	}
}
