package agent

import (
	"cmp"
	"context"

	"github.com/sapwood/sapwood"
	"github.com/sapwood/sapwood/tree"
	"github.com/sapwood/sapwood/tree/internal/service"
)

// A Scoring is what a [LogLikelihood] node reads, asks and writes. Its fields mean
// what those of a [Question] do.
type Scoring[In any] struct {
	Input       tree.Key[In]
	Request     func(In) sapwood.ScoreRequest
	Completions tree.Key[[]string]
	// Scores receives one score for each completion.
	Scores tree.Key[[]sapwood.Score]
}

var (
	allScores   = tree.Output[[]sapwood.Score]("scores", "A score for each completion.")
	allLogProbs = tree.Output[[]float64]("log_probs", "Their log-probabilities alone.")

	likelihoodModel = catalog.Declare(tree.ActionNode, "LogLikelihood", "Scores completions of a prompt.", buildLikelihood,
		service.Scorer, promptInput, completions, systemPrompt, asChat, endOfTurn, allScores, allLogProbs)
)

// LogLikelihood returns an action that has a model score completions of its input.
// It fails if the input was never written, and writes the scores when it succeeds.
func LogLikelihood[In any](name string, model sapwood.Scorer, scoring Scoring[In]) tree.Node {
	return likelihoodModel.New(name, nil, service.Scorer.Is(model), promptInput.Is(scoring.Input), requestIs(scoring.Request),
		completions.Default("").Is(scoring.Completions), allScores.Is(scoring.Scores))
}

func buildLikelihood(e *tree.Element) tree.Node {
	requestFor := requester(e, func(prompt sapwood.Prompt) sapwood.ScoreRequest {
		return sapwood.ScoreRequest{Prompt: prompt, EndOfTurn: endOfTurn.Value(e)}
	})
	return onInput(promptInput.Key(e), func(ctx context.Context, input any) (_ tree.Finish, err error) {
		place := tree.PlaceOf(ctx)
		request := requestFor(input)
		request.Pin = cmp.Or(request.Pin, place.Path())
		if request.Completions, err = completionsOf(request.Completions, completions.Key(e).Get(place.Board())); err != nil {
			return nil, err
		}
		scores, err := service.Scorer.Value(e).Score(ctx, request)
		return func(place *tree.Place) (tree.Status, error) {
			var logProbs []float64
			for _, score := range scores {
				logProbs = append(logProbs, score.LogProb)
			}
			allScores.Key(e).Set(place.Board(), scores)
			allLogProbs.Key(e).Set(place.Board(), logProbs)
			return tree.Success, nil
		}, err
	})
}

var (
	wholeText    = tree.Input[string]("input", "The text.")
	wholeScore   = tree.Output[sapwood.Score]("score", "Its score, token by token.")
	wholeLogProb = tree.Output[float64]("log_prob", "Its log-probability alone.")
)

var rollingModel = catalog.Declare(tree.ActionNode, "RollingLogLikelihood", "Scores a whole text, however long.", func(e *tree.Element) tree.Node {
	return onInput(wholeText.Key(e), func(ctx context.Context, text string) (tree.Finish, error) {
		score, err := service.TextScorer.Value(e).Likelihood(ctx, sapwood.LikelihoodRequest{Text: text})
		return func(place *tree.Place) (tree.Status, error) {
			wholeScore.Key(e).Set(place.Board(), score)
			wholeLogProb.Key(e).Set(place.Board(), score.LogProb)
			return tree.Success, nil
		}, err
	})
}, service.TextScorer, wholeText, wholeScore, wholeLogProb)

// RollingLogLikelihood returns an action that scores the whole of its input, in
// windows if that is longer than the model's context. It fails if the input was
// never written, and writes the score when it succeeds.
func RollingLogLikelihood(name string, model sapwood.TextScorer, input tree.Key[string], score tree.Key[sapwood.Score]) tree.Node {
	return rollingModel.New(name, nil, service.TextScorer.Is(model), wholeText.Is(input), wholeScore.Is(score))
}
