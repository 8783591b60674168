package ros

import (
	"bytes"
	"encoding/json"
	"fmt"
	"strings"

	"github.com/sapwood/sapwood"
)

// imageReader returns nil for a type that is no image.
func imageReader(messageType string) func(json.RawMessage) (sapwood.Image, error) {
	switch strings.Replace(messageType, "/msg/", "/", 1) {
	case "sensor_msgs/Image":
		return readRawImage
	case "sensor_msgs/CompressedImage":
		return readCompressedImage
	}
	return nil
}

// pixelFormats are by the encodings of sensor_msgs/image_encodings.hpp. Of a 16-bit one, the high bytes are used.
var pixelFormats = map[string]sapwood.PixelFormat{
	"rgb8": sapwood.RGB, "bgr8": sapwood.BGR, "rgba8": sapwood.RGBA, "bgra8": sapwood.BGRA, "mono8": sapwood.Gray,
	"rgb16": sapwood.RGB, "bgr16": sapwood.BGR, "rgba16": sapwood.RGBA, "bgra16": sapwood.BGRA, "mono16": sapwood.Gray,
	"8UC1": sapwood.Gray, "8UC3": sapwood.BGR, "8UC4": sapwood.BGRA, // in OpenCV's order
	"yuv422": sapwood.UYVY, "uyvy": sapwood.UYVY, "yuv422_yuy2": sapwood.YUYV, "yuyv": sapwood.YUYV, "nv12": sapwood.NV12,
}

func readRawImage(message json.RawMessage) (sapwood.Image, error) {
	var raw struct {
		Width, Height, Step int
		Encoding            string
		IsBigEndian         int `json:"is_bigendian"`
		Data                []byte
	}
	if err := json.Unmarshal(message, &raw); err != nil {
		return sapwood.Image{}, err
	}
	format, known := pixelFormats[raw.Encoding]
	if !known {
		return sapwood.Image{}, fmt.Errorf("the encoding %.40q is not read; subscribe to a colour or mono topic", raw.Encoding)
	}
	if strings.HasSuffix(raw.Encoding, "16") {
		raw.Data = highBytes(raw.Data, raw.IsBigEndian != 0)
		raw.Step /= 2
	}
	return sapwood.Frame{Format: format, Width: raw.Width, Height: raw.Height, Stride: raw.Step, Pix: raw.Data}.Image()
}

func highBytes(samples []byte, isBigEndian bool) []byte {
	offset := 1
	if isBigEndian {
		offset = 0
	}
	high := make([]byte, len(samples)/2)
	for i := range high {
		high[i] = samples[2*i+offset]
	}
	return high
}

func readCompressedImage(message json.RawMessage) (sapwood.Image, error) {
	var compressed struct{ Data []byte }
	if err := json.Unmarshal(message, &compressed); err != nil {
		return sapwood.Image{}, err
	}
	return sapwood.ReadImage(bytes.NewReader(compressed.Data))
}
