// Package reasoning tells a model's reasoning from its answer. A reasoning model
// begins its reply with a block such as <think>...</think>, which either it or its
// chat template opens.
package reasoning

import (
	"strings"

	"github.com/sapwood/sapwood"
)

// Tags are the ends of a block of reasoning. The zero value stands for no block.
type Tags struct {
	Open, Close string

	templateOnly bool // any model might begin an answer with Open
}

// Known are the tags of the well-known families.
var Known = []Tags{
	{Open: "<think>", Close: "</think>"},                                                        // DeepSeek, Qwen, SmolLM3, GLM, Nemotron and most others
	{Open: "<thought>", Close: "</thought>"},                                                    // EXAONE Deep
	{Open: "[THINK]", Close: "[/THINK]"},                                                        // Mistral
	{Open: "<seed:think>", Close: "</seed:think>"},                                              // Seed-OSS
	{Open: "<|channel>thought", Close: "<channel|>"},                                            // Gemma 4
	{Open: "Here are my reasoning steps:", Close: "[BEGIN FINAL RESPONSE]", templateOnly: true}, // Apriel
}

// TailTokens is how many of a prompt's last tokens hold any opening tag, even a byte at a time.
const TailTokens = 40

const blanks = " \t\r\n"

// IsZero reports whether there is no block.
func (t Tags) IsZero() bool { return t.Open == "" }

// Ending is what a model writes between its reasoning and its answer.
func (t Tags) Ending() string { return "\n" + t.Close + "\n\n" }

// LeftOpen returns the block that a laid-out prompt ends by opening, if it does, and
// the text that closes it as the templates that can turn reasoning off do.
func LeftOpen(prompt string) (tags Tags, closing string) {
	trimmed := strings.TrimRight(prompt, blanks)
	for _, tags := range Known {
		if !strings.HasSuffix(trimmed, tags.Open) {
			continue
		}
		switch strings.Count(prompt[len(trimmed):], "\n") {
		case 0:
			return tags, tags.Close
		case 1:
			return tags, tags.Ending()
		default:
			return tags, strings.TrimPrefix(tags.Ending(), "\n")
		}
	}
	return Tags{}, ""
}

// Unfinished returns the block that the start of a reply opens and does not close.
func Unfinished(replyStart string) Tags {
	s := NewSplitter(Tags{})
	s.Write(replyStart)
	return s.Inside()
}

// MayOpen reports whether a reply that begins with a text may be opening a block.
func MayOpen(text string) bool {
	text = strings.TrimLeft(text, blanks)
	for _, tags := range Known {
		if text != "" && !tags.templateOnly && agree(text, tags.Open) {
			return true
		}
	}
	return false
}

// agree reports whether one text begins the other.
func agree(a, b string) bool { return strings.HasPrefix(a, b) || strings.HasPrefix(b, a) }

// Wanted reports whether a request lets the model reason: only before an answer to
// messages that is all its own.
func Wanted(r sapwood.GenerateRequest) bool {
	return len(r.Prompt.Messages) > 0 && r.Prompt.ReplyStart == "" && r.Schema == nil && !r.NoReasoning
}

// mostKeptForAnswer is more than a spoken or typed answer needs.
const mostKeptForAnswer = 512

// Budget is how many of the tokens that a reply has room for may go on reasoning. Past
// it the block is closed for the model, so that there is an answer.
func Budget(r sapwood.GenerateRequest, room int) int {
	if r.NoReasoning {
		return 0
	}
	return room - min(room/2, mostKeptForAnswer)
}
