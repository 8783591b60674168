package engine

import (
	"math"

	"github.com/sapwood/sapwood"
	"github.com/sapwood/sapwood/engine/internal/schedule"
	"github.com/sapwood/sapwood/internal/op"
)

// readOf asks what [writer.record] needs, where the next token is already known.
func (w *writer) readOf(next int32) op.Read {
	return op.Read{Targets: []int32{next}, Normalise: true, Top: w.top}
}

// record adds a token to a chunk, with the likeliest in its place.
func (w *writer) record(chunk *sapwood.Chunk, token op.Candidate, result op.Result) {
	if w.top > 0 {
		best := result.Top[:min(w.top, len(result.Top))]
		if result.Logits != nil {
			best = op.Highest(nil, result.Logits, w.top)
		}
		top := make([]sapwood.Token, len(best))
		for i, c := range best {
			top[i] = w.model.token(c.ID, logProb(c.Logit, result))
			if c.ID == token.ID {
				token = c // a GPU sums a target in another order, and harnesses compare the two for equality
			}
		}
		chunk.Top = append(chunk.Top, top)
	}
	chunk.Tokens = append(chunk.Tokens, w.model.token(token.ID, logProb(token.Logit, result)))
}

// echoing turns a reply's trunk into steps that score it, and sends those as one piece.
func (w *writer) echoing(reply schedule.Job, prompt []int32) schedule.Job {
	echo := piece{Chunk: sapwood.Chunk{Tokens: []sapwood.Token{w.model.token(prompt[0], 0)}}}
	if w.top > 0 {
		echo.Top = [][]sapwood.Token{nil}
	}
	job := schedule.Job{KeepSteps: true}
	for position, token := range reply.Trunk {
		job.Steps = append(job.Steps, schedule.Step{Position: position, Token: token, Read: w.readOf(prompt[position+1])})
	}
	job.Steps = append(job.Steps, reply.Steps...)
	job.Answer = func(step int, result op.Result) ([]schedule.Step, error) {
		if step < len(reply.Trunk) {
			w.record(&echo.Chunk, op.Candidate{ID: prompt[step+1], Logit: result.Targets[0]}, result)
			if !finite(echo.Tokens[step+1].LogProb) {
				return nil, errNotFinite
			}
			return nil, nil
		}
		if step == len(reply.Trunk) {
			w.pieces <- echo
		}
		return reply.Answer(step, result)
	}
	return job
}

func logProb(logit float32, result op.Result) float64 {
	return min(0, float64(logit)-float64(result.LogSum))
}

func finite(x float64) bool { return !math.IsNaN(x) && !math.IsInf(x, 0) }
