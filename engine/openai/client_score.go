package openai

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/sapwood/sapwood"
	"github.com/sapwood/sapwood/engine/internal/choice"
)

// Score implements [sapwood.Scorer], on Sapwood, vLLM, SGLang and llama.cpp. No other
// server gives the probability of a text that it did not write.
func (m *Model) Score(ctx context.Context, request sapwood.ScoreRequest) (scores []sapwood.Score, err error) {
	err = m.call(ctx, "score", func(ctx context.Context) (err error) {
		scores, err = m.score(ctx, request)
		return err
	})
	return scores, err
}

// Likelihood implements [sapwood.TextScorer] as the Score of a text after nothing.
// So the text must fit in the context, and there is no Window.
func (m *Model) Likelihood(ctx context.Context, request sapwood.LikelihoodRequest) (score sapwood.Score, err error) {
	err = m.call(ctx, "likelihood", func(ctx context.Context) error {
		if request.Window != 0 {
			return cannot("a remote model scores a text whole, and takes no window")
		} else if request.Text == "" {
			return nil
		}
		scores, err := m.score(ctx, sapwood.ScoreRequest{Completions: []string{request.Text}})
		if err == nil {
			score = scores[0]
		}
		return err
	})
	return score, err
}

// Choose implements [sapwood.Chooser]. Where the server cannot score, and for a prompt
// with an image, it reads the likeliest first tokens of the reply. That settles a
// choice among single tokens, such as Yes and No. Any other is an error unless the
// model was opened with [Options.Approximate].
func (m *Model) Choose(ctx context.Context, request sapwood.ChooseRequest) (chosen sapwood.Choice, err error) {
	err = m.call(ctx, "choose", func(ctx context.Context) (err error) {
		chosen, err = m.choose(ctx, sapwood.ScoreRequest(request))
		return err
	})
	return chosen, err
}

func checkCompletions(r sapwood.ScoreRequest) error {
	const most = 1 << 16
	if n := len(r.Completions); n == 0 || n > most {
		return fmt.Errorf("there are %d completions, and there must be 1 to %d", n, most)
	} else if i := slices.Index(r.Completions, ""); i >= 0 {
		return fmt.Errorf("completion %d is empty", i+1)
	}
	return checkPrompt(r.Prompt)
}

func (m *Model) score(ctx context.Context, r sapwood.ScoreRequest) ([]sapwood.Score, error) {
	if err := checkCompletions(r); err != nil {
		return nil, err
	}
	scores := make([]sapwood.Score, len(r.Completions))
	switch {
	case m.dialect == sapwoodDialect:
		answer, err := m.askSapwood(ctx, r, false)
		if err != nil {
			return nil, err
		} else if len(answer.Scores) != len(scores) {
			return nil, fmt.Errorf("the server gave %d scores for %d completions", len(answer.Scores), len(scores))
		}
		for i, s := range answer.Scores {
			scores[i] = sapwood.Score{Text: r.Completions[i], LogProb: s.LogProb, Tokens: receivedTokens(s.Tokens)}
		}
		return scores, nil
	case m.dialect.hosted():
		return nil, cannot("this server gives no probability for a text that it did not write; score with a local model, or on Sapwood, vLLM, SGLang or llama.cpp")
	case hasImage(r.Prompt):
		return nil, cannot("this server cannot score after an image, though it can choose among single tokens")
	}
	_, texts, err := m.tokenizeCompletions(ctx, r)
	if err == nil {
		err = m.readLogProbs(ctx, texts)
	}
	if err != nil {
		return nil, err
	}
	for i, text := range texts {
		scores[i] = sapwood.Score{Text: r.Completions[i], LogProb: text.logProb(), Tokens: text.tokens}
	}
	return scores, nil
}

func (m *Model) choose(ctx context.Context, r sapwood.ScoreRequest) (sapwood.Choice, error) {
	if err := checkCompletions(r); err != nil {
		return sapwood.Choice{}, err
	} else if m.dialect == sapwoodDialect {
		answer, err := m.askSapwood(ctx, r, true)
		if err != nil {
			return sapwood.Choice{}, err
		}
		c := answer.Choice
		if c == nil || len(c.Probabilities) != len(r.Completions) || c.Index < 0 || c.Index >= len(r.Completions) {
			return sapwood.Choice{}, errors.New("the server's choice is not among the completions")
		}
		return sapwood.Choice{Index: c.Index, Text: r.Completions[c.Index], Probabilities: c.Probabilities, Usage: receivedUsage(answer.Usage)}, nil
	} else if m.dialect.hosted() || hasImage(r.Prompt) {
		return m.chooseByTop(ctx, r)
	}
	return m.chooseByScores(ctx, r)
}

// chooseByScores chooses as the engine does, on a server that tokenizes.
func (m *Model) chooseByScores(ctx context.Context, r sapwood.ScoreRequest) (sapwood.Choice, error) {
	prompt, completions, err := m.tokenizeCompletions(ctx, r)
	if err != nil {
		return sapwood.Choice{}, err
	}
	usage := sapwood.Usage{PromptTokens: len(prompt)}
	var paths [][]int
	for _, completion := range completions {
		paths = append(paths, completion.ids)
		usage.CompletionTokens += len(completion.ids) - completion.from
	}
	plan := choice.NewPlan(paths)
	if !r.EndOfTurn {
		spell := func(text string) ([]int, error) { return m.spell(ctx, "\n", m.asText(r.Prompt, text)) }
		if err := plan.AddDetours(r.Completions, spell); err != nil {
			return sapwood.Choice{}, err
		}
	}

	shared := plan.Shared()
	var texts []*scoredText
	for _, path := range plan.Paths {
		texts = append(texts, &scoredText{ids: path, from: shared})
	}
	if err := m.readLogProbs(ctx, texts); err != nil {
		return sapwood.Choice{}, err
	}
	logProbs := make([][]float64, len(texts))
	for i, text := range texts {
		for _, token := range text.tokens {
			logProbs[i] = append(logProbs[i], token.LogProb)
		}
		if text.logProb() > 0 {
			return sapwood.Choice{}, fmt.Errorf("the server gave a log-probability of %v", text.logProb())
		}
	}
	probabilities := plan.Probabilities(logProbs)
	if math.IsNaN(sumOf(probabilities)) {
		return sapwood.Choice{}, errors.New("the server gave every completion a probability of zero")
	}
	best := choice.Best(probabilities)
	return sapwood.Choice{Index: best, Text: r.Completions[best], Probabilities: probabilities, Usage: usage}, nil
}

// weighedChoice makes probabilities of weights, which must not all be zero.
func weighedChoice(completions []string, weights []float64, usage sapwood.Usage) sapwood.Choice {
	total := sumOf(weights)
	for i := range weights {
		weights[i] /= total
	}
	best := choice.Best(weights)
	return sapwood.Choice{Index: best, Text: completions[best], Probabilities: weights, Usage: usage}
}

func sumOf(values []float64) (sum float64) {
	for _, value := range values {
		sum += value
	}
	return sum
}

func (m *Model) askSapwood(ctx context.Context, r sapwood.ScoreRequest, choose bool) (answer wireScoreResponse, err error) {
	err = m.link.ask(ctx, m.link.base+"/score", wireScoreRequest{
		Model: m.name, Prompt: r.Prompt.Text, Messages: m.messages(r.Prompt), ReplyStart: r.Prompt.ReplyStart, ControlTokens: r.Prompt.ControlTokens,
		Completions: r.Completions, EndOfTurn: r.EndOfTurn, Pin: r.Pin, Choose: choose,
	}, &answer)
	return answer, err
}

// tokenizeCompletions returns the prompt's tokens, and its text with each completion.
func (m *Model) tokenizeCompletions(ctx context.Context, r sapwood.ScoreRequest) (prompt []int, texts []*scoredText, _ error) {
	tokenized, err := m.tokenizePrompt(ctx, r.Prompt, r.Completions)
	if err == nil {
		prompt, err = tokenized.with(ctx, "")
	}
	var end []int
	if err == nil && r.EndOfTurn {
		end = []int{0}
		end[0], err = m.endOfTurnToken(ctx)
	}
	if err != nil {
		return nil, nil, err
	}
	texts = make([]*scoredText, len(r.Completions))
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(requestsAtOnce)
	for i, completion := range r.Completions {
		group.Go(func() error {
			ids, err := tokenized.with(ctx, completion)
			texts[i] = &scoredText{ids: slices.Concat(ids, end), from: choice.CommonPrefix(prompt, ids)}
			if err != nil {
				return err
			} else if texts[i].from == len(ids) {
				return fmt.Errorf("completion %d, %q, adds nothing to the prompt", i+1, completion)
			}
			return m.fit(len(texts[i].ids))
		})
	}
	return prompt, texts, group.Wait()
}
