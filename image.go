package sapwood

import (
	"crypto/sha256"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
)

// An Image is a picture for a vision model: a PNG, JPEG, WebP or GIF file from [ReadImage], or pixels
// from [ImageOf] or [Frame.Image]. It never changes, is cheap to copy, and can be compared with ==.
// The zero value is no image. As text, and so in JSON, it is a data URL.
type Image struct {
	sum           [sha256.Size]byte // first, so that == seldom has to read the data
	width, height int               // zero for a file
	data          string            // the file, or else rows of red, green and blue bytes
}

const maxImage = 20 << 20 // bytes of a file

// ReadImage reads an image file of up to 20 MiB. It does not decode the pixels.
func ReadImage(file io.Reader) (Image, error) {
	var data strings.Builder
	hash := sha256.New()
	if _, err := io.Copy(io.MultiWriter(&data, hash), io.LimitReader(file, maxImage+1)); err != nil {
		return Image{}, err
	}
	image := Image{sum: [sha256.Size]byte(hash.Sum(nil)), data: data.String()}
	switch {
	case image.IsZero():
		return Image{}, errors.New("the image is empty")
	case isHEIF(image.data):
		return Image{}, errors.New("this is a HEIC or AVIF image, which cannot be read; convert it to JPEG or PNG")
	case image.MediaType() == "":
		return Image{}, fmt.Errorf("this is not a PNG, JPEG, WebP or GIF image, since it starts with %.12q; convert it to one", image.data)
	case len(image.data) > maxImage:
		return Image{}, fmt.Errorf("the image is larger than the limit of %d MiB; scale it down", maxImage>>20)
	}
	return image, nil
}

// isHEIF reports whether the file names one of the major brands that phones and browsers save.
func isHEIF(file string) bool {
	brands := []string{"heic", "heix", "heim", "heis", "hevc", "hevx", "mif1", "msf1", "avif", "avis"}
	return len(file) >= 12 && file[4:8] == "ftyp" && slices.Contains(brands, file[8:12])
}

// IsZero reports whether there is no image.
func (i Image) IsZero() bool { return i.data == "" }

func (i Image) isFrame() bool { return i.width > 0 }

// Sum identifies the image. It is the SHA-256 of a file, or that of pixels as a binary PPM file.
// It costs nothing to call.
func (i Image) Sum() [sha256.Size]byte { return i.sum }

// Len returns how many bytes the image holds in memory: those of its file, or three for each pixel.
func (i Image) Len() int { return len(i.data) }

// Bytes returns a copy of the file. An image that was made from pixels is encoded at each call: as
// PNG, or as JPEG where it has so many pixels that a PNG might pass 20 MiB.
func (i Image) Bytes() []byte {
	if i.isFrame() {
		return i.encode()
	}
	return []byte(i.data)
}

// MediaType is that of Bytes, such as "image/jpeg". It is empty for no image.
func (i Image) MediaType() string {
	file := i.data
	switch {
	case i.isFrame() && i.fitsPNG():
		return "image/png"
	case i.isFrame():
		return "image/jpeg"
	case strings.HasPrefix(file, "\x89PNG\r\n\x1a\n"):
		return "image/png"
	case strings.HasPrefix(file, "\xff\xd8\xff"):
		return "image/jpeg"
	case strings.HasPrefix(file, "GIF87a"), strings.HasPrefix(file, "GIF89a"):
		return "image/gif"
	case len(file) >= 12 && file[:4] == "RIFF" && file[8:12] == "WEBP":
		return "image/webp"
	}
	return ""
}

// String describes the image, and leaves out its bytes. It is empty for no image.
func (i Image) String() string {
	if i.IsZero() {
		return ""
	}
	if i.isFrame() {
		return fmt.Sprintf("frame of %dx%d pixels", i.width, i.height)
	}
	return fmt.Sprintf("%s of %d bytes", i.MediaType(), len(i.data))
}

// MarshalText returns a data URL, or nothing for no image.
func (i Image) MarshalText() ([]byte, error) {
	if i.IsZero() {
		return nil, nil
	}
	return base64.StdEncoding.AppendEncode([]byte("data:"+i.MediaType()+";base64,"), i.Bytes()), nil
}

// UnmarshalText reads a data URL in base64. It never fetches an address or opens a file.
func (i *Image) UnmarshalText(text []byte) (err error) {
	if len(text) == 0 {
		*i = Image{}
		return nil
	}
	header, encoded, _ := strings.Cut(string(text), ",")
	if !strings.HasPrefix(header, "data:") || !strings.HasSuffix(header, ";base64") {
		return fmt.Errorf("%.40q is not an image, which as text starts like data:image/png;base64", text)
	}
	*i, err = ReadImage(base64.NewDecoder(base64.StdEncoding, strings.NewReader(encoded)))
	return err
}
