package openai

import (
	"bufio"
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"

	"github.com/sapwood/sapwood"
)

var errLongEvent = fmt.Errorf("an event of the stream is longer than the limit of %d MiB", maxEventBytes>>20)

// readEvents reads server-sent events. An event that the stream ends inside is
// dropped, as the standard says.
func readEvents(from io.Reader, take func(data []byte, failure bool) error) error {
	lines := bufio.NewScanner(from)
	lines.Buffer(nil, maxEventBytes)
	lines.Split(splitEventLines())
	var data []byte
	failure := false
	for first := true; lines.Scan(); first = false {
		line := lines.Bytes()
		if first {
			line = bytes.TrimPrefix(line, []byte("\ufeff"))
		}
		field, value, _ := bytes.Cut(line, []byte(":"))
		value = bytes.TrimPrefix(value, []byte(" "))
		switch name := string(field); {
		case len(line) == 0:
			if event := bytes.TrimSpace(data); len(event) > 0 {
				if err := take(event, failure); err != nil {
					return err
				}
			}
			data, failure = data[:0], false
		case name == "event":
			failure = string(value) == "error"
		case name == "data", name == "error": // the second is older llama.cpp's
			if data, failure = append(append(data, value...), '\n'), failure || name == "error"; len(data) > maxEventBytes {
				return errLongEvent
			}
		}
	}
	if errors.Is(lines.Err(), bufio.ErrTooLong) {
		return errLongEvent
	}
	return lines.Err()
}

// splitEventLines ends a line at CR, LF or both, and does not wait to see which.
func splitEventLines() bufio.SplitFunc {
	afterCR, searched := false, 0
	return func(data []byte, _ bool) (int, []byte, error) {
		start := 0
		if afterCR && len(data) > 0 && data[0] == '\n' {
			start = 1
		}
		from := max(start, searched)
		i := bytes.IndexAny(data[from:], "\r\n")
		if i < 0 {
			searched = len(data)
			return 0, nil, nil
		}
		end := from + i
		afterCR, searched = data[end] == '\r', 0
		return end + 1, data[start:end], nil
	}
}

// A replyEvent is an event of a chat or of a text completion, or the whole of either.
type replyEvent struct {
	Choices []replyChoice `json:"choices"`
	Usage   *wireUsage    `json:"usage"`
}

type replyChoice struct {
	Index    int         `json:"index"`
	Text     string      `json:"text"`
	Delta    wireMessage `json:"delta"`
	Message  wireMessage `json:"message"`
	LogProbs struct {
		wireChatLogProbs
		wireCompletionLogProbs
	} `json:"logprobs"`
	wireFinish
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
		text:      c.Text + c.Delta.Content.text() + c.Message.Content.text(),
		reasoning: cmp.Or(c.Delta.ReasoningContent, c.Delta.Reasoning, c.Message.ReasoningContent, c.Message.Reasoning),
		steps:     c.steps(),
	}
}

func chatSteps(tokens []wireChatToken) (steps []replyStep) {
	for _, token := range tokens {
		steps = append(steps, replyStep{receivedToken(token.wireToken), receivedTokens(token.TopLogProbs)})
	}
	return steps
}

func (c *replyChoice) steps() []replyStep {
	steps := chatSteps(c.LogProbs.Content)
	lists := c.LogProbs.wireCompletionLogProbs
	for i := range min(len(lists.Tokens), len(lists.TokenLogProbs)) {
		token, step := wireToken{Token: lists.Tokens[i], LogProb: *cmp.Or(lists.TokenLogProbs[i], new(0.0))}, replyStep{}
		if i < len(lists.TokenIDs) && i < len(lists.TokenBytes) {
			token.ID, token.Bytes = lists.TokenIDs[i], lists.TokenBytes[i]
		}
		if step.Token = receivedToken(token); i < len(lists.TopLogProbs) {
			for _, text := range slices.Sorted(maps.Keys(lists.TopLogProbs[i])) {
				step.top = append(step.top, sapwood.Token{Text: text, LogProb: lists.TopLogProbs[i][text]})
			}
		}
		steps = append(steps, step)
	}
	return steps
}

func receivedToken(t wireToken) sapwood.Token {
	if len(t.Bytes) > 0 {
		raw := make([]byte, len(t.Bytes))
		for i, b := range t.Bytes {
			raw[i] = byte(b)
		}
		t.Token = string(raw)
	}
	return sapwood.Token{ID: t.ID, Text: t.Token, LogProb: t.LogProb}
}

func receivedTokens(from []wireToken) (tokens []sapwood.Token) {
	for _, t := range from {
		tokens = append(tokens, receivedToken(t))
	}
	return tokens
}

func receivedUsage(u *wireUsage) sapwood.Usage {
	u = cmp.Or(u, &wireUsage{})
	return sapwood.Usage{PromptTokens: u.PromptTokens, CachedTokens: u.PromptTokensDetails.CachedTokens, CompletionTokens: u.CompletionTokens}
}

// An ending is what a reply has besides its pieces.
type ending struct {
	finish sapwood.FinishReason
	usage  sapwood.Usage
}

// These end the reading of a reply, and are no failures.
var (
	errDone   = errors.New("the stream is over")
	errEnough = errors.New("the reply has reached a stop string, or its reasoning has used its share")
)

var errBrokeOff = lapse{errors.New("the reply broke off before its end")}

// read hands on each piece of a reply, until its end or errEnough.
func (m *Model) read(body io.Reader, stream bool, take func(replyPiece) error) (end ending, err error) {
	if m.dialect == ollamaDialect {
		end, err = m.link.readOllama(body, take)
	} else {
		end, err = m.link.readReply(body, stream, take)
	}
	if errors.Is(err, errEnough) {
		return ending{finish: sapwood.FinishStop}, nil
	}
	return end, err
}

func (l *link) finishOf(reason string) (sapwood.FinishReason, error) {
	switch reason {
	case "stop", "eos_token", "eos", "stop_sequence":
		return sapwood.FinishEnd, nil
	case "length", "model_length":
		return sapwood.FinishLength, nil
	}
	// Such as content_filter, or vLLM's abort.
	return "", &Error{Code: l.excerpt(reason), Message: "it ended the reply for the reason " + l.excerpt(reason)}
}

// readReply reads OpenAI's events, or its whole answer. A reply with no finish reason has broken off.
func (l *link) readReply(body io.Reader, stream bool, take func(replyPiece) error) (end ending, err error) {
	refused := ""
	event := func(data []byte, failure bool) error {
		var e replyEvent
		if string(data) == "[DONE]" {
			return errDone
		} else if failure {
			return l.parseError(0, data)
		} else if err := l.decode(data, &e); err != nil {
			return err
		} else if e.Usage != nil {
			end.usage = receivedUsage(e.Usage)
		}
		if len(e.Choices) == 0 {
			return nil
		}
		c := &e.Choices[0]
		if len(refused) < maxErrorBytes {
			refused += c.Delta.Refusal + c.Message.Refusal
		}
		if err := take(c.piece()); err != nil {
			return err
		}
		reason := valueOr(c.FinishReason, "")
		if reason == "" {
			return nil
		}
		finish, err := l.finishOf(reason)
		end.finish = cmp.Or(sapwood.FinishReason(c.SapwoodFinish), finish)
		return err
	}
	var whole []byte
	if stream {
		err = readEvents(body, event)
	} else if whole, err = io.ReadAll(body); err == nil {
		err = event(whole, false)
	}
	switch {
	case err != nil && !errors.Is(err, errDone):
		return end, err
	case refused != "":
		return end, &Error{Code: "refusal", Message: "the model refused: " + l.excerpt(refused)}
	case end.finish == "":
		return end, errBrokeOff
	}
	return end, nil
}
