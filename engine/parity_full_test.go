//go:build full

package engine

import (
	"testing"

	"github.com/sapwood/sapwood/internal/testkit/tinymodel"
)

// It downloads 6 GB, and converts as much again into the tests' own cache.
func TestFullLargeModelMatchesTransformers(t *testing.T) {
	for _, c := range []struct {
		bits  int
		bound float64
	}{{16, 0.005}, {4, 0.35}} {
		m := openModel(t, tinymodel.Large, Options{Bits: c.bits, Context: 1024})
		if !(meanError(t, m, tinymodel.Large) < c.bound) {
			t.Errorf("too far at %d bits", c.bits)
		}
		_ = m.Close() // the test's cleanup reports an error
	}
}
