package picture

import (
	"archive/zip"
	"bytes"
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"hash/crc32"
	"io/fs"
	"math/rand/v2"
	"path"
	"strings"
	"testing"

	"github.com/sapwood/sapwood"
)

// pillow returns the entries of what testdata/generate.py wrote that match a pattern, by their last names.
func pillow(t *testing.T, pattern string) map[string][]byte {
	archive, err := zip.OpenReader("testdata/pillow.zip")
	if err != nil {
		t.Fatal(err)
	}
	defer archive.Close()
	names, _ := fs.Glob(archive, pattern)
	if len(names) == 0 {
		t.Fatalf("nothing matches %s", pattern)
	}
	files := map[string][]byte{}
	for _, name := range names {
		files[path.Base(name)], _ = fs.ReadFile(archive, name)
	}
	return files
}

func decodeFile(file []byte) (*RGB, error) {
	image, err := sapwood.ReadImage(bytes.NewReader(file))
	if err != nil {
		return nil, err
	}
	return Decode(image)
}

func TestFilesHavePillowsPixels(t *testing.T) {
	// Lossy decoders may round differently, and so may laying a pixel over white.
	tolerances := map[string]int{".png": 1, ".gif": 0, ".jpg": 3, ".webp": 3}
	references := pillow(t, "pixels/*")
	for name, file := range pillow(t, "files/*") {
		got, err := decodeFile(file)
		if err != nil {
			t.Errorf("%s: %v", name, err)
			continue
		}
		want, sameSize := bytes.CutPrefix(references[name], fmt.Appendf(nil, "P6\n%d %d\n255\n", got.Width, got.Height))
		if !sameSize || len(want) != len(got.Pix) {
			t.Errorf("%s is %dx%d in %d bytes, want %.9q", name, got.Width, got.Height, len(got.Pix), want)
			continue
		}
		worst := 0
		for i := range want {
			worst = max(worst, int(max(want[i], got.Pix[i])-min(want[i], got.Pix[i])))
		}
		if worst > tolerances[path.Ext(name)] {
			t.Errorf("%s is off by up to %d", name, worst)
		}
	}
}

func TestATruncatedFileIsCalledSo(t *testing.T) {
	files := pillow(t, "files/*")
	for _, name := range []string{"rgb.png", "420.jpg", "progressive.jpg", "transparent.gif", "lossy-alpha.webp", "lossless.webp"} {
		const signature, trailer = 12, 6 // a GIF or a WebP is whole before its last bytes
		for length := signature; length < len(files[name])-trailer; length++ {
			_, err := decodeFile(files[name][:length])
			if err == nil || !strings.Contains(err.Error(), "is truncated") {
				t.Fatalf("%d of the %d bytes of %s: %v", length, len(files[name]), name, err)
			}
		}
	}
}

func TestWhatCannotBeReadIsRefusedWithItsCause(t *testing.T) {
	files := pillow(t, "files/*")
	hugePNG := bytes.Clone(files["rgb.png"][:33]) // the header alone
	copy(hugePNG[16:], "\x00\x00\x27\x10\x00\x00\x27\x10")
	binary.BigEndian.PutUint32(hugePNG[29:], crc32.ChecksumIEEE(hugePNG[12:29]))
	damaged := bytes.Clone(files["rgb.png"])
	damaged[30]++

	for want, file := range map[string][]byte{
		"10000x10000 pixels are past the limit of 67": hugePNG,
		"65535x65535 pixels":                          []byte("GIF89a\xff\xff\xff\xff\x00\x00\x00"),
		"65280x65280 pixels":                          bytes.Replace(files["420.jpg"], []byte{8, 0, 13, 0, 21}, []byte{8, 255, 0, 255, 0}, 1),
		"16384x16384 pixels":                          []byte("RIFF\x12\x00\x00\x00WEBPVP8L\x05\x00\x00\x00\x2f\xff\xff\xff\x0f\x00"),
		"animated WebP":                               pillow(t, "animated.webp")["animated.webp"],
		"restart markers":                             pillow(t, "progressive-restarts.jpg")["progressive-restarts.jpg"],
		"bytes: png: invalid format":                  damaged,
	} {
		_, err := decodeFile(file)
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestADamagedFileGivesAnErrorOrAWholePicture(t *testing.T) {
	for name, file := range pillow(t, "files/*") {
		random := rand.New(rand.NewPCG(1, uint64(len(file))))
		for range 20 {
			damaged := bytes.Clone(file)
			damaged[random.IntN(len(damaged))] ^= 1 << random.IntN(8)
			got, err := decodeFile(damaged)
			if err == nil && len(got.Pix) != 3*got.Width*got.Height {
				t.Errorf("%s is %dx%d in %d bytes", name, got.Width, got.Height, len(got.Pix))
			}
		}
	}
}

func noise(width, height int) *RGB {
	picture := &RGB{Width: width, Height: height, Pix: make([]byte, 3*width*height)}
	for i := range picture.Pix {
		picture.Pix[i] = byte(uint32(i) * uint32(i) * 2654435761 >> 24)
	}
	return picture
}

func TestResizingEqualsPillowsLanczos(t *testing.T) {
	for line := range strings.Lines(string(pillow(t, "resizes.txt")["resizes.txt"])) {
		var width, height, toWidth, toHeight int
		var want string
		if _, err := fmt.Sscan(line, &width, &height, &toWidth, &toHeight, &want); err != nil {
			t.Fatal(err)
		}
		resized := noise(width, height).Resize(toWidth, toHeight)
		if fmt.Sprintf("%x", sha256.Sum256(resized.Pix)) != want {
			t.Errorf("%dx%d to %dx%d has other pixels", width, height, toWidth, toHeight)
		}
	}
}

func TestBlendEqualsAPlainSumOfEachByte(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 300 {
		from := 1 + random.IntN(60)
		words := make([]byte, from*lanes)
		for i := range words {
			words[i] = []byte{0, 255, byte(random.Uint32())}[random.IntN(3)] // extremes overshoot most
		}
		for _, window := range windows(from, 1+random.IntN(60)) {
			got := blend(words[window.first*lanes:], lanes, window.weights)
			for lane := range lanes {
				sum := half
				for k, weight := range window.weights {
					sum += int(weight) * int(words[(window.first+k)*lanes+lane])
				}
				if want := byte(min(max(sum>>precision, 0), 255)); byte(got>>(8*lane)) != want {
					t.Fatalf("byte %d of %016x should be %02x", lane, got, want)
				}
			}
		}
	}
}

func BenchmarkResize(b *testing.B) {
	for _, size := range [][2]int{{640, 480}, {4000, 3000}} {
		b.Run(fmt.Sprintf("%dx%d", size[0], size[1]), func(b *testing.B) {
			picture := noise(size[0], size[1])
			b.ReportAllocs()
			for b.Loop() {
				picture.Resize(512, 512)
			}
		})
	}
}
