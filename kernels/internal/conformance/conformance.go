// Package conformance tests a device against the reference, one operation at a
// time and then as a whole model, on seeded random inputs of awkward shapes.
//
// A test of one operation feeds it from a 16-bit embedding, and reads its rows
// through an [op.Output].
package conformance

import (
	"errors"
	"fmt"
	"math"
	"strings"
	"testing"

	"github.com/sapwood/sapwood/internal/op"
)

// A Suite holds a device to a reference.
type Suite struct {
	Device, Reference op.Device
	// The most that a value may differ, as a share of the root mean square of
	// its row: after one operation, and after a whole model.
	OpTolerance, ModelTolerance float64
	// HeadSizes are those to test attention with. Nil is a wide choice.
	HeadSizes []int
}

// Run runs every test.
func (s Suite) Run(t *testing.T) {
	t.Run("Embed", s.embed)
	t.Run("MatMul", s.matMul)
	t.Run("Attention", s.attention)
	t.Run("Rows", s.rows)
	t.Run("Across", s.across)
	t.Run("Biased", s.biased)
	t.Run("ShortConv", s.shortConv)
	t.Run("Delta", s.delta)
	t.Run("Head", s.head)
	t.Run("Model", s.model)
	t.Run("Hybrid", s.hybrid)
	t.Run("Copies", s.copies)
	t.Run("CopiedTraces", s.copiedTraces)
	t.Run("Unknown", s.unknown)
}

var formats = []op.Format{op.Q4, op.Q8, op.F16}

// Trim returns all the cases or, with -short, which is for emulators, the first few.
func Trim[T any](cases []T, few int) []T {
	if testing.Short() {
		return cases[:few]
	}
	return cases
}

func (s Suite) embed(t *testing.T) {
	for i, format := range formats {
		r, p := NewRandom(i), &op.Program{}
		x := p.Buffer(72)
		p.Add(op.Embed{Out: x, Table: r.Matrix(format, Vocabulary, 72, 1), Scale: float32(3 * i)})
		batches := r.Forests(40, 3, 3)
		for _, batch := range batches[:2] {
			for row := 0; row < len(batch.Tokens); row += 2 {
				batch.Tokens[row] = batch.Give(r.Values(72, 0, 1))
			}
		}
		s.compare(t, expose(p, x), s.OpTolerance, batches...)
	}
}

func (s Suite) matMul(t *testing.T) {
	shapes := Trim([][2]int{{1, 1}, {33, 31}, {100, 72}, {96, 576}, {290, 160}}, 3)
	for _, format := range formats {
		for i, shape := range shapes {
			modes := []op.Mode{op.Store, op.Add, op.SwiGLU, op.GELU}
			if i == 1 { // these differ from those only in their last step
				modes = append(modes, op.GELUTanh, op.GeGLU, op.Gate)
			}
			for _, mode := range modes {
				t.Run(fmt.Sprintf("%dbit_%dx%d_mode%d", format, shape[0], shape[1], mode), func(t *testing.T) {
					r, p := NewRandom(i*3+int(mode)), &op.Program{}
					x, y := r.input(p, shape[1]), r.input(p, shape[0])
					p.Add(r.matMul(p, format, y, x, mode, r.IntN(2) == 0))
					s.compare(t, expose(p, y), s.OpTolerance, r.Forests(1, 2+r.IntN(3), 5+r.IntN(8), 13+r.IntN(60))...)
				})
			}
		}
	}
}

func (s Suite) attention(t *testing.T) {
	for _, size := range s.headSizes([]int{12, 2, 64, 80, 128}) {
		for i, c := range []struct{ heads, kvHeads, window int }{{2, 2, 0}, {6, 2, 0}, {7, 1, 21}, {14, 1, 4}} {
			t.Run(fmt.Sprintf("size%d_heads%d_over%d_window%d", size, c.heads, c.kvHeads, c.window), func(t *testing.T) {
				r := NewRandom(size + i)
				p := attentionProgram(1, c.heads, c.kvHeads, size)
				qkv, out := r.input(p, (c.heads+2*c.kvHeads)*size), p.Buffer(c.heads*size)
				rope := r.rope(p, qkv, 0, i%2 == 1)
				if i == 3 {
					rope.Frequencies = nil
				}
				p.Add(rope)
				p.Add(op.Narrow{Out: p.Buffer(p.Widths[qkv]), In: qkv})
				p.Add(op.Attend{Out: out, QKV: qkv, Window: c.window})
				p.Add(op.Head{In: out, Weight: identity(p.Widths[out])})
				// A key that rounds to the next float16 moves a value by this much.
				s.compare(t, p, max(s.OpTolerance, 2e-3), r.Forests(70, 1, 33, 3, 50, 1)...)
			})
		}
	}
}

func (s Suite) head(t *testing.T) {
	for i, format := range formats {
		r, p := NewRandom(i), &op.Program{}
		const tokens = 1237
		x, read := r.input(p, 72), p.Buffer(72)
		p.Add(op.Narrow{Out: read, In: x})
		p.Add(op.Head{In: read, Norm: r.norm(72), Weight: r.Matrix(format, tokens, 72, 0.4)})
		batches := r.Forests(1, 1, 1, 1, 3, 9, 40)
		for _, batch := range batches {
			r.VaryReads(batch, tokens)
		}
		s.compare(t, p, s.OpTolerance, batches...)
	}
}

func (s Suite) model(t *testing.T) {
	for i, format := range formats {
		r := NewRandom(i)
		batches := r.Forests(45, 20, 1, 7, 2)
		batches[1].Reads = nil
		r.VaryReads(batches[3], Vocabulary)
		s.compare(t, r.Model(format), s.ModelTolerance, batches...)
	}
}

// An invention is an operation that no backend has.
type invention struct{ op.Embed }

func (s Suite) unknown(t *testing.T) {
	p := NewRandom(0).Model(op.Q4)
	p.Ops[2] = invention{}
	for _, device := range []op.Device{s.Device, s.Reference} {
		_, err := device.Load(p, limits)
		if !errors.Is(err, errors.ErrUnsupported) || !strings.Contains(err.Error(), "invention") {
			t.Errorf("%s: got %v", device.Name(), err)
		}
	}
}

// expose ends a program so that it returns a buffer's rows.
func expose(p *op.Program, b op.Buffer) *op.Program {
	p.Add(op.Output{In: b})
	return p
}

var limits = op.Limits{Rows: 80, Reads: 80, Samples: 80, Targets: 400, Context: 4 * slots, Length: 256, Slots: slots}

// Load loads a program for batches that [Random] makes, until the test ends.
func Load(t testing.TB, device op.Device, p *op.Program) op.Runner {
	t.Helper()
	runner, err := device.Load(p, limits)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if err := runner.Close(); err != nil {
			t.Error(err)
		}
	})
	return runner
}

// Run runs a batch that must succeed.
func Run(t testing.TB, runner op.Runner, batch *op.Batch) []op.Result {
	t.Helper()
	results, err := runner.Run(t.Context(), batch)
	if err != nil || len(results) != len(batch.Reads) {
		t.Fatalf("%d results for %d reads, error %v", len(results), len(batch.Reads), err)
	}
	return results
}

func (s Suite) compare(t *testing.T, p *op.Program, tolerance float64, batches ...*op.Batch) {
	t.Helper()
	device, reference := Load(t, s.Device, p), Load(t, s.Reference, p)
	for b, batch := range batches {
		everything := *batch
		everything.Reads = nil
		for _, read := range batch.Reads {
			everything.Reads = append(everything.Reads, op.Read{Row: read.Row, Normalise: true, Top: op.All})
		}
		want := Run(t, reference, &everything)
		for i, got := range Run(t, device, batch) {
			if err := check(batch.Reads[i], got, want[i], tolerance); err != nil {
				t.Fatalf("batch %d of %d rows, row %d: %v", b, len(batch.Tokens), batch.Reads[i].Row, err)
			}
		}
	}
}

// check compares the answer to a read with all of the reference's logits.
func check(read op.Read, got, want op.Result, tolerance float64) (err error) {
	if want.Row != nil { // a row is held to the same as all the logits
		read = op.Read{Top: op.All}
		got = op.Result{Logits: got.Row}
		want = op.Result{Logits: want.Row}
	}
	var squares float64
	for _, v := range want.Logits {
		squares += float64(v) * float64(v)
	}
	margin := tolerance * max(0.1, math.Sqrt(squares/float64(len(want.Logits))))
	near := func(what string, i int, got, want float32) {
		if err == nil && !(math.Abs(float64(got-want)) <= margin) {
			err = fmt.Errorf("%s %d is %v, want %v ± %.2g", what, i, got, want, margin)
		}
	}
	if len(got.Targets) != len(read.Targets) || len(got.Top) != min(max(read.Top, 0), len(want.Logits)) ||
		read.Top == op.All && len(got.Logits) != len(want.Logits) || len(want.Logits) == 0 {
		return fmt.Errorf("%d targets, %d candidates and %d logits for %+v", len(got.Targets), len(got.Top), len(got.Logits), read)
	}
	for i, target := range read.Targets {
		near("target", int(target), got.Targets[i], want.Logits[target])
	}
	if read.Normalise {
		near("log-sum", 0, got.LogSum, want.LogSum)
	}
	for i, logit := range got.Logits {
		near("logit", i, logit, want.Logits[i])
	}
	seen := map[int32]bool{}
	for i, best := range op.Highest(nil, want.Logits, len(got.Top)) {
		c := got.Top[i]
		if seen[c.ID] || i > 0 && c.Logit > got.Top[i-1].Logit {
			return fmt.Errorf("candidate %d is repeated or out of order in %v", i, got.Top)
		}
		seen[c.ID] = true
		near("candidate", i, c.Logit, best.Logit)
		near("logit of candidate", i, c.Logit, want.Logits[c.ID])
	}
	return err
}
