package sapwood

import (
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"strings"
)

// An Image is a picture for a vision model, as the bytes of a PNG, JPEG, WebP or GIF
// file. It never changes, is cheap to copy, and can be compared with ==. The zero
// value is no image. As text, and so in JSON, it is a data URL.
type Image struct{ file string }

const maxImage = 20 << 20 // bytes

// ReadImage reads an image file of up to 20 MiB. It does not decode the pixels. For
// a camera's frame, encode that into a buffer first, as with image/jpeg.
func ReadImage(file io.Reader) (Image, error) {
	var data strings.Builder
	if _, err := io.Copy(&data, io.LimitReader(file, maxImage+1)); err != nil {
		return Image{}, err
	}
	image := Image{data.String()}
	switch {
	case image.IsZero():
		return Image{}, errors.New("the image is empty")
	case image.MediaType() == "":
		return Image{}, fmt.Errorf("this is not a PNG, JPEG, WebP or GIF image, since it starts with %.12q; convert it to one", image.file)
	case len(image.file) > maxImage:
		return Image{}, fmt.Errorf("the image is larger than the limit of %d MiB; scale it down", maxImage>>20)
	}
	return image, nil
}

// IsZero reports whether there is no image.
func (i Image) IsZero() bool { return i.file == "" }

// Bytes returns a copy of the file.
func (i Image) Bytes() []byte { return []byte(i.file) }

// MediaType is such as "image/jpeg", or empty for no image.
func (i Image) MediaType() string {
	switch file := i.file; {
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
	return fmt.Sprintf("%s of %d bytes", i.MediaType(), len(i.file))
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
