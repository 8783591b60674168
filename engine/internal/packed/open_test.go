package packed

import (
	"bytes"
	"errors"
	"testing"

	"github.com/sapwood/sapwood/engine/internal/decoder"
	"github.com/sapwood/sapwood/engine/internal/quantise"
	"github.com/sapwood/sapwood/engine/internal/schedule"
	"github.com/sapwood/sapwood/internal/testkit/tinymodel"
	"github.com/sapwood/sapwood/kernels/cpu"
	"github.com/sapwood/sapwood/models"
)

func open(t *testing.T, path string) *Handle {
	source, loadErr := models.Load(path)
	device, deviceErr := cpu.Open("", 1)
	if err := errors.Join(loadErr, deviceErr); err != nil {
		t.Fatal(err)
	}
	defer source.Tensors.Close()
	q := &quantise.Quantiser{Network: decoder.Network(source, 0), CPU: device, Scheduler: new(schedule.Scheduler)}
	layout, err := Layout(t.Context(), q)
	if err != nil {
		t.Fatal(err)
	}
	w, err := Open(t.Context(), q, layout)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if err := w.Close(); err != nil {
			t.Error(err)
		}
	})
	return w
}

func TestTheHostsCopyLastsJustAsLongAsItIsRead(t *testing.T) {
	t.Setenv("SAPWOOD_CACHE", t.TempDir())
	for _, path := range []string{tinymodel.Dir(t, "qwen2"), "../../testdata/version1.sapwood"} {
		first, second := open(t, path), open(t, path)
		matrix := first.Matrices[0].Matrix
		want := bytes.Clone(matrix.Data)
		if err := errors.Join(first.Release(), first.Release()); err != nil || !bytes.Equal(matrix.Data, want) {
			t.Errorf("%s: the second user lost its weights: %v", path, err)
		}
		if err := second.Release(); err != nil || matrix.Data != nil {
			t.Errorf("%s: the weights outlived their readers: %v", path, err)
		}
		if third := open(t, path); third.Matrices[0].Matrix != matrix || !bytes.Equal(matrix.Data, want) {
			t.Errorf("%s: a later user got other matrices, which a GPU would hold twice", path)
		}
	}
}
