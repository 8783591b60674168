package openai

import (
	"cmp"
	"errors"
	"io"
	"maps"
	"slices"

	"github.com/sapwood/sapwood"
	"github.com/sapwood/sapwood/engine/openai/internal/wire"
)

// A replyEvent is an event of a chat or of a text completion, or the whole of either.
type replyEvent struct {
	Choices []replyChoice `json:"choices"`
	Usage   *wire.Usage   `json:"usage"`
}

type replyChoice struct {
	Index    int          `json:"index"`
	Text     string       `json:"text"`
	Delta    wire.Message `json:"delta"`
	Message  wire.Message `json:"message"`
	LogProbs struct {
		wire.ChatLogProbs
		wire.CompletionLogProbs
	} `json:"logprobs"`
	wire.Finish
}

// A replyStep is a token, with the likeliest at its place.
type replyStep struct {
	sapwood.Token
	top []sapwood.Token
}

// A replyPiece is what one event adds to a reply.
type replyPiece struct {
	text      string
	reasoning string // if the server keeps it apart
	steps     []replyStep
}

func (c *replyChoice) piece() replyPiece {
	return replyPiece{
		text:      c.Text + c.Delta.Content.Text() + c.Message.Content.Text(),
		reasoning: cmp.Or(c.Delta.ReasoningContent, c.Delta.Reasoning, c.Message.ReasoningContent, c.Message.Reasoning),
		steps:     append(chatSteps(c.LogProbs.Content), textSteps(c.LogProbs.CompletionLogProbs)...),
	}
}

func chatSteps(tokens []wire.ChatToken) (steps []replyStep) {
	for _, token := range tokens {
		steps = append(steps, replyStep{token.Contract(), token.TopLogProbs.Contract()})
	}
	return steps
}

// textSteps reads a text completion's lists, which need not all be as long.
func textSteps(lists wire.CompletionLogProbs) (steps []replyStep) {
	for i := range min(len(lists.Tokens), len(lists.TokenLogProbs)) {
		token := wire.Token{Token: lists.Tokens[i], LogProb: *cmp.Or(lists.TokenLogProbs[i], new(0.0))}
		if i < len(lists.TokenIDs) && i < len(lists.TokenBytes) {
			token.ID = &lists.TokenIDs[i]
			token.Bytes = lists.TokenBytes[i]
		}
		step := replyStep{Token: token.Contract()}
		if i < len(lists.TopLogProbs) {
			for _, text := range slices.Sorted(maps.Keys(lists.TopLogProbs[i])) {
				step.top = append(step.top, sapwood.Token{Text: text, LogProb: lists.TopLogProbs[i][text]})
			}
		}
		steps = append(steps, step)
	}
	return steps
}

// An ending is what a reply has besides its pieces.
type ending struct {
	finish sapwood.FinishReason
	usage  sapwood.Usage
}

// A replyReader hands on each piece of a reply, until its end or an error from take.
type replyReader func(body io.Reader, stream bool, take func(replyPiece) error) (ending, error)

var (
	errDone     = errors.New("the stream is over") // which is no failure
	errBrokeOff = lapse{errors.New("the reply broke off before its end")}
)

// readReply reads OpenAI's events, or its whole answer. A reply with no finish reason has broken off.
func (l *link) readReply(body io.Reader, stream bool, take func(replyPiece) error) (end ending, err error) {
	refused := ""
	readEvent := func(data []byte, failure bool) error {
		if string(data) == "[DONE]" {
			return errDone
		}
		if failure {
			return l.parseError(0, data)
		}
		var event replyEvent
		if err := l.decode(data, &event); err != nil {
			return err
		}
		if event.Usage != nil {
			end.usage = event.Usage.Contract()
		}
		if len(event.Choices) == 0 {
			return nil
		}
		c := &event.Choices[0]
		if len(refused) < maxErrorBytes {
			refused += c.Delta.Refusal + c.Message.Refusal
		}
		if err := take(c.piece()); err != nil {
			return err
		}
		if c.FinishReason == nil || *c.FinishReason == "" {
			return nil
		}
		finish, err := l.finishOf(*c.FinishReason)
		end.finish = cmp.Or(sapwood.FinishReason(c.SapwoodFinish), finish)
		return err
	}
	var whole []byte
	if stream {
		err = readEvents(body, readEvent)
	} else if whole, err = io.ReadAll(body); err == nil {
		err = readEvent(whole, false)
	}
	switch {
	case err != nil && !errors.Is(err, errDone):
		return end, err
	case refused != "":
		return end, declined("refusal", "the model refused: "+l.excerpt(refused))
	case end.finish == "":
		return end, errBrokeOff
	}
	return end, nil
}

func (l *link) finishOf(reason string) (sapwood.FinishReason, error) {
	switch reason {
	case "stop", "eos_token", "eos", "stop_sequence":
		return sapwood.FinishEnd, nil
	case "length", "model_length":
		return sapwood.FinishLength, nil
	case "content_filter":
		return "", declined(reason, "it ended the reply for the reason "+reason)
	}
	// Such as vLLM's abort.
	return "", &Error{Code: l.excerpt(reason), Message: "it ended the reply for the reason " + l.excerpt(reason)}
}

// declined is the error of a model or a filter that will not answer what was asked.
func declined(code, message string) *Error {
	return &Error{Code: code, Message: message, meaning: invalid("%s", message)}
}
