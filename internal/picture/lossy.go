package picture

import (
	"bytes"
	"image"
	"image/color"
	"image/jpeg"
	"io"
	"sync"

	"golang.org/x/image/webp"
)

// decodeJPEG puts the standard Huffman tables first, since webcams leave them out. A file's own then replace them.
func decodeJPEG(file io.Reader) (image.Image, error) {
	const startOfImage = 2 // bytes
	decoded, err := jpeg.Decode(io.MultiReader(io.LimitReader(file, startOfImage), bytes.NewReader(standardTables()), file))
	if planes, ok := decoded.(*image.YCbCr); ok {
		upsampleChroma(planes)
	}
	return decoded, err
}

// standardTables returns the segment with the tables of ITU-T T.81, annex K.3, which are those that image/jpeg writes.
var standardTables = sync.OnceValue(func() []byte {
	const huffmanTables, startOfScan = "\xff\xc4", "\xff\xda"
	var file bytes.Buffer
	_ = jpeg.Encode(&file, image.NewRGBA(image.Rect(0, 0, 1, 1)), nil) // a buffer takes anything
	return file.Bytes()[bytes.Index(file.Bytes(), []byte(huffmanTables)):bytes.Index(file.Bytes(), []byte(startOfScan))]
})

// decodeWebP mends the colours of a lossy file. Its samples have video's limited range, and Go reads them as JPEG's.
func decodeWebP(file io.Reader) (image.Image, error) {
	decoded, err := webp.Decode(file)
	switch lossy := decoded.(type) {
	case *image.YCbCr:
		return fromLimitedRange(lossy), nil
	case *image.NYCbCrA:
		colours := fromLimitedRange(&lossy.YCbCr)
		for i, alpha := range lossy.A {
			colours.Pix[4*i+3] = alpha
		}
		return colours, nil
	}
	return decoded, err
}

// fromLimitedRange uses the factors of BT.601, times 1<<16.
func fromLimitedRange(planes *image.YCbCr) *image.NRGBA {
	upsampleChroma(planes)
	toByte := func(value int) byte { return byte(min(max(value>>16, 0), 255)) }
	colours := image.NewNRGBA(planes.Rect)
	for y := range planes.Rect.Dy() {
		for x := range planes.Rect.Dx() {
			pixel := planes.YCbCrAt(x, y)
			light := 76309*(int(pixel.Y)-16) + 1<<15
			blue, red := int(pixel.Cb)-128, int(pixel.Cr)-128
			colours.SetNRGBA(x, y, color.NRGBA{
				R: toByte(light + 104597*red),
				G: toByte(light - 25675*blue - 53279*red),
				B: toByte(light + 132201*blue),
				A: 255,
			})
		}
	}
	return colours
}

func isAnimatedWebP(file []byte) bool {
	const animationFlag = 1 << 1
	return len(file) > 20 && string(file[12:16]) == "VP8X" && file[20]&animationFlag != 0
}

// hasProgressiveRestarts reports whether a JPEG seems to have both a progressive frame in colour and a restart
// interval. Where the chroma is subsampled, image/jpeg then counts the blocks between restarts wrongly.
func hasProgressiveRestarts(file []byte) bool {
	return bytes.Contains(file, []byte("\xff\xc2\x00\x11\x08")) && bytes.Contains(file, []byte("\xff\xdd\x00\x04"))
}

// upsampleChroma interpolates chroma that has half the resolution, as libjpeg and libwebp do. Go would
// repeat each sample, which gives a sharp edge a fringe of the wrong colour.
func upsampleChroma(planes *image.YCbCr) {
	var halfAcross, halfDown int
	switch planes.SubsampleRatio {
	case image.YCbCrSubsampleRatio420:
		halfAcross, halfDown = 1, 1
	case image.YCbCrSubsampleRatio422:
		halfAcross = 1
	case image.YCbCrSubsampleRatio440:
		halfDown = 1
	default:
		return
	}
	width, height := planes.Rect.Dx(), planes.Rect.Dy()
	upsample := func(plane []byte) []byte {
		full := make([]byte, width*height)
		for y := range height {
			nearY, farY := neighbours(y, height, halfDown)
			near, far := plane[nearY*planes.CStride:], plane[farY*planes.CStride:]
			for x := range width {
				nearX, farX := neighbours(x, width, halfAcross)
				sum := 9*int(near[nearX]) + 3*int(near[farX]) + 3*int(far[nearX]) + int(far[farX])
				full[y*width+x] = byte((sum + 8 - x&1) / 16) // halves round up and down in turn
			}
		}
		return full
	}
	planes.Cb, planes.Cr = upsample(planes.Cb), upsample(planes.Cr)
	planes.CStride = width
	planes.SubsampleRatio = image.YCbCrSubsampleRatio444
}

// neighbours returns the nearest two samples of chroma to a pixel, on an axis that is halved (1) or not (0).
func neighbours(pixel, pixels, halved int) (near, far int) {
	if halved == 0 {
		return pixel, pixel
	}
	near = pixel >> 1
	far = near - 1 + 2*(pixel&1)
	return near, min(max(far, 0), (pixels-1)>>1)
}
