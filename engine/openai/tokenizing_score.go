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

// A scoredText is a prompt and one completion.
type scoredText struct {
	ids    []int
	from   int             // the first of them to score
	tokens []sapwood.Token // ids[from:], once they are scored
}

func (t *scoredText) logProbs() (values []float64) {
	for _, token := range t.tokens {
		values = append(values, token.LogProb)
	}
	return values
}

func (t *tokenizing) score(ctx context.Context, r sapwood.ScoreRequest) (scores []sapwood.Score, _ error) {
	if hasImage(r.Prompt) {
		return nil, cannot("this server cannot score after an image, though it can choose among single tokens")
	}
	_, texts, err := t.tokenizeCompletions(ctx, r)
	if err != nil {
		return nil, err
	}
	if err := t.readLogProbs(ctx, texts); err != nil {
		return nil, err
	}
	for i, text := range texts {
		scores = append(scores, sapwood.Score{Text: r.Completions[i], LogProb: sumOf(text.logProbs()), Tokens: text.tokens})
	}
	return scores, nil
}

// choose chooses as the engine does, unless there is an image.
func (t *tokenizing) choose(ctx context.Context, r sapwood.ScoreRequest) (sapwood.Choice, error) {
	if hasImage(r.Prompt) {
		return t.chooseByTop(ctx, t, r, 20)
	}
	prompt, completions, err := t.tokenizeCompletions(ctx, r)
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
		spell := func(text string) ([]int, error) { return t.spell(ctx, "\n", t.markers.escape(r.Prompt, text)) }
		if err := plan.AddDetours(r.Completions, spell); err != nil {
			return sapwood.Choice{}, err
		}
	}

	shared := plan.Shared()
	var texts []*scoredText
	for _, path := range plan.Paths {
		texts = append(texts, &scoredText{ids: path, from: shared})
	}
	if err := t.readLogProbs(ctx, texts); err != nil {
		return sapwood.Choice{}, err
	}
	logProbs := make([][]float64, len(texts))
	for i, text := range texts {
		logProbs[i] = text.logProbs()
		if sum := sumOf(logProbs[i]); sum > 0 {
			return sapwood.Choice{}, fmt.Errorf("the server gave a log-probability of %v", sum)
		}
	}
	probabilities := plan.Probabilities(logProbs)
	if math.IsNaN(sumOf(probabilities)) {
		return sapwood.Choice{}, errors.New("the server gave every completion a probability of zero")
	}
	return choiceOf(r.Completions, probabilities, usage), nil
}

func (t *tokenizing) readLogProbs(ctx context.Context, texts []*scoredText) error {
	if slices.ContainsFunc(texts, func(text *scoredText) bool { return text.from == 0 }) {
		return cannot("this server cannot score the first token of a text; give a longer prompt")
	}
	return t.server.readLogProbs(ctx, texts)
}

// tokenizeCompletions returns the prompt's tokens, and its text with each completion.
func (t *tokenizing) tokenizeCompletions(ctx context.Context, r sapwood.ScoreRequest) (prompt []int, texts []*scoredText, _ error) {
	tokenized, err := t.tokenizePrompt(ctx, r.Prompt, r.Completions)
	if err != nil {
		return nil, nil, err
	}
	if prompt, err = t.join(ctx, tokenized, ""); err != nil {
		return nil, nil, err
	}
	var end []int
	if r.EndOfTurn {
		token, err := t.endOfTurnToken(ctx)
		if err != nil {
			return nil, nil, err
		}
		end = []int{token}
	}

	texts = make([]*scoredText, len(r.Completions))
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(requestsAtOnce)
	for i, completion := range r.Completions {
		group.Go(func() error {
			ids, err := t.join(ctx, tokenized, completion)
			if err != nil {
				return err
			}
			texts[i] = &scoredText{ids: slices.Concat(ids, end), from: choice.CommonPrefix(prompt, ids)}
			if texts[i].from == len(ids) {
				return invalid("completion %d, %q, adds nothing to the prompt", i+1, completion)
			}
			return t.fit(len(texts[i].ids))
		})
	}
	return prompt, texts, group.Wait()
}

// endOfTurnToken is what the chat template puts after an assistant's words. Of two chats that
// differ only in those words, it is the first token of the ending that they share.
func (t *tokenizing) endOfTurnToken(ctx context.Context) (int, error) {
	if known := t.endOfTurn.Load(); known != nil {
		return *known, nil
	}
	var reversed [2][]int
	for i, reply := range []string{"Yes", "No"} {
		chat := sapwood.Chat(greeting, sapwood.Message{Role: sapwood.Assistant, Content: reply}, greeting)
		ids, err := t.server.tokenizeChat(ctx, messagesOf(chat))
		if err != nil {
			return 0, err
		}
		slices.Reverse(ids)
		reversed[i] = ids
	}
	shared := choice.CommonPrefix(reversed[0], reversed[1])
	if shared == 0 || shared == len(reversed[0]) {
		return 0, cannot("the model's chat template shows no token that ends a turn")
	}
	token := reversed[0][shared-1]
	t.endOfTurn.Store(&token)
	return token, nil
}
