package wire

import (
	"encoding/json"
	"strings"
)

// A Message is also a stream's delta.
type Message struct {
	Role       string     `json:"role,omitempty"`
	Content    Content    `json:"content"`
	Name       string     `json:"name,omitempty"`
	Refusal    string     `json:"refusal,omitempty"`
	ToolCalls  []ToolCall `json:"tool_calls,omitempty"`
	ToolCallID string     `json:"tool_call_id,omitempty"`

	// These are one text under two names: llama.cpp and SGLang have the first, and vLLM and
	// Ollama the second. A request's are left out of the prompt, as chat templates leave them.
	ReasoningContent string `json:"reasoning_content,omitempty"`
	Reasoning        string `json:"reasoning,omitempty"`
}

// Content is null, a string, or a list of parts. A string is one part of text.
type Content []Part

type Part struct {
	Type     string    `json:"type"` // "text" or "image_url"
	Text     string    `json:"text,omitempty"`
	ImageURL *ImageURL `json:"image_url,omitempty"`
}

type ImageURL struct {
	URL    string `json:"url"`
	Detail string `json:"detail,omitempty"`
}

func TextContent(text string) Content { return Content{{Type: "text", Text: text}} }

// Text joins the parts of text, each on its own line.
func (c Content) Text() string {
	var texts []string
	for _, part := range c {
		if part.Type == "text" {
			texts = append(texts, part.Text)
		}
	}
	return strings.Join(texts, "\n")
}

func (c Content) MarshalJSON() ([]byte, error) {
	if len(c) == 1 && c[0].Type == "text" {
		return json.Marshal(c[0].Text)
	}
	return json.Marshal([]Part(c))
}

func (c *Content) UnmarshalJSON(data []byte) error {
	if data[0] != '"' {
		return json.Unmarshal(data, (*[]Part)(c))
	}
	*c = TextContent("")
	return json.Unmarshal(data, &(*c)[0].Text)
}

type ToolCall struct {
	Index    *int   `json:"index,omitempty"` // in a stream
	ID       string `json:"id"`
	Type     string `json:"type"`
	Function Call   `json:"function"`
}

type Call struct {
	Name      string `json:"name"`
	Arguments string `json:"arguments"` // JSON
}
