// Package sample turns logits into tokens, and tokens into a stream of text.
package sample

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/sapwood/sapwood"
	"github.com/sapwood/sapwood/internal/op"
)

// penaltyWindow is how many of the latest tokens the repetition penalty sees.
const penaltyWindow = 64

// negligible is how far below the best, in nats, a token is left out of sampling.
// A vocabulary of 250,000 such tokens holds less than 1e-5 of the probability.
const negligible = 24

// A Sampler picks the tokens of one reply. It applies the repetition penalty, the bias and the
// other penalties, the temperature, top-k, top-p and min-p, in that order.
type Sampler struct {
	request sapwood.GenerateRequest
	random  *rand.Rand
	recent  []int32
	counts  map[int32]int // of the tokens picked
	pool    []candidate
	top     []op.Candidate
}

type candidate struct {
	op.Candidate
	score  float64 // the logit, after the penalties and the bias
	weight float64 // its probability over the best one's
}

// Check reports a setting that makes no sense.
func Check(r sapwood.GenerateRequest) error {
	for _, setting := range []struct {
		name        string
		value, most float64
	}{
		{"Temperature", r.Temperature, 100}, {"TopP", r.TopP, 1}, {"MinP", r.MinP, 1},
		{"TopK", float64(r.TopK), math.MaxInt32}, {"RepetitionPenalty", r.RepetitionPenalty, 100},
		{"MaxTokens", float64(r.MaxTokens), math.MaxInt}, {"Reserve", float64(r.Reserve), math.MaxInt32},
	} {
		if !(setting.value >= 0) {
			return fmt.Errorf("%s is %v, and must be zero or more", setting.name, setting.value)
		}
		if setting.value > setting.most {
			return fmt.Errorf("%s is %v, and must be at most %v", setting.name, setting.value, setting.most)
		}
	}
	for name, penalty := range map[string]float64{"PresencePenalty": r.PresencePenalty, "FrequencyPenalty": r.FrequencyPenalty} {
		if !(math.Abs(penalty) <= 2) {
			return fmt.Errorf("%s is %v, and must be from -2 to 2", name, penalty)
		}
	}
	for id, bias := range r.LogitBias {
		if id < 0 || !(math.Abs(bias) <= 100) {
			return fmt.Errorf("LogitBias has %v for the token %d; give a token's id a number from -100 to 100", bias, id)
		}
	}
	if r.Schema != nil && len(r.Stop) > 0 {
		return errors.New("a request with a Schema can have no Stop, which would cut the value short")
	}
	return checkStops(r.Stop)
}

// New returns a sampler for a request that has passed [Check].
func New(r sapwood.GenerateRequest, prompt []int32) *Sampler {
	r.RepetitionPenalty = cmp.Or(r.RepetitionPenalty, 1)
	r.LogitBias = maps.Clone(r.LogitBias)
	if r.Temperature == 0 {
		r.TopK, r.Temperature = 1, 1
	}
	return &Sampler{
		request: r, random: rand.New(rand.NewPCG(cmp.Or(r.Seed, rand.Uint64()), 0)),
		recent: slices.Clone(prompt[max(0, len(prompt)-penaltyWindow):]), counts: map[int32]int{},
	}
}

// Read asks for as few logits as give the same pick as all of them would.
func (s *Sampler) Read() op.Read {
	top := s.request.TopK
	if s.request.RepetitionPenalty > 1 {
		top += penaltyWindow
	}
	if s.request.TopK == 0 || s.request.RepetitionPenalty < 1 || top > op.MaxTop || s.shifts() {
		top = op.All
	}
	return op.Read{Top: top, Normalise: s.request.LogProbs}
}

// shifts reports whether anything is added to a logit.
func (s *Sampler) shifts() bool {
	return s.request.PresencePenalty != 0 || s.request.FrequencyPenalty != 0 || len(s.request.LogitBias) > 0
}

func (s *Sampler) shift(id int32) float64 {
	count := float64(s.counts[id])
	return s.request.LogitBias[int(id)] - count*s.request.FrequencyPenalty - min(count, 1)*s.request.PresencePenalty
}

// Restrict turns all the logits into the answer that Read would have had from a
// model with only the allowed tokens. It reports false if there are none.
func (s *Sampler) Restrict(result op.Result, allowed func(id int32) bool) (_ op.Result, found bool) {
	if top := s.Read().Top; top != op.All {
		s.top = op.HighestOf(s.top, result.Logits, top, allowed)
		return op.Result{LogSum: result.LogSum, Top: s.top}, len(s.top) > 0
	}
	s.top = s.top[:0]
	for id, logit := range result.Logits {
		if allowed(int32(id)) {
			s.top = append(s.top, op.Candidate{ID: int32(id), Logit: logit})
		}
	}
	return op.Result{LogSum: result.LogSum, Top: s.top}, len(s.top) > 0
}

// Pick picks the next token from the answer to Read. It reports false if the
// logits are not finite.
func (s *Sampler) Pick(result op.Result) (op.Candidate, bool) {
	best := s.gather(result)
	if math.IsNaN(best) || math.IsInf(best, 0) {
		return op.Candidate{}, false
	}
	pool := s.narrow(best)
	var kept float64
	for _, c := range pool {
		kept += c.weight
	}
	for left := s.random.Float64() * kept; len(pool) > 1 && left >= pool[0].weight; pool = pool[1:] {
		left -= pool[0].weight
	}
	s.recent = append(s.recent[max(0, len(s.recent)-penaltyWindow+1):], pool[0].ID)
	s.counts[pool[0].ID]++
	return pool[0].Candidate, true
}

// narrow weighs the pool, and returns what top-k, top-p and min-p leave of it. Only
// top-k sorts, since sorting a vocabulary takes as long as a small model's pass.
func (s *Sampler) narrow(best float64) []candidate {
	r, pool := &s.request, s.pool
	if r.TopK > 0 {
		slices.SortFunc(pool, func(a, b candidate) int { return cmp.Or(cmp.Compare(b.score, a.score), cmp.Compare(a.ID, b.ID)) })
		pool = pool[:min(len(pool), r.TopK)]
	}
	var total float64
	for i := range pool {
		pool[i].weight = math.Exp((pool[i].score - best) / r.Temperature)
		total += pool[i].weight
	}
	if r.TopP > 0 && r.TopP < 1 {
		pool = nucleus(pool, r.TopP*total)
	}
	if r.MinP > 0 {
		pool = slices.DeleteFunc(pool, func(c candidate) bool { return c.weight < r.MinP })
	}
	return pool
}

// nucleus returns the fewest of the best candidates that have a weight, by quickselect.
func nucleus(pool []candidate, weight float64) []candidate {
	low, high := 0, len(pool) // those before low are in, and those from high on are out
	for low < high {
		middle := (low + high) / 2
		pool[middle], pool[high-1] = pool[high-1], pool[middle]
		pivot, split, above := pool[high-1], low, 0.0
		for i := low; i < high-1; i++ {
			if c := pool[i]; c.score > pivot.score || c.score == pivot.score && c.ID < pivot.ID {
				pool[i], pool[split] = pool[split], c
				split, above = split+1, above+c.weight
			}
		}
		pool[split], pool[high-1] = pivot, pool[split]
		if above >= weight {
			high = split
		} else {
			low, weight = split+1, weight-above-pivot.weight
		}
	}
	return pool[:low]
}

// gather fills the pool with the penalised candidates that are not negligible, and
// returns the best score.
func (s *Sampler) gather(result op.Result) float64 {
	s.pool = s.pool[:0]
	best, reach := math.Inf(-1), negligible*s.request.Temperature
	shifts := s.shifts()
	consider := func(c op.Candidate) {
		score := float64(c.Logit)
		if penalty := s.request.RepetitionPenalty; penalty != 1 && slices.Contains(s.recent, c.ID) {
			if score > 0 {
				penalty = 1 / penalty
			}
			score *= penalty
		}
		if shifts {
			score += s.shift(c.ID)
		}
		best = max(best, score)
		if score >= best-reach {
			s.pool = append(s.pool, candidate{Candidate: c, score: score})
		}
	}
	for _, c := range result.Top {
		consider(c)
	}
	for id, logit := range result.Logits {
		consider(op.Candidate{ID: int32(id), Logit: logit})
	}
	s.pool = slices.DeleteFunc(s.pool, func(c candidate) bool { return c.score < best-reach })
	return best
}
