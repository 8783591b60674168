package sample

import (
	"cmp"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/sapwood/sapwood"
	"github.com/sapwood/sapwood/internal/op"
)

func answer(read op.Read, logits []float32) op.Result {
	if read.Top == op.All {
		return op.Result{Logits: logits}
	}
	return op.Result{Top: op.Highest(nil, logits, read.Top)}
}

func TestTokensAreDrawnWithTheRightProbabilities(t *testing.T) {
	var logits []float32
	for _, p := range []float64{0.1, 0.4, 0.2, 0.3} {
		logits = append(logits, float32(math.Log(p)))
	}
	for _, c := range []struct {
		request sapwood.GenerateRequest
		weights [4]float64
	}{
		{sapwood.GenerateRequest{}, [4]float64{0, 1, 0, 0}},
		{sapwood.GenerateRequest{Temperature: 1}, [4]float64{1, 4, 2, 3}},
		{sapwood.GenerateRequest{Temperature: 0.5}, [4]float64{1, 16, 4, 9}},
		{sapwood.GenerateRequest{Temperature: 1, TopK: 2}, [4]float64{0, 4, 0, 3}},
		{sapwood.GenerateRequest{Temperature: 1, TopP: 0.75}, [4]float64{0, 4, 2, 3}},
		{sapwood.GenerateRequest{Temperature: 1, TopK: 2, TopP: 0.5}, [4]float64{0, 1, 0, 0}},
		{sapwood.GenerateRequest{Temperature: 1, MinP: 0.6}, [4]float64{0, 4, 0, 3}},
		{sapwood.GenerateRequest{Temperature: 1, RepetitionPenalty: 2}, [4]float64{1, 1.6, 2, 3}},
		{sapwood.GenerateRequest{RepetitionPenalty: 2}, [4]float64{0, 0, 0, 1}},
	} {
		const draws = 5000
		var counts [4]float64
		for seed := range uint64(draws) {
			c.request.Seed = seed + 1
			s := New(c.request, []int32{1})
			picked, _ := s.Pick(answer(s.Read(), logits))
			counts[picked.ID]++
		}
		for id, weight := range c.weights {
			want := weight / (c.weights[0] + c.weights[1] + c.weights[2] + c.weights[3])
			if got := counts[id] / draws; math.Abs(got-want) > 0.025 || want == 0 && got > 0 {
				t.Errorf("%+v: token %d has probability %v, want %v", c.request, id, got, want)
			}
		}
	}
}

func TestTheNucleusIsWhatSortingWouldGive(t *testing.T) {
	r := rand.New(rand.NewPCG(3, 4))
	bestFirst := func(a, b candidate) int { return cmp.Or(cmp.Compare(b.score, a.score), cmp.Compare(a.ID, b.ID)) }
	for range 2000 {
		pool, total := make([]candidate, 1+r.IntN(60)), 0
		for i := range pool {
			weight := 1 + r.IntN(12) // whole, so that sums are exact, and with many ties
			pool[i], total = candidate{op.Candidate{ID: int32(i)}, float64(weight), float64(weight)}, total+weight
		}
		want, needed := slices.SortedFunc(slices.Values(pool), bestFirst), float64(1+r.IntN(total))
		count := 0
		for held := 0.0; held < needed; count++ {
			held += want[count].weight
		}
		if got := slices.SortedFunc(slices.Values(nucleus(pool, needed)), bestFirst); !slices.Equal(got, want[:count]) {
			t.Fatalf("for a weight of %v, got %v, want %v", needed, got, want[:count])
		}
	}
}

func TestTheFewLogitsAskedForGiveTheSamePickAsAll(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	logits := make([]float32, 300)
	for i := range logits {
		logits[i] = float32(r.NormFloat64())
	}
	request := sapwood.GenerateRequest{Temperature: 0.9, TopK: 10, RepetitionPenalty: 3, Seed: 5}
	few, all := New(request, nil), New(request, nil)
	for i := range 300 {
		got, _ := few.Pick(answer(few.Read(), logits))
		if want, _ := all.Pick(op.Result{Logits: logits}); got != want {
			t.Fatalf("token %d is %v, want %v", i, got, want)
		}
	}
}

func TestLogitsThatAreNotFiniteAreReported(t *testing.T) {
	for _, bad := range []float64{math.NaN(), math.Inf(1)} {
		if _, ok := New(sapwood.GenerateRequest{Temperature: 1}, nil).Pick(op.Result{Logits: []float32{0, float32(bad), 1}}); ok {
			t.Errorf("picked among %v", bad)
		}
	}
}

func TestTextIsTheSameHoweverItIsCut(t *testing.T) {
	r := rand.New(rand.NewPCG(3, 4))
	random := func(n int) (s string) {
		for range n {
			s += []string{"a", "b", "é", "🤖"}[r.IntN(4)]
		}
		return s
	}
	for range 2000 {
		whole, stops := random(20), []string{random(3), random(2 + r.IntN(3))}
		want, end := whole, len(whole)+1 // the stop that is complete first wins, and then the longer
		for _, stop := range stops {
			if at := strings.Index(whole, stop); at >= 0 && (at+len(stop) < end || at+len(stop) == end && at < len(want)) {
				want, end = whole[:at], at+len(stop)
			}
		}
		text, got, stopped := Text{Stops: stops}, "", false
		for rest := whole; rest != "" && !stopped; {
			n := 1 + r.IntN(min(len(rest), 6))
			var chunk string
			chunk, stopped = text.Write(rest[:n])
			got, rest = got+strings.ToValidUTF8(chunk, "?"), rest[n:]
		}
		if got += text.Flush(); got != want {
			t.Fatalf("%q with stops %q gave %q, want %q", whole, stops, got, want)
		}
	}
}

func TestPenaltiesCountTheReplyAndABiasReachesAnyToken(t *testing.T) {
	logits := []float32{3, 2.2, 0.9, -60}
	for want, request := range map[string]sapwood.GenerateRequest{
		"010000": {PresencePenalty: 1},
		"010102": {FrequencyPenalty: 1},
		"111111": {LogitBias: map[int]float64{0: -100}},
		"333333": {LogitBias: map[int]float64{3: 100}, Temperature: 1},
	} {
		s := New(request, []int32{0, 0, 0})
		var got []byte
		for range want {
			picked, _ := s.Pick(answer(s.Read(), logits))
			got = append(got, '0'+byte(picked.ID))
		}
		if string(got) != want {
			t.Errorf("%+v picked %s, want %s", request, got, want)
		}
	}
}
