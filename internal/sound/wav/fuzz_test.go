package wav

import (
	"bytes"
	"fmt"
	"testing"
	"testing/iotest"

	"github.com/sapwood/sapwood/internal/testkit/frugal"
)

// FuzzRead takes no more samples than the file has bytes, and the same however they arrive.
func FuzzRead(f *testing.F) {
	for _, size := range []uint32{0, 8, 1 << 30, unknownSize} {
		f.Add(append(header(16000, size), "\x00\x01\x02\x03\x04\x05\x06\x07LIST\x02\x00\x00\x00ab"...))
	}
	f.Add([]byte("RF64\xff\xff\xff\xffWAVEJUNK\x01\x00\x00\x00ab" + "fmt \x1a\x00\x00\x00\xfe\xff\x02\x00\x44\xac\x00\x00----\x08\x00\x20\x00--------\x03\x00" + "data\x08\x00\x00\x00\x00\x00\x80\x3f\x00\x00\x00\x00"))
	f.Fuzz(func(t *testing.T, file []byte) {
		frugal.Within(t, 64)
		samples, rate, err := ReadAll(bytes.NewReader(file))
		slowly, _, slowErr := ReadAll(iotest.OneByteReader(bytes.NewReader(file)))
		if len(samples) > len(file) || err == nil && rate <= 0 || fmt.Sprint(samples, err) != fmt.Sprint(slowly, slowErr) {
			t.Errorf("got %v at %d Hz, %v; a byte at a time, %v, %v", samples, rate, err, slowly, slowErr)
		}
	})
}
