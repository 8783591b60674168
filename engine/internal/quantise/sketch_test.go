package quantise

import (
	"slices"
	"testing"

	"github.com/sapwood/sapwood/engine/internal/decoder"
	"github.com/sapwood/sapwood/internal/checkpoint/shape"
	"github.com/sapwood/sapwood/internal/op"
	"github.com/sapwood/sapwood/kernels/cpu"
)

func TestSketchSharesMemoryBetweenLayersOnlyForAGPU(t *testing.T) {
	source, err := shape.Open("shape:tiny")
	if err != nil {
		t.Fatal(err)
	}
	processor, err := cpu.Open("", 1)
	if err != nil {
		t.Fatal(err)
	}
	for _, uploaded := range []bool{false, true} {
		q := Quantiser{Network: decoder.Network(source, op.Q4), CPU: processor, Uploaded: uploaded}
		w, err := q.Layout()
		if err != nil {
			t.Fatal(err)
		}
		for _, matrix := range w.Matrices {
			matrix.Data = make([]byte, matrix.Bytes())
		}
		if err := q.Sketch(t.Context(), w); err != nil {
			t.Fatal(err)
		}
		starts := map[*byte]bool{}
		for _, matrix := range w.Matrices {
			if starts[&matrix.Data[0]] = true; len(matrix.Data) != matrix.Bytes() || slices.Max(matrix.Data) == 0 {
				t.Errorf("%v is not filled in", matrix.Source)
			}
		}
		if shared := len(starts) < len(w.Matrices); shared != uploaded {
			t.Errorf("with Uploaded %t, %d matrices have %d places", uploaded, len(w.Matrices), len(starts))
		}
	}
}
