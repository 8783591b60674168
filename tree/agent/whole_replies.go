package agent

import (
	"context"
	"slices"
	"strings"

	"github.com/sapwood/sapwood"
)

// wholeReplies is a chooser that compares the replies to a chat as whole replies, where one
// begins another. "1" would otherwise beat "10" on "1. First of all", which is no rating of 1.
// A reply may end with a full stop or without.
type wholeReplies struct{ sapwood.Chooser }

func (w wholeReplies) Choose(ctx context.Context, request sapwood.ChooseRequest) (sapwood.Choice, error) {
	replies := request.Completions
	startsReply := request.Prompt.Messages != nil && request.Prompt.ReplyStart == ""
	if request.EndOfTurn || !startsReply || !oneBeginsAnother(replies) {
		return w.Chooser.Choose(ctx, request)
	}

	request.EndOfTurn = true
	request.Completions = slices.Clone(replies)
	var stopped []int // the reply of each added completion
	for i, reply := range replies {
		if !slices.Contains(request.Completions, reply+".") {
			request.Completions = append(request.Completions, reply+".")
			stopped = append(stopped, i)
		}
	}
	choice, err := w.Chooser.Choose(ctx, request)
	if err != nil {
		return choice, err
	}

	shares := slices.Clone(choice.Probabilities[:len(replies)])
	for added, reply := range stopped {
		shares[reply] += choice.Probabilities[len(replies)+added]
	}
	best := slices.Index(shares, slices.Max(shares))
	return sapwood.Choice{Index: best, Text: replies[best], Probabilities: shares, Usage: choice.Usage}, nil
}

func oneBeginsAnother(texts []string) bool {
	sorted := slices.Compact(slices.Sorted(slices.Values(texts)))
	for i := 1; i < len(sorted); i++ {
		if strings.HasPrefix(sorted[i], sorted[i-1]) {
			return true
		}
	}
	return false
}
