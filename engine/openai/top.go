package openai

import (
	"context"
	"io"
	"math"
	"slices"
	"strings"

	"github.com/sapwood/sapwood"
	"github.com/sapwood/sapwood/internal/reasoning"
)

const (
	// doubt is the most that the completions which a server did not list may weigh, beside those that it did.
	doubt = 0.01
	// walkTokens is how far an approximate choice follows the reply.
	walkTokens = 16
)

// chooseByTop chooses from the likeliest tokens at the start of a reply, which is all
// that a hosted model shows. top is how many the server lists.
func (s *remote) chooseByTop(ctx context.Context, d dialect, r sapwood.ScoreRequest, top int) (sapwood.Choice, error) {
	if r.EndOfTurn && !s.approximate {
		return sapwood.Choice{}, cannot("this server does not give the probability of the end of a turn here; %s", wayOut)
	}
	steps, usage, err := s.firstSteps(ctx, d, r.Prompt, top)
	if err != nil {
		return sapwood.Choice{}, err
	}
	isChat := r.Prompt.Messages != nil
	if isChat && s.beginsWithReasoning(r.Completions, steps) {
		return sapwood.Choice{}, errReasonsFirst
	}

	first := steps[0]
	weights, settled := weighFirstTokens(r.Completions, first.top, isChat && r.Prompt.ReplyStart == "")
	if !settled && !s.approximate {
		return sapwood.Choice{}, cannot("the reply would begin with %.40q, and the server lists only %d first tokens, which do not give the probability of each completion; %s",
			first.Text, len(first.top), wayOut)
	}
	if !settled || r.EndOfTurn {
		weights = weighBeginnings(r.Completions, steps)
	}
	total := sumOf(weights)
	if total == 0 {
		return sapwood.Choice{}, cannot("the reply would begin with %.40q, and none of its likeliest tokens begins a completion; have the prompt ask for one of them", first.Text)
	}
	for i := range weights {
		weights[i] /= total
	}
	return choiceOf(r.Completions, weights, usage), nil
}

// firstSteps returns the start of a greedy reply: at least one step, with its likeliest tokens.
func (s *remote) firstSteps(ctx context.Context, d dialect, prompt sapwood.Prompt, top int) (steps []replyStep, usage sapwood.Usage, _ error) {
	// In a stream, some servers leave out the tokens that have no text yet.
	g := generation{GenerateRequest: sapwood.GenerateRequest{Prompt: prompt, MaxTokens: 1, LogProbs: true}, top: top, stream: false}
	if s.approximate {
		g.MaxTokens = walkTokens
	}
	request, err := d.replyRequest(ctx, g)
	if err != nil {
		return nil, usage, err
	}
	if !request.block.IsZero() {
		return nil, usage, errReasonsFirst
	}
	err = s.exchange(ctx, request.address, request.body, func(body io.Reader, stream bool) error {
		steps = nil
		end, err := request.read(body, stream, func(piece replyPiece) error {
			if piece.reasoning != "" {
				return errReasonsFirst
			}
			steps = append(steps, piece.steps...)
			return nil
		})
		usage = end.usage
		return err
	})
	if err == nil && (len(steps) == 0 || len(steps[0].top) == 0) {
		err = errNoLogProbs
	}
	return steps, usage, err
}

var errReasonsFirst = cannot("the model reasons before it answers, so the first tokens that this server shows are not the answer; " +
	"choose with a model that does not reason, or on a server that can score")

// beginsWithReasoning reports whether a reply's first tokens are no answer, but reasoning or its tag.
func (s *remote) beginsWithReasoning(completions []string, steps []replyStep) bool {
	first := ""
	for _, step := range steps {
		first = strings.TrimSpace(step.Text)
		if first != "" {
			break
		}
	}
	answers := first != "" && slices.ContainsFunc(completions, func(completion string) bool {
		return strings.HasPrefix(strings.TrimSpace(completion), first)
	})
	return !answers && (reasoning.MayOpen(first) || s.beginsInBlock.Load())
}

func probabilityOf(t sapwood.Token) float64 { return math.Exp(min(t.LogProb, 0)) }

// weighFirstTokens gives each completion the probability of the token that spells it.
// Any other is at most as likely as the tokens that begin it, and the least of the list.
// It gets zero, and the choice is settled if that can matter little. If spaced, a token's
// leading space may be the chat template's, and so may a completion's.
func weighFirstTokens(completions []string, top []sapwood.Token, spaced bool) (weights []float64, settled bool) {
	least := 1.0 // of the listed probabilities
	rest := 1.0  // of all the tokens that are not listed
	for _, token := range top {
		least = min(least, probabilityOf(token))
		rest -= probabilityOf(token)
	}
	weights = make([]float64, len(completions))
	unknown := 0.0 // the most that the completions with no weight can have
	for i, completion := range completions {
		if spaced && !slices.Contains(completions, strings.TrimPrefix(completion, " ")) {
			completion = strings.TrimPrefix(completion, " ")
		}
		bound := max(min(least, rest), 0)
		for _, token := range top {
			text := token.Text
			if spaced && !strings.HasPrefix(completion, " ") {
				text = strings.TrimPrefix(text, " ")
			}
			if text == completion {
				weights[i] += probabilityOf(token)
			} else if text != "" && strings.HasPrefix(completion, text) {
				bound += probabilityOf(token)
			}
		}
		if weights[i] == 0 {
			unknown += bound
		}
	}
	return weights, sumOf(weights) > 0 && unknown <= doubt*sumOf(weights)
}

// weighBeginnings follows the reply for as long as it suits several completions. At
// each place, every other token's probability is shared among the completions that it
// suits. Case, and the spaces around a completion, do not count.
func weighBeginnings(completions []string, steps []replyStep) []float64 {
	folded := make([]string, len(completions))
	for i, completion := range completions {
		folded[i] = strings.ToLower(strings.TrimSpace(completion))
	}
	weights := make([]float64, len(completions))
	written := ""
	reached := 1.0 // the probability of what is written
	share := func(among []int, weight float64) {
		for _, i := range among {
			weights[i] += weight / float64(len(among))
		}
	}
	// ending returns the completions that suit a reply that is no more than this.
	ending := func(text string) []int {
		if whole := slices.Index(folded, strings.ToLower(strings.TrimSpace(text))); whole >= 0 {
			return []int{whole}
		}
		return suited(folded, text)
	}
	for _, step := range steps {
		for _, token := range step.top {
			switch token.Text {
			case step.Text:
			case "": // the end of the turn
				share(ending(written), reached*probabilityOf(token))
			default:
				share(suited(folded, written+token.Text), reached*probabilityOf(token))
			}
		}
		written += step.Text
		reached *= probabilityOf(step.Token)
		if strings.TrimSpace(written) != "" && len(suited(folded, written)) < 2 {
			break
		}
	}
	share(ending(written), reached)
	return weights
}

// suited returns the completions that a text begins or, failing those, the longest that begins it.
func suited(completions []string, text string) (begun []int) {
	text = strings.ToLower(strings.TrimLeft(text, " \t\r\n"))
	if text == "" {
		return nil
	}
	var longest []int
	for i, completion := range completions {
		if strings.HasPrefix(completion, text) {
			begun = append(begun, i)
		} else if strings.HasPrefix(text, completion) && (longest == nil || len(completion) > len(completions[longest[0]])) {
			longest = []int{i}
		}
	}
	if begun == nil {
		return longest
	}
	return begun
}
