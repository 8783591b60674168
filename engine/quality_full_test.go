//go:build full

package engine

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"encoding/json"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/x448/float16"

	"github.com/sapwood/sapwood"
	"github.com/sapwood/sapwood/engine/internal/schedule"
	"github.com/sapwood/sapwood/internal/op"
	"github.com/sapwood/sapwood/internal/testkit/tinymodel"
	"github.com/sapwood/sapwood/models"
)

// A trial holds models to the 16-bit one, on passages of Newton's Opticks, which
// comes with Go.
type trial struct {
	*testing.T
	passages [][]int32
	truth    [][]float32 // the 16-bit model's probabilities, after each token
	entropy  float64
}

type quality struct{ divergence, perplexity float64 }

func newTrial(t *testing.T, reference *Model) *trial {
	root, err := exec.Command("go", "env", "GOROOT").Output()
	if err != nil {
		t.Fatal(err)
	}
	book, err := os.ReadFile(filepath.Join(strings.TrimSpace(string(root)), "src", "testdata", "Isaac.Newton-Opticks.txt"))
	if err != nil {
		t.Fatal(err)
	}
	tokens, _, err := reference.tokenizer.Encode(sapwood.Text(strings.Join(strings.Fields(string(book)), " ")), nil)
	if err != nil {
		t.Fatal(err)
	}
	r := &trial{T: t}
	for i := range 8 {
		r.passages = append(r.passages, tokens[(i+1)*len(tokens)/9:][:513])
	}
	r.measure("16 bits", reference)
	return r
}

// measure returns the mean KL divergence, in nats. The first model is the truth.
func (r *trial) measure(name string, m *Model) quality {
	defer m.Close()
	var crossEntropy, logLoss float64
	row := 0
	for _, passage := range r.passages {
		job := schedule.Job{Answer: func(step int, result op.Result) ([]schedule.Step, error) {
			if row == len(r.truth) {
				p := make([]float32, len(result.Logits))
				for id, logit := range result.Logits {
					p[id] = float32(math.Exp(float64(max(logit-result.LogSum, -60))))
					r.entropy -= float64(p[id] * (logit - result.LogSum))
				}
				r.truth = append(r.truth, p)
			}
			for id, logit := range result.Logits {
				crossEntropy -= float64(r.truth[row][id] * (logit - result.LogSum))
			}
			logLoss -= float64(result.Logits[passage[step+1]] - result.LogSum)
			row++
			return nil, nil
		}}
		for position, token := range passage[:len(passage)-1] {
			job.Steps = append(job.Steps, schedule.Step{Position: position, Token: token, Read: op.Read{Normalise: true, Top: op.All}})
		}
		if err := (<-m.lane.Start(r.Context(), job)).Err; err != nil {
			r.Fatal(err)
		}
	}
	q := quality{(crossEntropy - r.entropy) / float64(row), math.Exp(logLoss / float64(row))}
	r.Logf("%-24s divergence %.4f, perplexity %.2f", name, q.divergence, q.perplexity)
	return q
}

// roundedToNearest copies a bfloat16 model, with each group of 32 of its layers'
// weights rounded to 16 levels from its least to its greatest. The scale and the
// offset are exact, and so is the embedding.
func roundedToNearest(t *testing.T, name string) string {
	from, err := models.Pull(t.Context(), name, nil)
	if err != nil {
		t.Fatal(err)
	}
	to := t.TempDir()
	files, _ := filepath.Glob(filepath.Join(from, "*.json"))
	for _, file := range append(files, filepath.Join(from, "model.safetensors")) {
		data, err := os.ReadFile(file)
		if err == nil && !strings.HasSuffix(file, ".json") {
			err = roundTensors(data)
		}
		if err = cmp.Or(err, os.WriteFile(filepath.Join(to, filepath.Base(file)), data, 0o644)); err != nil {
			t.Fatal(err)
		}
	}
	return to
}

func roundTensors(file []byte) error {
	header := file[8:][:binary.LittleEndian.Uint64(file)]
	var tensors map[string]struct {
		Offsets [2]int `json:"data_offsets"`
	}
	if err := json.Unmarshal(header, &tensors); err != nil {
		return err
	}
	copy(header, bytes.ReplaceAll(header, []byte(`"BF16"`), []byte(` "F16"`)))
	var group [op.GroupSize]float32
	for name, tensor := range tensors {
		for stored := range slices.Chunk(file[8+len(header):][tensor.Offsets[0]:tensor.Offsets[1]], 2*len(group)) {
			for k := range group {
				group[k] = math.Float32frombits(uint32(binary.LittleEndian.Uint16(stored[2*k:])) << 16)
			}
			low := slices.Min(group[:])
			step := (slices.Max(group[:]) - low) / 15
			for k, v := range group {
				if strings.HasSuffix(name, "proj.weight") && step > 0 {
					v = low + step*float32(math.Round(float64((v-low)/step)))
				}
				binary.LittleEndian.PutUint16(stored[2*k:], float16.Fromfloat32(v).Bits())
			}
		}
	}
	return nil
}

// Plain rounding loses about as much as Q4_0, and stands for it where there is no such file.
// SAPWOOD_MODEL names another model. SAPWOOD_Q4_0 and SAPWOOD_Q4_K_M name its files
// as llama-quantize makes them, which are run here with exact activations.
func TestFullFourBitsLoseLessThanOthers(t *testing.T) {
	name := cmp.Or(os.Getenv("SAPWOOD_MODEL"), tinymodel.Real)
	r := newTrial(t, openModel(t, name, Options{Bits: 16}))
	if eight := r.measure("8 bits", openModel(t, name, Options{Bits: 8})); !(eight.divergence < 0.01) {
		t.Error("want a divergence under 0.01 at 8 bits")
	}
	m := openModel(t, name, Options{Bits: 4})
	size := m.Stats().WeightBytes
	ours := r.measure("4 bits", m)
	t.Logf("%-24s %d bytes", "4 bits", size)
	plain := r.measure("round to nearest", openModel(t, roundedToNearest(t, name), Options{Bits: 16}))
	if !(ours.divergence < 0.7*plain.divergence && ours.perplexity < plain.perplexity) {
		t.Error("want at most 0.7 times its divergence, and a lower perplexity")
	}
	if name == tinymodel.Real && !(ours.divergence < 0.1 && size < 76e6) {
		t.Error("want the figures in docs/performance.md: a divergence under 0.1, in under 76 MB")
	}
	for _, kind := range []string{"Q4_0", "Q4_K_M"} {
		path := os.Getenv("SAPWOOD_" + kind)
		if path == "" {
			t.Logf("SAPWOOD_%s names no file to compare with", kind)
			continue
		}
		theirs := r.measure(kind, openModel(t, path, Options{Bits: 16}))
		info, err := os.Stat(path)
		if err != nil {
			t.Fatal(err)
		}
		t.Logf("%-24s %d bytes in the file", kind, info.Size())
		if kind == "Q4_0" && (ours.divergence > 0.7*theirs.divergence || float64(size) > 1.05*float64(info.Size())) {
			t.Error("want at most 0.7 times its divergence, in 1.05 times its bytes")
		}
	}
}
