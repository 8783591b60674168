package watch

import (
	"encoding/json"
	"fmt"
	"math"
	"strconv"

	"github.com/sapwood/sapwood"
)

// A call is one question to a model, with its answer, and one line of a recording.
// Its types are its own so that the format changes only on purpose.
type call struct {
	Node    string  `json:"node,omitempty"` // the path of the place that asked
	At      float64 `json:"at"`             // seconds into the run
	Seconds float64 `json:"seconds"`
	Request request `json:"request"`
	Answer  answer  `json:"answer"`
}

const (
	decideKind     = "decide"
	chooseKind     = "choose"
	scoreKind      = "score"
	generateKind   = "generate"
	likelihoodKind = "likelihood"
)

// A request is what makes two questions the same. That leaves out the pin, the seed
// and the settings of sampling.
type request struct {
	Kind          string    `json:"kind"`
	Text          string    `json:"text,omitempty"`
	Messages      []message `json:"messages,omitempty"`
	ReplyStart    string    `json:"reply_start,omitempty"`
	ControlTokens bool      `json:"control_tokens,omitempty"`

	// A decision's input is its text or its messages, and its options are the completions.
	Question string `json:"question,omitempty"`
	Details  string `json:"details,omitempty"` // a digest of its kind, descriptions, examples and calibration

	Completions []string `json:"completions,omitempty"`
	EndOfTurn   bool     `json:"end_of_turn,omitempty"`

	MaxTokens int      `json:"max_tokens,omitempty"`
	Reserve   int      `json:"reserve,omitempty"`
	Stop      []string `json:"stop,omitempty"`
	Schema    string   `json:"schema,omitempty"`
	LogProbs  bool     `json:"logprobs,omitempty"`

	Window int `json:"window,omitempty"`
}

type message struct {
	Role    sapwood.Role `json:"role"`
	Content string       `json:"content"`
	// Image names the image by its SHA-256, which is all that a replay needs of it.
	Image string `json:"image,omitempty"`

	pixels sapwood.Image // only while the call is made
}

func recordMessage(m sapwood.Message) message {
	return message{Role: m.Role, Content: m.Content, Image: nameOf(m.Image), pixels: m.Image}
}

type answer struct {
	Index         int      `json:"index,omitempty"`
	Probabilities []number `json:"probabilities,omitempty"`
	Scores        []score  `json:"scores,omitempty"`
	Threshold     float64  `json:"threshold,omitempty"` // of a decision, unless any probability would do
	Unsure        bool     `json:"unsure,omitempty"`    // its probability is under that

	Text   string               `json:"text,omitempty"`
	Finish sapwood.FinishReason `json:"finish,omitempty"`
	Tokens []token              `json:"tokens,omitempty"`
	Chunks []chunk              `json:"chunks,omitempty"`
	Usage  usage                `json:"usage,omitzero"`

	Halted  bool      `json:"halted,omitempty"` // its context ended first
	Error   string    `json:"error,omitempty"`
	TooLong *overflow `json:"too_long,omitempty"`
}

func (a *answer) failed() bool { return a.Halted || a.Error != "" }

type score struct {
	LogProb number  `json:"logprob"`
	Tokens  []token `json:"tokens,omitempty"`
}

type token struct {
	ID      int    `json:"id"`
	Bytes   []byte `json:"bytes"` // may be part of a character, which a JSON string would lose
	LogProb number `json:"logprob"`
}

type chunk struct {
	After  float64 `json:"after"` // seconds into the call
	Text   string  `json:"text"`
	Tokens []token `json:"tokens,omitempty"`
}

type usage struct {
	PromptTokens     int `json:"prompt"`
	CachedTokens     int `json:"cached"`
	CompletionTokens int `json:"completion"`
}

type overflow struct {
	Tokens int `json:"tokens"`
	Limit  int `json:"limit"`
}

// A number is a string where JSON has no number for it, as for a log-probability of -Inf.
type number float64

func (n number) MarshalJSON() ([]byte, error) {
	if math.IsInf(float64(n), 0) || math.IsNaN(float64(n)) {
		return fmt.Appendf(nil, `"%v"`, float64(n)), nil
	}
	return json.Marshal(float64(n))
}

func (n *number) UnmarshalJSON(data []byte) error {
	text := string(data)
	if unquoted, err := strconv.Unquote(text); err == nil {
		text = unquoted
	}
	value, err := strconv.ParseFloat(text, 64)
	if err != nil {
		return fmt.Errorf("%.40s is not a number", data)
	}
	*n = number(value)
	return nil
}

func requestOf(kind string, prompt sapwood.Prompt) request {
	return request{
		Kind: kind, Text: prompt.Text, ReplyStart: prompt.ReplyStart, ControlTokens: prompt.ControlTokens,
		Messages: each(prompt.Messages, recordMessage),
	}
}

func completionRequest(kind string, prompt sapwood.Prompt, completions []string, endOfTurn bool) request {
	r := requestOf(kind, prompt)
	r.Completions, r.EndOfTurn = completions, endOfTurn
	return r
}

func generateRequest(asked sapwood.GenerateRequest) request {
	r := requestOf(generateKind, asked.Prompt)
	r.MaxTokens, r.Reserve, r.Stop, r.LogProbs = asked.MaxTokens, asked.Reserve, asked.Stop, asked.LogProbs
	r.Schema = string(asked.Schema)
	return r
}

func likelihoodRequest(asked sapwood.LikelihoodRequest) request {
	return request{Kind: likelihoodKind, Text: asked.Text, Window: asked.Window}
}

func recordScore(s sapwood.Score) score { return score{number(s.LogProb), each(s.Tokens, recordToken)} }

func replayScore(text string, s score) sapwood.Score {
	return sapwood.Score{Text: text, LogProb: float64(s.LogProb), Tokens: each(s.Tokens, replayToken)}
}

func recordToken(t sapwood.Token) token { return token{t.ID, []byte(t.Text), number(t.LogProb)} }

func replayToken(t token) sapwood.Token {
	return sapwood.Token{ID: t.ID, Text: string(t.Bytes), LogProb: float64(t.LogProb)}
}

// each converts a slice, and gives nil for an empty one.
func each[From, To any](from []From, convert func(From) To) (to []To) {
	for _, element := range from {
		to = append(to, convert(element))
	}
	return to
}
