//go:build full

package engine

import (
	"fmt"
	"os"
	"testing"

	"github.com/sapwood/sapwood"
	"github.com/sapwood/sapwood/internal/testkit/tinymodel"
)

func TestFullSmolVLMMatchesTransformers(t *testing.T) {
	for bits, bound := range map[int]float64{16: 0.02, 0: 0.15, 4: 0.5} {
		if !(sightError(t, tinymodel.RealVision, tinymodel.RealVision, Options{Bits: bits}) < bound) {
			t.Errorf("too far at %d bits", bits)
		}
	}
}

func TestFullMemoryIsFlatOverAThousandFrames(t *testing.T) {
	m := openModel(t, DefaultVisionModel, Options{})
	camera := sapwood.Frame{Format: sapwood.RGB, Width: 640, Height: 480, Pix: make([]byte, 3*640*480)}
	var early int64 // the most, once the caches have filled
	for i := range 1000 {
		camera.Pix[i]++
		image, err := camera.Image()
		if err != nil {
			t.Fatal(err)
		}
		ask(t, m, showing(image, "Is there a person?"))
		var size, pages int64
		status, _ := os.ReadFile("/proc/self/statm")
		if _, err := fmt.Sscan(string(status), &size, &pages); err != nil {
			t.Fatal(err)
		}
		resident := pages * int64(os.Getpagesize())
		if i < 200 {
			early = max(early, resident)
		}
		if resident > early+early/20 {
			t.Fatalf("frame %d: %d MB are resident, and at most %d MB were in the first 200", i, resident/1e6, early/1e6)
		}
		if i%200 == 199 {
			t.Logf("%d frames: %d MB are resident", i+1, resident/1e6)
		}
	}
}
