package conformance

import (
	"bytes"
	"fmt"
	"slices"
	"testing"

	"github.com/sapwood/sapwood/internal/op"
)

// copies moves a context from one runner to other slots of another, and attends to it in both.
func (s Suite) copies(t *testing.T) {
	const length = 2*op.PageSlots + 5
	for _, size := range Trim([]int{12, 64}, 1) {
		for _, firstSlots := range [][2]int{{0, 48}, {3, 16}, {16, 9}} {
			t.Run(fmt.Sprint("size", size, "_slots", firstSlots), func(t *testing.T) {
				r := NewRandom(size)
				p := attentionProgram(2, 4, 2, size)
				qkv, out := r.input(p, 8*size), p.Buffer(4*size)
				p.Add(r.rope(p, qkv, 0, false), op.Attend{Out: out, QKV: qkv})
				p.Add(r.matMul(p, op.F16, qkv, out, op.Add, false))
				p.Add(r.rope(p, qkv, 1, false), op.Attend{Out: out, QKV: qkv, Layer: 1})
				from, to := Load(t, s.Device, expose(p, out)), Load(t, s.Device, p)

				var tokens, source, target []int32
				for i := range length {
					tokens = append(tokens, r.Int32N(Vocabulary))
					source = append(source, int32(firstSlots[0]+i))
					target = append(target, int32(firstSlots[1]+i))
				}
				prompt := &op.Batch{}
				prompt.AddSequence(append(tokens, 1, 2), firstSlots[0], nil, op.Source{}) // two more share its last page
				Run(t, from, prompt)
				for first := 0; first < length; first += op.PageSlots {
					end := min(first+op.PageSlots, length)
					move(t, from.(op.Copier), to.(op.Copier), source[first:end], target[first:end])
				}
				if want, got := follow(t, from, source), follow(t, to, target); !slices.Equal(got, want) {
					t.Errorf("got %v, want %v", got, want)
				}
			})
		}
	}
}

// copiedTraces moves a context onto slots that held other tokens, whose state must not outlive them.
func (s Suite) copiedTraces(t *testing.T) {
	const length = op.PageSlots + 5
	r := NewRandom(0)
	p := r.Hybrid(op.F16)
	from, to := Load(t, s.Device, p), Load(t, s.Device, p)
	fill := func(runner op.Runner, firstSlot int) (slots []int32) {
		prompt := &op.Batch{}
		prompt.AddSequence(make([]int32, length), firstSlot, nil, op.Source{})
		for row := range prompt.Tokens {
			prompt.Tokens[row] = r.Int32N(Vocabulary)
		}
		Run(t, runner, prompt)
		return prompt.Slots
	}
	source, target := fill(from, 3), fill(to, 41)
	for first := 0; first < length; first += op.PageSlots {
		end := min(first+op.PageSlots, length)
		move(t, from.(op.Copier), to.(op.Copier), source[first:end], target[first:end])
	}
	if want, got := follow(t, from, source), follow(t, to, target); !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

// move also checks that a copy does not depend on where its slots were, or on their neighbours.
func move(t *testing.T, from, to op.Copier, source, target []int32) {
	t.Helper()
	data := make([]byte, len(source)*from.SlotBytes())
	again := bytes.Repeat([]byte{0xff}, len(data))
	if err := from.CopyOut(data, source); err != nil {
		t.Fatal(err)
	}
	if err := to.CopyIn(data, target); err != nil {
		t.Fatal(err)
	}
	if err := to.CopyOut(again, target); err != nil || !bytes.Equal(again, data) {
		t.Fatalf("slots %v came out otherwise than %v: %v", target, source, err)
	}
}

// follow returns the row, or the logits, of a token after a context.
func follow(t *testing.T, runner op.Runner, context []int32) []float32 {
	t.Helper()
	batch := &op.Batch{Reads: []op.Read{{Top: op.All}}}
	batch.AddSequence([]int32{3}, slots-1, context, op.Source{})
	result := Run(t, runner, batch)[0]
	return slices.Concat(result.Row, result.Logits)
}
