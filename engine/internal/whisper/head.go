package whisper

import (
	"cmp"
	"math"
	"slices"

	"github.com/sapwood/sapwood/internal/op"
)

// The head is more than half of the weights that a token has to read. So a 4-bit
// copy of it draws up a shortlist, and only those rows are read at 8 bits.
const shortlist = 32

// A forecast is what the decoder expects after a token.
type forecast struct {
	top     []op.Candidate // likeliest first
	targets []float32      // the logits that were asked for
	logSum  float32        // of all logits
}

// predict feeds tokens that follow so many others, and answers reads that have only
// a Row and Targets.
func (h hearing) predict(before int, tokens []int32, reads ...op.Read) ([]forecast, error) {
	rough, exact := make([]op.Read, len(reads)), make([]op.Read, len(reads))
	for i, read := range reads {
		rough[i] = op.Read{Row: read.Row, Normalise: true, Top: shortlist}
	}
	results, err := h.feed(h.forward.decode, before, tokens, rough)
	if err != nil {
		return nil, err
	}
	forecasts := make([]forecast, len(reads))
	for i, result := range results {
		forecasts[i] = forecast{top: slices.Clone(result.Top), logSum: result.LogSum}
		exact[i].Row = i
		for _, c := range result.Top {
			exact[i].Targets = append(exact[i].Targets, c.ID)
		}
		exact[i].Targets = append(exact[i].Targets, reads[i].Targets...)
	}
	if results, err = h.feed(h.forward.verify, before, tokens[:len(reads)], exact); err != nil {
		return nil, err
	}
	for i, result := range results {
		forecasts[i].correct(result.Targets)
	}
	return forecasts, nil
}

// correct takes the exact logits of the shortlist, and then of the targets.
func (f *forecast) correct(logits []float32) {
	listed, others := 0.0, 1.0 // as shares of the rough sum
	for i, c := range f.top {
		listed += math.Exp(float64(logits[i] - f.logSum))
		others -= math.Exp(float64(c.Logit - f.logSum))
		f.top[i].Logit = logits[i]
	}
	f.logSum += float32(math.Log(listed + max(others, 0)))
	f.targets = slices.Clone(logits[len(f.top):])
	slices.SortStableFunc(f.top, func(a, b op.Candidate) int { return cmp.Compare(b.Logit, a.Logit) })
}
