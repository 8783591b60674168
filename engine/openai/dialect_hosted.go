package openai

import (
	"context"
	"strings"

	"github.com/sapwood/sapwood"
)

// A hosted service shows only its own replies, and takes only the fields that OpenAI has.
type hosted struct {
	*remote
	top        int    // how many of the likeliest tokens it lists
	limitField string // its name for a chat's MaxTokens
	isOpenAI   bool
}

// newHosted keeps to what all servers have in common. Hugging Face lists at most 5 tokens.
func newHosted(s *remote) dialect { return hosted{remote: s, top: 5, limitField: "max_tokens"} }

func newOpenAI(s *remote) dialect {
	return hosted{remote: s, top: 20, limitField: "max_completion_tokens", isOpenAI: true}
}

// isOpenAIs leaves out names such as Hugging Face's openai/gpt-oss-20b.
func isOpenAIs(model listedModel) bool {
	return (model.OwnedBy == "openai" || model.OwnedBy == "system") && !strings.Contains(model.ID, "/")
}

func (h hosted) replyRequest(_ context.Context, g generation) (_ replyRequest, err error) {
	settings := fields{}
	if g.TopP > 0 && g.TopP < 1 { // Hugging Face's TGI refuses 1
		settings["top_p"] = g.TopP
	}
	if g.Prompt.Messages == nil {
		if g.Schema != nil {
			return replyRequest{}, cannot("this server takes a schema only with messages, and not with literal text")
		}
		if g.MaxTokens == 0 {
			return replyRequest{}, errNoLimit
		}
		return h.textRequest(g, nil, settings), nil
	}

	if g.Prompt, err = h.withoutReplyStart(g.Prompt); err != nil {
		return replyRequest{}, err
	}
	if g.MaxTokens > 0 {
		settings[h.limitField] = g.MaxTokens
	}
	request := h.chatRequest(g, settings)
	request.restarted = true
	return request, nil
}

var errNoScores = cannot("this server gives no probability for a text that it did not write; score with a local model, or on Sapwood, vLLM, SGLang or llama.cpp")

func (hosted) score(context.Context, sapwood.ScoreRequest) ([]sapwood.Score, error) {
	return nil, errNoScores
}

func (h hosted) choose(ctx context.Context, r sapwood.ScoreRequest) (sapwood.Choice, error) {
	return h.chooseByTop(ctx, h, r, h.top)
}
