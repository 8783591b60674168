package decide

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strconv"
	"unicode"

	"github.com/sapwood/sapwood"
)

// An input is what questions are about, made ready for prompts.
type input struct {
	text    string // of the last message
	shown   string // the same in a prompt
	earlier string // a line for each message before it
	images  []sapwood.Image

	// Set by newInput, once for all the questions.
	forbidden, rest string // the text's parts, by splitProhibition
	isLatin         bool

	// Set by encode.
	encoded       bool
	vector        []float32 // nil if the encoder cannot read it
	encodedTokens int
}

func newInput(given sapwood.Input) *input {
	in := layOut(given)
	in.forbidden, in.rest = splitProhibition(in.text)
	in.isLatin = isMostlyLatin(in.text)
	return in
}

// layOut returns an input with only what a prompt needs.
func layOut(given sapwood.Input) *input {
	if len(given.JSON) > 0 {
		var compact bytes.Buffer
		_ = json.Compact(&compact, given.JSON) // it has been checked
		var text string
		if json.Unmarshal(given.JSON, &text) == nil && text != "" {
			return textInput(text)
		}
		return &input{text: compact.String(), shown: compact.String()}
	}
	if len(given.Messages) == 0 {
		return textInput(given.Text)
	}

	last := len(given.Messages) - 1
	in := textInput(given.Messages[last].Content)
	var earlier bytes.Buffer
	for i, message := range given.Messages {
		if !message.Image.IsZero() {
			in.images = append(in.images, message.Image)
		}
		if i < last && message.Content != "" {
			fmt.Fprintf(&earlier, "Earlier, the %s said: %s\n", oneLine(string(message.Role)), quote(message.Content))
		}
	}
	in.earlier = earlier.String()
	return in
}

func textInput(text string) *input { return &input{text: text, shown: quote(text)} }

// quote puts a text on one line, so that it cannot pass for more of the prompt.
func quote(text string) string { return strconv.Quote(oneLine(text)) }

// standsAlone reports whether the last message's text is the whole input.
func (in *input) standsAlone() bool { return in.earlier == "" && in.images == nil }

// isMostlyLatin reports whether an encoder for English can read a text. To one, most Chinese words
// and all emoji are the same unknown token, so it would take "继续" (go on) for "停止" (stop).
func isMostlyLatin(text string) bool {
	var latin, other int
	for _, r := range text {
		switch {
		case unicode.Is(unicode.Latin, r), unicode.IsDigit(r):
			latin++
		case unicode.IsLetter(r), unicode.Is(unicode.So, r):
			other++
		}
	}
	const lettersPerSign = 3 // one sign of another script may be a whole word
	return latin >= lettersPerSign*other
}

// encode sets the vector, once for all the questions. It leaves out what the person forbids,
// since an encoder takes "don't stop, keep going" for a stop.
func (in *input) encode(ctx context.Context, embedder sapwood.Embedder) error {
	if in.encoded {
		return nil
	}
	in.encoded = true
	embedded, err := embedder.Embed(ctx, sapwood.EmbedRequest{Texts: []string{in.rest}})
	if _, tooLong := errors.AsType[*sapwood.ContextError](err); tooLong {
		return nil
	}
	if err != nil {
		return err
	}
	in.vector = embedded.Vectors[0]
	in.encodedTokens = embedded.Usage.PromptTokens
	return nil
}
