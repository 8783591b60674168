package engine

import (
	"context"
	"errors"
	"math/rand/v2"
	"reflect"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/sapwood/sapwood"
	"github.com/sapwood/sapwood/internal/testkit/tinymodel"
)

type question func(context.Context, *Model) (any, error)

// questions returns calls of every kind, whose prompts often start alike.
func questions(random *rand.Rand, count, words int) (all []question) {
	vocabulary := strings.Fields("go stop left right the red door é 42")
	text := func(n int) (s string) {
		for range n {
			s += " " + vocabulary[random.IntN(len(vocabulary))]
		}
		return s
	}
	stem := text(words)
	for i := range count {
		prompt := sapwood.Text(strings.ToValidUTF8(stem[:random.IntN(len(stem))], "") + text(random.IntN(4)))
		request := sapwood.ScoreRequest{Prompt: prompt, EndOfTurn: i%3 == 0, Pin: []string{"", "", "a", "b"}[random.IntN(4)]}
		for range 1 + random.IntN(8) {
			request.Completions = append(request.Completions, text(1+random.IntN(3)))
		}
		long := text(words)
		all = append(all, []question{
			func(ctx context.Context, m *Model) (any, error) { return m.Score(ctx, request) },
			func(ctx context.Context, m *Model) (any, error) {
				choice, err := m.Choose(ctx, sapwood.ChooseRequest(request))
				return choice.Probabilities, err
			},
			func(ctx context.Context, m *Model) (any, error) {
				reply, err := m.Generate(ctx, sapwood.GenerateRequest{Prompt: prompt, MaxTokens: 12, Temperature: 1, Seed: 7, LogProbs: true})
				return reply.Tokens, err
			},
			func(ctx context.Context, m *Model) (any, error) {
				return m.Likelihood(ctx, sapwood.LikelihoodRequest{Text: long, Window: 40})
			},
		}[i%4])
	}
	return all
}

// checkSameAnswers asks each question of a cold model on one thread, and then all
// at once, twice, of a model whose cache is too small, while other calls are cancelled.
func checkSameAnswers(t *testing.T, name string, bits int, all []question) {
	var want []any
	for _, ask := range all {
		m := openModel(t, name, Options{Bits: bits, Threads: 1})
		answer, err := ask(t.Context(), m)
		if err != nil {
			t.Fatal(err)
		}
		want = append(want, answer)
	}
	m := openModel(t, name, Options{Bits: bits, Threads: 3, Context: 192, CacheTokens: 256})
	var group sync.WaitGroup
	for i, ask := range all {
		group.Go(func() {
			for _, patience := range []time.Duration{time.Duration(i) * 200 * time.Microsecond, time.Hour, time.Hour} {
				ctx, cancel := context.WithTimeout(t.Context(), patience)
				got, err := ask(ctx, m)
				cancel()
				if !errors.Is(err, context.DeadlineExceeded) && (err != nil || !reflect.DeepEqual(got, want[i])) {
					t.Errorf("%s, question %d: got %v, %v; alone it was %v", name, i, got, err, want[i])
				}
			}
		})
	}
	group.Wait()
}

func TestSameQuestionSameAnswer(t *testing.T) {
	for seed, name := range tinymodel.Names() {
		checkSameAnswers(t, name, []int{4, 8, 16}[seed%3], questions(rand.New(rand.NewPCG(uint64(seed), 0)), 16, 25))
	}
}

func TestEachBranchOfATrieScoresAsItDoesAlone(t *testing.T) {
	const prompt = "The robot crossed the hall, counted three doors, and"
	completions := []string{" knocked on it", " knocked twice", " knelt", " knocked on the last one, and waited", " left", " let go"}
	for _, name := range tinymodel.Names() {
		together := score(t, openModel(t, name, Options{}), prompt, completions...)
		m := openModel(t, name, Options{})
		for i, completion := range completions {
			if alone := score(t, m, prompt, completion)[0]; !reflect.DeepEqual(together[i], alone) {
				t.Errorf("%s: %q scores %v in the trie, and %v alone", name, completion, together[i], alone)
			}
		}
	}
}

func TestRealModelGivesTheSameAnswer(t *testing.T) {
	checkSameAnswers(t, tinymodel.Real, 4, questions(rand.New(rand.NewPCG(1, 0)), 8, 60))
}

// Every length around the window scores alike whole, from a cached prefix of any
// length, and after going back to an early token.
func TestSlidingWindowIgnoresHowTokensArrive(t *testing.T) {
	const text = "qzjxkvwqzj" // a token a letter
	for _, length := range []int{3, 4, 5, 9} {
		want := score(t, openModel(t, "mistral", Options{}), text[:length], "x")
		for _, stride := range []int{1, 3} {
			m := openModel(t, "mistral", Options{})
			for end := 1; end < length; end += stride {
				score(t, m, text[:end], "x")
			}
			fed := score(t, m, text[:length], "x")
			score(t, m, text[:2]+"00000", "x")
			if again := score(t, m, text[:length], "x"); !reflect.DeepEqual(fed, want) || !reflect.DeepEqual(again, want) {
				t.Errorf("length %d in steps of %d: %v, then %v; want %v", length, stride, fed, again, want)
			}
		}
	}
}
