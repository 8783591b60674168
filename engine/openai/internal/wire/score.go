package wire

// A ScoreRequest goes to Sapwood's /v1/score. It is a sapwood.ScoreRequest or,
// with Choose, a sapwood.ChooseRequest.
type ScoreRequest struct {
	Model         string         `json:"model,omitempty"`
	Prompt        string         `json:"prompt,omitempty"`
	Messages      []Message      `json:"messages,omitzero"`
	ReplyStart    string         `json:"reply_start,omitempty"`
	ControlTokens bool           `json:"control_tokens,omitempty"`
	Variables     map[string]any `json:"chat_template_kwargs,omitempty"`
	Completions   []string       `json:"completions"`
	EndOfTurn     bool           `json:"end_of_turn,omitempty"`
	Pin           string         `json:"pin,omitempty"`
	Choose        bool           `json:"choose,omitempty"`
}

// A ScoreResponse has Scores, or else a Choice and its Usage.
type ScoreResponse struct {
	Object string  `json:"object"`
	Model  string  `json:"model"`
	Scores []Score `json:"scores,omitempty"`
	Choice *Choice `json:"choice,omitempty"`
	Usage  *Usage  `json:"usage,omitempty"`
}

type Score struct {
	Text    string  `json:"text"`
	LogProb float64 `json:"logprob"`
	Tokens  Tokens  `json:"tokens"`
}

type Choice struct {
	Index         int       `json:"index"`
	Text          string    `json:"text"`
	Probabilities []float64 `json:"probabilities"`
}
