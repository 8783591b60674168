package gguf

import (
	"bytes"
	"encoding/binary"
	"errors"
	"math"
	"os"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/sapwood/sapwood/internal/checkpoint"
	"github.com/sapwood/sapwood/internal/testkit/frugal"
	"github.com/sapwood/sapwood/internal/testkit/tinymodel"
	"github.com/sapwood/sapwood/models/internal/config"
	"github.com/sapwood/sapwood/models/internal/tokenizer"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func open(t testing.TB, path string) *File {
	f := must(Open(path))
	t.Cleanup(func() { f.Close() })
	return f
}

func wantError(t *testing.T, err error, part string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), part) {
		t.Errorf("got error %v, want one with %q", err, part)
	}
}

// set changes a key, or with nil removes it.
func (m *metadata) set(key string, to any) {
	switch to := to.(type) {
	case nil:
		delete(m.values, key)
	case string:
		m.values[key] = value{kind: kindText, texts: []string{to}}
	case []string:
		m.values[key] = value{kind: kindText, list: true, texts: to}
	case float64:
		m.values[key] = value{kind: kindFloat64, raw: must(binary.Append(nil, binary.LittleEndian, to))}
	case bool:
		m.values[key] = value{kind: kindBool, raw: must(binary.Append(nil, binary.LittleEndian, to))}
	case []byte:
		m.values[key] = value{kind: kindUint8, list: true, raw: to}
	}
}

func TestEveryTypeDecodesAsThePythonPackageDoes(t *testing.T) {
	f := open(t, "testdata/formats.gguf")
	for _, format := range formats {
		stored, decoded := f.tensors[format.name], f.tensors[format.name+".decoded"]
		got, want := make([]float32, 512), make([]float32, 512)
		for row := range 2 {
			must(0, read(stored, 256*row, got[256*row:][:256], 1, stored.format.decode))
		}
		must(0, read(decoded, 0, want, 1, decoded.format.decode))
		if stored.format != format || !slices.Equal(got, want) {
			t.Errorf("%s:\n got %v\nwant %v", format.name, got, want)
		}
		if format.grids == nil {
			continue
		}
		grids := make([]checkpoint.Grid, len(want)/groupSize)
		must(0, read(stored, 0, grids, groupSize, format.grids))
		for i, value := range want {
			grid, found := grids[i/groupSize], false
			for level := range byte(16) {
				found = found || at(grid, level) == value
			}
			if !found {
				t.Fatalf("%s: value %d, %v, is not on %+v", format.name, i, value, grid)
			}
		}
	}
}

// after overwrites the bytes that come skip bytes after a name in the file.
func after(name string, skip int, with any) func([]byte) []byte {
	return func(file []byte) []byte {
		must(binary.Encode(file[bytes.Index(file, []byte(name))+len(name)+skip:], binary.LittleEndian, with))
		return file
	}
}

func TestABadHeaderIsRefusedInLittleMemory(t *testing.T) {
	const matrix, list = "blk.0.ffn_up.weight", "tokenizer.ggml.tokens" // then rank, sizes, type, start; kind, kind, count
	for _, c := range []struct {
		damage func([]byte) []byte
		want   string
	}{
		{func(b []byte) []byte { return b[:10] }, "truncated"},
		{func(b []byte) []byte { return b[:2000] }, "truncated"},
		{func(b []byte) []byte { return b[:len(b)-1] }, "55295 bytes of 55296"},
		{after(Magic, 0, uint32(1)), "version 1"},
		{after(Magic, 0, uint32(4)), "version 4"},
		{after(Magic, 0, uint32(3<<24)), "big-endian"},
		{after(Magic, 4, uint64(1<<60)), "tensors, and the limit"},
		{after(Magic, 12, uint64(60000)), "truncated"},
		{after(Magic, 20, uint64(math.MaxUint64)), "truncated"},
		{after(list, 0, uint32(99)), "type 99"},
		{after(list, 8, uint64(4e6)), "truncated"},
		{after(list, 16, uint64(100<<20)), "truncated"},
		{after(matrix, 0, uint32(1<<30)), "impossible shape"},
		{after(matrix, 4, [2]uint64{1 << 32, 1 << 32}), "impossible shape"},
		{after(matrix, 4, uint64(48)), "whole blocks"},
		{after(matrix, 12, uint64(1<<30)), "overlaps"},
		{after(matrix, 20, uint32(10)), "type Q2_K"},
		{after(matrix, 20, uint32(23)), "type IQ4_XS"},
		{after(matrix, 20, uint32(200)), "type 200"},
		{after(matrix, 24, uint64(1<<63)), "truncated"},
	} {
		file := c.damage(must(os.ReadFile(tinymodel.GGUF(t, "llama-q4_0"))))
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		_, _, err := readHeader(bytes.NewReader(file), int64(len(file)))
		runtime.ReadMemStats(&after)
		wantError(t, err, c.want)
		if used := after.TotalAlloc - before.TotalAlloc; used > 1<<20 {
			t.Errorf("%s: it took %d bytes", c.want, used)
		}
	}
}

func TestWhatCannotBeRunIsNamed(t *testing.T) {
	for _, c := range []struct {
		key   string
		value any
		want  string
	}{
		{"general.architecture", "qwen35moe", `"qwen35moe"`},
		{"prism.hadamard.version", 1.0, "Hadamard"},
		{"llama.attention.head_count_kv", []byte{2, 1}, "the same in every layer"},
		{"general.type", "adapter", `"adapter"`},
		{"llama.expert_count", 8.0, "8 experts"},
		{"llama.pooling_type", 3.0, "embeds, ranks or classifies"},
		{"llama.attention.causal", false, "llama.attention.causal"},
		{"llama.classifier.output_labels", []string{"yes", "no"}, "llama.classifier"},
		{"llama.decision.labels", []string{"a"}, "llama.decision"},
		{"llama.block_count", nil, "llama.block_count is missing"},
		{"llama.block_count", "2", "wrong type"},
		{"llama.block_count", 1.0, `"blk.1.`},
		{"llama.block_count", 4e9, "must be from 1"},
		{"llama.attention.head_count", 0.0, "must be from 1"},
		{"llama.attention.layer_norm_rms_epsilon", math.NaN(), "between 0 and 1"},
		{"llama.rope.scaling.type", "yarn", `"yarn"`},
		{"llama.rope.dimension_count", 8.0, "8 of a head's 16"},
		{"llama.rope.freq_base", -1.0, "impossible"},
		{"tokenizer.ggml.model", "bert", `"bert"`},
		{"tokenizer.ggml.pre", "falcon", `"falcon"`},
		{"tokenizer.ggml.pre", nil, "newer conversion"},
		{"tokenizer.ggml.merges", nil, "merges is missing"},
		{"tokenizer.ggml.token_type", []byte{1}, "1 entries"},
	} {
		f := open(t, tinymodel.GGUF(t, "llama"))
		f.set(c.key, c.value)
		_, _, err := f.Model()
		if err == nil {
			_, err = f.Tokenizer()
		}
		wantError(t, err, c.want)
	}
}

func TestWindowsAreKeptWhereTheFileHasThem(t *testing.T) {
	f := open(t, tinymodel.GGUF(t, "qwen2"))
	f.set("qwen2.attention.sliding_window", 9.0)
	for _, c := range []struct {
		pattern any
		want    []int
	}{
		{[]byte{0, 1, 0}, []int{0, 9, 0}}, {nil, []int{9, 9, 9}}, {true, []int{9, 9, 9}}, {false, []int{0, 0, 0}},
		{0.0, []int{9, 9, 9}}, {1.0, []int{0, 0, 0}}, {2.0, []int{9, 0, 9}}, {3.0, []int{9, 9, 0}},
	} {
		f.set("qwen2.attention.sliding_window_pattern", c.pattern)
		if got := must(f.config(must(f.family()))).Windows; !slices.Equal(got, c.want) {
			t.Errorf("the pattern %v gave %v, want %v", c.pattern, got, c.want)
		}
	}
}

func TestAFamilyReadsItsOwnKeys(t *testing.T) {
	f := open(t, tinymodel.GGUF(t, "llama"))
	family := *must(f.family())
	family.ConfigureGGUF = func(keys config.GGUFKeys, c *checkpoint.Config) error {
		c.Context = keys.Integer("own_context", 7)
		if c.Context < 1 {
			return errors.New("own_context must be positive")
		}
		return nil
	}
	for value, want := range map[any]int{nil: 7, 9.0: 9} {
		f.set("llama.own_context", value)
		if got := must(f.config(&family)).Context; got != want {
			t.Errorf("the value %v gave %d, want %d", value, got, want)
		}
	}

	f.set("llama.own_context", -1.0)
	_, err := f.config(&family)
	wantError(t, err, "must be positive")

	f.set("llama.own_context", "nine")
	_, err = f.config(&family)
	wantError(t, err, "wrong type")
}

// Most files were converted before llama.cpp wrote these keys.
func TestAnOlderFileHasItsFamilysPattern(t *testing.T) {
	read := func(name, key string, layers float64) checkpoint.Config {
		f := open(t, tinymodel.GGUF(t, name))
		at := f.text("general.architecture") + "."
		f.set(at+key, nil)
		f.set(at+"block_count", layers)
		return must(f.config(must(f.family())))
	}
	if got := read("smollm3", "attention.rope_pattern", 5).Unrotated; !slices.Equal(got, []bool{false, false, false, true, false}) {
		t.Errorf("SmolLM3 has no rope in %v", got)
	}
	if got := read("qwen3.5", "attention.recurrent_layers", 6).Recurrent; !slices.Equal(got, []bool{true, true, true, false, true}) {
		t.Errorf("Qwen3.5 is recurrent in %v", got)
	}
	if got := read("gemma3", "rope.freq_base_swa", 6).WindowFrequencies; !slices.Equal(got, config.PlainFrequencies(1e4, 16)) {
		t.Errorf("Gemma's windows have the rope %v", got)
	}
}

func TestChatModelMaySayThatItIsOne(t *testing.T) {
	f := open(t, tinymodel.GGUF(t, "qwen2"))
	f.set("qwen2.attention.causal", true)
	for _, pooling := range []float64{0, -1, math.MaxUint32} {
		f.set("qwen2.pooling_type", pooling)
		if _, _, err := f.Model(); err != nil {
			t.Errorf("pooling_type %v: %v", pooling, err)
		}
	}
}

func FuzzOpen(f *testing.F) {
	// The weights are zeros that the fuzzer need not carry.
	const header, size = 8192, 200_000
	for _, name := range []string{"llama-q4_0", "qwen2"} {
		f.Add(must(os.ReadFile(tinymodel.GGUF(f, name)))[:header])
	}
	zeros := must(os.Create(f.TempDir() + "/zeros"))
	defer zeros.Close()
	must(0, zeros.Truncate(size))
	f.Fuzz(func(t *testing.T, data []byte) {
		frugal.Within(t, 64)
		m, tensors, err := readHeader(bytes.NewReader(append(slices.Clip(data), make([]byte, size)...)), size)
		if err != nil {
			return
		}
		file := &File{metadata: m, tensors: map[string]*tensor{}}
		for _, tensor := range tensors {
			tensor.file, file.tensors[tensor.name] = zeros, tensor
		}
		if _, _, err := file.Model(); err == nil {
			for _, tensor := range tensors {
				if err := read(tensor, 0, make([]float32, tensor.values), 1, tensor.format.decode); err != nil && tensor.headSize == 0 {
					t.Errorf("a tensor that was accepted cannot be read: %v", err)
				}
			}
		}
		if description, err := file.Tokenizer(); err == nil {
			_, _ = tokenizer.New(description) // it may refuse, and may not panic
		}
	})
}
