package safetensors

import (
	"encoding/binary"
	"errors"
	"os"
	"path/filepath"
	"testing"

	"github.com/sapwood/sapwood/internal/testkit/frugal"
)

// FuzzOpen reads every tensor that it accepts. The length's error is apart from the header.
func FuzzOpen(f *testing.F) {
	const header = `{"__metadata__": {"format": "pt"}, "a": {"dtype": "F16", "shape": [2, 2], "data_offsets": [0, 8]}, "b": {"dtype": "F32", "shape": [1], "data_offsets": [8, 12]}}`
	for _, excess := range []int64{0, 99_000_000} {
		f.Add(`{"weight_map": {"a": "1", "b": "1"}}`, header, excess, uint8(12))
	}
	dir := f.TempDir()
	f.Fuzz(func(t *testing.T, index, header string, excess int64, data uint8) {
		frugal.Within(t, 16)
		file := append(binary.LittleEndian.AppendUint64(nil, uint64(int64(len(header))+excess)), header...)
		file = append(file, make([]byte, data)...)
		if err := errors.Join(os.WriteFile(filepath.Join(dir, Index), []byte(index), 0o666), os.WriteFile(filepath.Join(dir, "1"), file, 0o666)); err != nil {
			t.Fatal(err)
		}
		w, err := Open(dir)
		if err != nil {
			return
		}
		defer w.Close()
		for name, tensor := range w.tensors {
			if w.Check(name, tensor.Shape...) != nil {
				continue
			} else if err := w.Read(name, 0, make([]float32, tensor.elements)); err != nil {
				t.Errorf("a tensor that was accepted cannot be read: %v", err)
			}
		}
	})
}
