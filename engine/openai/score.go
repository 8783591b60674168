package openai

import (
	"context"
	"slices"

	"github.com/sapwood/sapwood"
	"github.com/sapwood/sapwood/engine/internal/choice"
)

// Score implements [sapwood.Scorer], on Sapwood, vLLM, SGLang and llama.cpp. No other
// server gives the probability of a text that it did not write.
func (m *Model) Score(ctx context.Context, request sapwood.ScoreRequest) ([]sapwood.Score, error) {
	return call(ctx, m, "score", func(ctx context.Context) ([]sapwood.Score, error) {
		if err := m.checkCompletions(request); err != nil {
			return nil, err
		}
		return m.dialect.score(ctx, request)
	})
}

// Likelihood implements [sapwood.TextScorer] as the Score of a text after nothing.
// So the text must fit in the context, and there is no Window.
func (m *Model) Likelihood(ctx context.Context, request sapwood.LikelihoodRequest) (sapwood.Score, error) {
	return call(ctx, m, "likelihood", func(ctx context.Context) (sapwood.Score, error) {
		if request.Window != 0 {
			return sapwood.Score{}, cannot("a remote model scores a text whole, and takes no window")
		}
		if request.Text == "" {
			return sapwood.Score{}, nil
		}
		scores, err := m.dialect.score(ctx, sapwood.ScoreRequest{Completions: []string{request.Text}})
		if err != nil {
			return sapwood.Score{}, err
		}
		return scores[0], nil
	})
}

// Choose implements [sapwood.Chooser]. Where the server cannot score, and for a prompt
// with an image, it reads the likeliest first tokens of the reply. That settles a
// choice among single tokens, such as Yes and No. Any other is an error unless the
// model was opened with [Options.Approximate].
func (m *Model) Choose(ctx context.Context, request sapwood.ChooseRequest) (sapwood.Choice, error) {
	return call(ctx, m, "choose", func(ctx context.Context) (sapwood.Choice, error) {
		if err := m.checkCompletions(sapwood.ScoreRequest(request)); err != nil {
			return sapwood.Choice{}, err
		}
		return m.dialect.choose(ctx, sapwood.ScoreRequest(request))
	})
}

func (m *Model) checkCompletions(r sapwood.ScoreRequest) error {
	const most = 1 << 16
	if n := len(r.Completions); n == 0 || n > most {
		return invalid("there are %d completions, and there must be 1 to %d", n, most)
	}
	if i := slices.Index(r.Completions, ""); i >= 0 {
		return invalid("completion %d is empty", i+1)
	}
	return m.checkPrompt(r.Prompt)
}

func choiceOf(completions []string, probabilities []float64, usage sapwood.Usage) sapwood.Choice {
	best := choice.Best(probabilities)
	return sapwood.Choice{Index: best, Text: completions[best], Probabilities: probabilities, Usage: usage}
}

func sumOf(values []float64) (sum float64) {
	for _, value := range values {
		sum += value
	}
	return sum
}
