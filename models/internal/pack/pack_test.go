package pack

import (
	"bytes"
	"encoding/binary"
	"reflect"
	"runtime"
	"strings"
	"testing"

	"github.com/sapwood/sapwood"
	"github.com/sapwood/sapwood/internal/checkpoint"
	"github.com/sapwood/sapwood/internal/op"
	"github.com/sapwood/sapwood/internal/testkit/frugal"
	"github.com/sapwood/sapwood/models/internal/tokenizer"
)

func small() *Contents {
	return &Contents{
		Config: checkpoint.Config{
			Layers: 1, Width: 4, Hidden: 4, Heads: 1, KVHeads: 1, HeadSize: 4, Vocabulary: 5, Context: 8,
			NormEpsilon: 1e-5, RopeFrequencies: []float32{1, 1.0 / 3}, Windows: []int{3},
		},
		Tokenizer: tokenizer.Description{
			Tokens: []string{"a", "\xff", "a\xff", "", "</s>"}, Merges: [][2]string{{"a", "\xff"}},
			Added: []tokenizer.AddedToken{{ID: 4, Content: "</s>", Special: true}}, Stops: []int32{4},
		},
		Body: checkpoint.Body{Formats: []op.Format{op.Q4, op.F16}, Size: 1000, Checksum: 7},
	}
}

func fileOf(t *testing.T, c *Contents) []byte {
	preface, err := c.Preface()
	if err != nil {
		t.Fatal(err)
	}
	return append(preface, make([]byte, 1000)...)
}

func TestContentsComeBackExactly(t *testing.T) {
	file := fileOf(t, small())
	got, weights, err := Read(bytes.NewReader(file), int64(len(file)))
	if !reflect.DeepEqual(got, small()) || weights.Size() != 1000 {
		t.Errorf("got %+v, %v", got, err)
	}
}

func TestFalseClaimsAreRefusedInLittleMemory(t *testing.T) {
	claim := func(change func(*Contents)) []byte {
		c := small()
		change(c)
		return fileOf(t, c)
	}
	long := fileOf(t, small())
	binary.LittleEndian.PutUint64(long[16:], 100<<20)
	for want, file := range map[string][]byte{
		"truncated or damaged":  long,
		"bytes, not":            claim(func(c *Contents) { c.Body.Size = 1 << 40 }),
		"more weights":          claim(func(c *Contents) { c.Config.Hidden = 1 << 18 }),
		"must be from 1":        claim(func(c *Contents) { c.Config.KVHeads = 0 }),
		"do not fit":            claim(func(c *Contents) { c.Config.RopeFrequencies = nil }),
		"a token that it lacks": claim(func(c *Contents) { c.Tokenizer.Stops[0] = 1 << 30 }),
		"vision_config":         claim(func(c *Contents) { c.VisionBody.Size = 500 }),
		"impossible window":     claim(func(c *Contents) { c.Config.Windows[0] = -1 }),
	} {
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		_, _, err := Read(bytes.NewReader(file), int64(len(file)))
		runtime.ReadMemStats(&after)
		if used := after.TotalAlloc - before.TotalAlloc; err == nil || !strings.Contains(err.Error(), want) || used > 1<<20 {
			t.Errorf("got %v in %d bytes, want an error with %q", err, used, want)
		}
	}
}

func TestALaterFamilyOrNetworkIsRefusedByItsKey(t *testing.T) {
	text, _ := small().marshalSettings()
	for key, before := range map[string]string{`"Softcap"`: `"Layers"`, `"Audio"`: `"Body"`} {
		_, err := unmarshalSettings(strings.Replace(string(text), before, key+":{},"+before, 1))
		if err == nil || !strings.Contains(err.Error(), key) || !strings.Contains(err.Error(), "update Sapwood") {
			t.Errorf("%s: got %v", key, err)
		}
	}
}

// FuzzDecode starts behind the checksum, which no random change gets past.
func FuzzDecode(f *testing.F) {
	seed, _ := small().append(nil)
	f.Add(seed)
	f.Fuzz(func(t *testing.T, data []byte) {
		frugal.Within(t, 128)
		c, err := decode(data)
		if err != nil {
			return
		}
		again, _ := c.append(nil)
		if d, err := decode(again); err != nil || !reflect.DeepEqual(c, d) {
			t.Errorf("%+v came back as %+v, %v", c, d, err)
		}
		if tokens, err := tokenizer.New(&c.Tokenizer); err == nil {
			_, _, _ = tokens.Encode(sapwood.Text("a\xff a</s>"), []string{"a"}) // it may refuse, and may not panic
		}
	})
}
