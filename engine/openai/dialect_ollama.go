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
	"sync/atomic"

	"github.com/sapwood/sapwood"
	"github.com/sapwood/sapwood/engine/openai/internal/wire"
	"github.com/sapwood/sapwood/internal/reasoning"
)

// ollama is spoken to by its own API. Under /v1 it drops the start of a long chat and says
// nothing, and lays out literal text as a chat.
type ollama struct {
	*remote
	block atomic.Pointer[reasoning.Tags] // that the template opens even when told not to; nil until known
}

func newOllama(s *remote) dialect {
	s.beginsInBlock.Store(false) // it shows its template, so the model's name need not tell
	return &ollama{remote: s}
}

// oldestOllama is the first version that can refuse a long prompt and give log-probabilities.
var oldestOllama = []int{0, 12, 11}

// isOllama asks a server whose list looks like Ollama's. That gives a model's namespace as its
// owner, which is "library" for its own, and a tag after each name, if it has any yet.
func (s *remote) isOllama(ctx context.Context, list []listedModel) (bool, error) {
	fromLibrary := slices.ContainsFunc(list, func(l listedModel) bool { return l.OwnedBy == "library" || l.OwnedBy == "ollama" })
	allTagged := !slices.ContainsFunc(list, func(l listedModel) bool { return !strings.Contains(l.ID, ":") })
	if !fromLibrary && !allTagged {
		return false, nil
	}
	var answer struct{ Version string }
	err := s.ask(ctx, s.root+"/api/version", nil, &answer)
	if fromLibrary && hasStatus(err, http.StatusNotFound, http.StatusForbidden) {
		return false, fmt.Errorf("the server is Ollama, which cuts long chats without a word under /v1; have the gateway pass on /api too (%w)", err)
	}
	if err != nil && (fromLibrary || isTransient(err)) {
		return false, err
	}
	version := make([]int, 3)
	if _, err := fmt.Sscanf(answer.Version, "%d.%d.%d", &version[0], &version[1], &version[2]); err != nil {
		return fromLibrary, nil
	}
	fromSource := slices.Max(version) == 0
	if !fromSource && slices.Compare(version, oldestOllama) < 0 {
		return false, fmt.Errorf("the server is Ollama %s, and 0.12.11 is the oldest that can both refuse a long chat and choose; upgrade it", s.excerpt(answer.Version))
	}
	return true, nil
}

func (*ollama) score(context.Context, sapwood.ScoreRequest) ([]sapwood.Score, error) {
	return nil, errNoScores
}

func (o *ollama) choose(ctx context.Context, r sapwood.ScoreRequest) (sapwood.Choice, error) {
	return o.chooseByTop(ctx, o, r, 20)
}

func (o *ollama) replyRequest(ctx context.Context, g generation) (replyRequest, error) {
	if len(g.LogitBias) > 0 {
		return replyRequest{}, cannot("this server takes no LogitBias")
	}
	prompt := o.markers.escapePrompt(g.Prompt)
	if prompt.Messages == nil && prompt.Text == "" { // which only loads the model
		return replyRequest{}, cannot("this server cannot go on from an empty text")
	}
	if prompt.Messages == nil {
		return o.rawRequest(g, prompt.Text), nil
	}

	// Its chat neither goes on from the start of a reply nor closes a block that the template opens.
	block, err := o.templateBlock(ctx)
	if err != nil {
		return replyRequest{}, err
	}
	if !hasImage(prompt) && (prompt.ReplyStart != "" || !block.IsZero()) {
		text, err := o.layOut(ctx, prompt)
		if err != nil {
			return replyRequest{}, err
		}
		if text != "" {
			opened, closing := reasoning.LeftOpen(text)
			request := o.rawRequest(g, text+closing+prompt.ReplyStart)
			if prompt.ReplyStart == "" {
				request.closed = opened
			}
			return request, nil
		}
	}
	if prompt, err = o.withoutReplyStart(prompt); err != nil {
		return replyRequest{}, err
	}
	body := o.settings(g)
	body["messages"] = ollamaMessages(prompt)
	request := replyRequest{address: o.root + "/api/chat", body: body, read: o.readLines, restarted: true}
	if g.Schema == nil {
		request.block = block
	}
	return request, nil
}

func (o *ollama) rawRequest(g generation, text string) replyRequest {
	body := o.settings(g)
	body["prompt"] = text
	body["raw"] = true
	return replyRequest{address: o.root + "/api/generate", body: body, read: o.readLines, block: reasoning.Unfinished(g.Prompt.ReplyStart)}
}

// settings gives every setting, or the model's file would.
func (o *ollama) settings(g generation) fields {
	options := fields{
		"num_predict": cmp.Or(g.MaxTokens, -1),
		"temperature": g.Temperature, "top_k": g.TopK, "top_p": cmp.Or(g.TopP, 1), "min_p": g.MinP,
		"repeat_penalty": cmp.Or(g.RepetitionPenalty, 1), "presence_penalty": g.PresencePenalty, "frequency_penalty": g.FrequencyPenalty,
	}
	if g.Seed != 0 {
		options["seed"] = g.Seed % math.MaxInt32
	}
	body := fields{"model": o.name, "stream": g.stream, "think": false, "truncate": false, "shift": false, "options": options}
	if g.LogProbs {
		body["logprobs"] = true
		body["top_logprobs"] = g.top
	}
	if g.Schema != nil {
		body["format"] = g.Schema
	}
	return body
}

type ollamaMessage struct {
	Role     string   `json:"role"`
	Content  string   `json:"content"`
	Thinking string   `json:"thinking,omitempty"`
	Images   []string `json:"images,omitempty"` // in base64
}

func ollamaMessages(p sapwood.Prompt) (messages []ollamaMessage) {
	for _, message := range messagesOf(p) {
		converted := ollamaMessage{Role: message.Role, Content: message.Content.Text()}
		for _, part := range message.Content {
			if part.ImageURL != nil {
				_, data, _ := strings.Cut(part.ImageURL.URL, ",")
				converted.Images = append(converted.Images, data)
			}
		}
		messages = append(messages, converted)
	}
	return messages
}

// layOut returns a chat in the model's template, or "" if the server does not show it.
func (o *ollama) layOut(ctx context.Context, p sapwood.Prompt) (string, error) {
	body := o.settings(generation{GenerateRequest: sapwood.GenerateRequest{MaxTokens: 1}})
	body["messages"] = ollamaMessages(p)
	body["_debug_render_only"] = true
	var answer struct {
		Debug struct {
			Text string `json:"rendered_template"`
		} `json:"_debug_info"`
	}
	err := o.ask(ctx, o.root+"/api/chat", body, &answer)
	return answer.Debug.Text, err
}

func (o *ollama) templateBlock(ctx context.Context) (reasoning.Tags, error) {
	if known := o.block.Load(); known != nil {
		return *known, nil
	}
	text, err := o.layOut(ctx, sapwood.Chat(greeting))
	if err != nil {
		return reasoning.Tags{}, err
	}
	block, _ := reasoning.LeftOpen(text)
	o.block.Store(&block)
	return block, nil
}

// An ollamaLine is a piece of a reply to a chat or to raw text, or the whole of either.
type ollamaLine struct {
	Message  ollamaMessage    `json:"message"`
	Response string           `json:"response"`
	Thinking string           `json:"thinking"`
	LogProbs []wire.ChatToken `json:"logprobs"`

	Done         bool   `json:"done"`
	DoneReason   string `json:"done_reason"`
	PromptTokens int    `json:"prompt_eval_count"`
	ReplyTokens  int    `json:"eval_count"`
}

// readLines is a [replyReader] for lines of JSON.
func (o *ollama) readLines(body io.Reader, _ bool, take func(replyPiece) error) (ending, error) {
	lines := json.NewDecoder(body)
	for {
		var data json.RawMessage
		err := lines.Decode(&data)
		if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
			return ending{}, errBrokeOff
		}
		if err != nil {
			return ending{}, err
		}
		var line ollamaLine
		if err := o.decode(data, &line); err != nil {
			return ending{}, err
		}
		piece := replyPiece{line.Response + line.Message.Content, line.Thinking + line.Message.Thinking, chatSteps(line.LogProbs)}
		if err := take(piece); err != nil {
			return ending{}, err
		}
		if line.Done {
			finish, err := o.finishOf(cmp.Or(line.DoneReason, "stop"))
			return ending{finish, sapwood.Usage{PromptTokens: line.PromptTokens, CompletionTokens: line.ReplyTokens}}, err
		}
	}
}
