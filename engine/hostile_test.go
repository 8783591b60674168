package engine

import (
	"encoding/binary"
	"hash/crc32"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/sapwood/sapwood"
	"github.com/sapwood/sapwood/internal/testkit/frugal"
	"github.com/sapwood/sapwood/internal/testkit/tinymodel"
)

// use runs whatever opens. It may be refused at any point, and may not crash.
func use(t *testing.T, name string) {
	frugal.Within(t, 256)
	m, err := Open(t.Context(), name, &Options{Device: "cpu", Threads: 1})
	if err != nil {
		return
	}
	defer m.Close()
	for _, prompt := range []sapwood.Prompt{{}, greeting.Prompt} {
		scores, _ := m.Score(t.Context(), sapwood.ScoreRequest{Prompt: prompt, Completions: []string{"a", "b c"}, EndOfTurn: true})
		if slices.ContainsFunc(scores, func(s sapwood.Score) bool { return !(s.LogProb <= 0) }) {
			t.Errorf("got %v", scores)
		}
		_, _ = m.Generate(t.Context(), sapwood.GenerateRequest{Prompt: prompt, MaxTokens: 2})
	}
}

// FuzzPackedSettings changes the JSON of a packed file, and makes its checksum right again.
func FuzzPackedSettings(f *testing.F) {
	file, err := os.ReadFile("testdata/version1.sapwood")
	if err != nil {
		f.Fatal(err)
	}
	const header = 24 // and then a list of one text, as docs/pack.md has it
	order := binary.LittleEndian
	length, size := binary.Uvarint(file[header+1:])
	start, end, weights := header+1+size, header+1+size+int(length), header+int(order.Uint64(file[16:]))
	settings := string(file[start:end])
	f.Add(settings)
	// Such a token, with no other to start a text, was once looked up past the end of the embedding.
	f.Add(strings.NewReplacer(`"Stops":[`, `"Stops":[2000000000,`, "os_token", "", "{{ message.content }}", "").Replace(settings))
	path := filepath.Join(f.TempDir(), "a.sapwood")
	f.Fuzz(func(t *testing.T, settings string) {
		contents := slices.Concat(binary.AppendUvarint([]byte{1}, uint64(len(settings))), []byte(settings), file[end:weights])
		preface := order.AppendUint64(order.AppendUint32(slices.Clone(file[:12]), crc32.ChecksumIEEE(contents)), uint64(len(contents)))
		if err := os.WriteFile(path, slices.Concat(preface, contents, file[weights:]), 0o666); err != nil {
			t.Fatal(err)
		}
		use(t, path)
	})
}

// FuzzModelBytes overwrites a few bytes of a GGUF file, whose header is in its first 8 KiB.
func FuzzModelBytes(f *testing.F) {
	file, err := os.ReadFile(tinymodel.GGUF(f, "llama-q4_0"))
	if err != nil {
		f.Fatal(err)
	}
	f.Add(uint16(300), []byte{1}, uint16(7000), []byte{64})
	f.Add(uint16(20000), []byte{0xff, 0x7b, 0xff, 0x7b}, uint16(0), []byte{})
	path := filepath.Join(f.TempDir(), "a.gguf")
	f.Fuzz(func(t *testing.T, first uint16, with []byte, second uint16, withAlso []byte) {
		t.Setenv("SAPWOOD_CACHE", t.TempDir())
		changed := slices.Clone(file)
		copy(changed[int(first)%len(file):], with)
		copy(changed[second%8192:], withAlso)
		if err := os.WriteFile(path, changed, 0o666); err != nil {
			t.Fatal(err)
		}
		use(t, path)
	})
}
