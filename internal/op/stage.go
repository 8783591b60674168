package op

// A Stage is a run of a program's operations. A [Batch] may ask for one stage
// alone, and finds the buffers as the batch before left them. The zero Stage is
// the whole program.
type Stage struct{ First, End int }

// Add records operations, and returns them as a stage.
func (p *Program) Add(ops ...Op) Stage {
	first := len(p.Ops)
	p.Ops = append(p.Ops, ops...)
	return Stage{first, len(p.Ops)}
}

// Part returns a stage's operations.
func (p *Program) Part(s Stage) []Op {
	if s == (Stage{}) {
		return p.Ops
	}
	return p.Ops[s.First:s.End]
}

// OutputOf returns the [Output] that ends a stage, if one does.
func (p *Program) OutputOf(s Stage) (output Output, ok bool) {
	if ops := p.Part(s); len(ops) > 0 {
		output, ok = ops[len(ops)-1].(Output)
	}
	return output, ok
}

// Work estimates an operation's multiply-adds on all the rows of a batch. It counts
// only products and attention, beside which the rest is small.
func (p *Program) Work(o Op, b *Batch) float64 {
	var work float64
	switch o := o.(type) {
	case MatMul:
		work = float64(len(b.Tokens)) * float64(o.Weight.Rows*o.Weight.Cols)
	case Attend:
		for _, group := range b.Groups {
			seen := len(group.Context) + group.Rows
			if o.Across {
				seen = group.Source.Len()
			}
			work += float64(group.Rows*seen) * float64(2*p.Heads*p.HeadSize)
		}
	}
	return work
}
