package openai

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math"
	"net/http"
	"slices"
	"strings"

	"github.com/sapwood/sapwood"
	"github.com/sapwood/sapwood/internal/reasoning"
)

// Under /v1, Ollama drops the start of a long chat and says nothing, and lays out
// literal text as a chat. Only its own API can be told not to.

// oldestOllama is the first version that can refuse a long prompt and give log-probabilities.
var oldestOllama = []int{0, 12, 11}

// isOllama asks a server whose list looks like Ollama's. That gives a model's namespace as its
// owner, which is "library" for its own, and a tag after each name.
func (m *Model) isOllama(ctx context.Context, list []listedModel) (bool, error) {
	fromLibrary := slices.ContainsFunc(list, func(l listedModel) bool { return l.OwnedBy == "library" || l.OwnedBy == "ollama" })
	allTagged := len(list) > 0 && !slices.ContainsFunc(list, func(l listedModel) bool { return !strings.Contains(l.ID, ":") })
	if !fromLibrary && !allTagged {
		return false, nil
	}
	var answer struct{ Version string }
	err := m.link.ask(ctx, m.link.beside("/api/version"), nil, &answer)
	passing, _ := mayPass(err)
	switch {
	case passing:
		return false, err
	case fromLibrary && hasStatus(err, http.StatusNotFound, http.StatusForbidden):
		return false, fmt.Errorf("the server is Ollama, which cuts long chats without a word under /v1; have the gateway pass on /api too (%w)", err)
	case fromLibrary && err != nil:
		return false, err
	}
	version := make([]int, 3)
	if _, err := fmt.Sscanf(answer.Version, "%d.%d.%d", &version[0], &version[1], &version[2]); err != nil {
		return fromLibrary, nil
	}
	if fromSource := slices.Max(version) == 0; !fromSource && slices.Compare(version, oldestOllama) < 0 {
		return false, fmt.Errorf("the server is Ollama %s, and 0.12.11 is the oldest that can both refuse a long chat and choose; upgrade it", m.link.excerpt(answer.Version))
	}
	return true, nil
}

type ollamaMessage struct {
	Role     string   `json:"role"`
	Content  string   `json:"content"`
	Thinking string   `json:"thinking,omitempty"`
	Images   []string `json:"images,omitempty"` // in base64
}

func (m *Model) newOllamaRequest(ctx context.Context, r sapwood.GenerateRequest, top int) (_ replyRequest, err error) {
	fields := m.ollamaFields(r, top)
	raw := func(text string) replyRequest {
		fields["prompt"] = text
		fields["raw"] = true
		return replyRequest{address: m.link.beside("/api/generate"), fields: fields, block: reasoning.Unfinished(r.Prompt.ReplyStart)}
	}
	if r.Prompt.Messages == nil {
		return raw(m.asText(r.Prompt, r.Prompt.Text)), nil
	}

	// Its chat neither goes on from the start of a reply nor closes a block that the template opens.
	block, err := m.ollamaBlock(ctx)
	if err != nil {
		return replyRequest{}, err
	}
	if !hasImage(r.Prompt) && (r.Prompt.ReplyStart != "" || !block.IsZero()) {
		text, err := m.ollamaLayout(ctx, m.messages(r.Prompt))
		if err != nil {
			return replyRequest{}, err
		}
		if text != "" {
			_, closing := reasoning.LeftOpen(text)
			return raw(text + closing + m.asText(r.Prompt, r.Prompt.ReplyStart)), nil
		}
	}
	if r.Prompt, err = m.withoutReplyStart(r.Prompt); err != nil {
		return replyRequest{}, err
	}
	fields["messages"] = ollamaMessages(m.messages(r.Prompt))
	request := replyRequest{address: m.link.beside("/api/chat"), fields: fields, restarted: true}
	if r.Schema == nil {
		request.block = block
	}
	return request, nil
}

// ollamaFields gives every setting, or the model's file would.
func (m *Model) ollamaFields(r sapwood.GenerateRequest, top int) map[string]any {
	options := map[string]any{
		"num_predict": cmp.Or(r.MaxTokens, -1), "temperature": r.Temperature, "top_k": r.TopK, "top_p": cmp.Or(r.TopP, 1), "min_p": r.MinP,
		"repeat_penalty": cmp.Or(r.RepetitionPenalty, 1), "presence_penalty": 0, "frequency_penalty": 0,
	}
	if r.Seed != 0 {
		options["seed"] = r.Seed % math.MaxInt32
	}
	fields := map[string]any{"model": m.name, "stream": true, "think": false, "truncate": false, "shift": false, "options": options}
	if r.LogProbs {
		fields["logprobs"] = true
		fields["top_logprobs"] = top
	}
	if r.Schema != nil {
		fields["format"] = r.Schema
	}
	return fields
}

func ollamaMessages(messages []wireMessage) (converted []ollamaMessage) {
	for _, message := range messages {
		c := ollamaMessage{Role: message.Role, Content: message.Content.text()}
		for _, part := range message.Content {
			if part.ImageURL != nil {
				_, data, _ := strings.Cut(part.ImageURL.URL, ",")
				c.Images = append(c.Images, data)
			}
		}
		converted = append(converted, c)
	}
	return converted
}

// ollamaLayout returns a chat in the model's template, or "" if the server does not show it.
func (m *Model) ollamaLayout(ctx context.Context, messages []wireMessage) (string, error) {
	fields := m.ollamaFields(sapwood.GenerateRequest{MaxTokens: 1}, 0)
	fields["messages"] = ollamaMessages(messages)
	fields["stream"] = false
	fields["_debug_render_only"] = true
	var answer struct {
		Debug struct {
			Text string `json:"rendered_template"`
		} `json:"_debug_info"`
	}
	err := m.link.ask(ctx, m.link.beside("/api/chat"), fields, &answer)
	return answer.Debug.Text, err
}

// ollamaBlock returns the reasoning that the template opens even when told not to.
func (m *Model) ollamaBlock(ctx context.Context) (reasoning.Tags, error) {
	if known := m.templateTail.Load(); known != nil {
		return known.block, nil
	}
	text, err := m.ollamaLayout(ctx, []wireMessage{greeting})
	if err != nil {
		return reasoning.Tags{}, err
	}
	block, _ := reasoning.LeftOpen(text)
	m.templateTail.Store(&templateTail{block: block})
	return block, nil
}

// An ollamaLine is a piece of a reply to a chat or to raw text, or the whole of either.
type ollamaLine struct {
	Message  ollamaMessage   `json:"message"`
	Response string          `json:"response"`
	Thinking string          `json:"thinking"`
	LogProbs []wireChatToken `json:"logprobs"`

	Done         bool   `json:"done"`
	DoneReason   string `json:"done_reason"`
	PromptTokens int    `json:"prompt_eval_count"`
	ReplyTokens  int    `json:"eval_count"`
}

// readOllama is [link.readReply] for lines of JSON.
func (l *link) readOllama(body io.Reader, take func(replyPiece) error) (ending, error) {
	lines := json.NewDecoder(body)
	for {
		var data json.RawMessage
		err := lines.Decode(&data)
		if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
			return ending{}, errBrokeOff
		}
		var line ollamaLine
		if err == nil {
			err = l.decode(data, &line)
		}
		if err == nil {
			err = take(replyPiece{line.Response + line.Message.Content, line.Thinking + line.Message.Thinking, chatSteps(line.LogProbs)})
		}
		if err != nil {
			return ending{}, err
		}
		if line.Done {
			finish, err := l.finishOf(cmp.Or(line.DoneReason, "stop"))
			return ending{finish, sapwood.Usage{PromptTokens: line.PromptTokens, CompletionTokens: line.ReplyTokens}}, err
		}
	}
}
