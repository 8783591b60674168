// Package tokenizer turns prompts into token ids and ids into bytes, for
// byte-level and SentencePiece-style BPE vocabularies.
//
// Text passes through four stages, as in Hugging Face's tokenizers library:
// added tokens are cut out, the rest is normalised, then split into words, and
// each word is merged into tokens.
//
//	"<|im_start|>unlock it"
//	[<|im_start|>] "unlock it"       added.go, and then normalizer.go
//	[<|im_start|>] "unlock" " it"    splitter.go
//	[<|im_start|>] [un] [lock] [ it] merger.go, with the tables of vocabulary.go
//
// encoder.go runs the stages, and can fork near the end of a prompt to try each
// completion. shield.go keeps a marker that a user typed from being read as one.
// docs/prompts.md describes the result.
package tokenizer

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/sapwood/sapwood"
	"github.com/sapwood/sapwood/internal/checkpoint"
	"github.com/sapwood/sapwood/internal/reasoning"
	"github.com/sapwood/sapwood/models/internal/template"
)

// A Tokenizer is one model's tokenizer and chat template. It never changes, so
// it is safe for concurrent use.
type Tokenizer struct {
	added      *addedTokens
	normalizer normalizer
	splitter   *splitter
	vocabulary *vocabulary

	bos     int32 // what every prompt begins with, or none
	marks   checkpoint.Marks
	chat    *template.Template
	chatErr error  // why chat is nil
	gap     string // what the template puts before a reply's first word
}

var _ checkpoint.Tokenizer = (*Tokenizer)(nil)

// none stands where there is no token.
const none = -1

// New builds the tokenizer described. A missing or broken chat template is an
// error only once a conversation needs it.
func New(description *Description) (*Tokenizer, error) {
	if err := description.check(); err != nil {
		return nil, err
	}
	normalizer, err := newNormalizer(description)
	if err != nil {
		return nil, err
	}
	splitter, err := newSplitter(description)
	if err != nil {
		return nil, err
	}
	added, err := description.allAdded()
	if err != nil {
		return nil, err
	}
	vocabulary, err := newVocabulary(description, added)
	if err != nil {
		return nil, err
	}
	t := &Tokenizer{
		added:      newAddedTokens(added, normalizer),
		normalizer: normalizer,
		splitter:   splitter,
		vocabulary: vocabulary,
		bos:        none,
	}
	t.chat, t.chatErr = compileTemplate(description)
	if t.chat != nil {
		t.gap = t.chat.BeforeReply()
	}
	if err := t.findMarks(description); err != nil {
		return nil, err
	}
	return t, nil
}

func compileTemplate(description *Description) (*template.Template, error) {
	if description.ChatTemplate == "" {
		return nil, errors.New("the model has no chat template; give it literal text, or use its instruct version")
	}
	chat, err := template.Compile(description.ChatTemplate, description.Special)
	if err != nil {
		return nil, fmt.Errorf("%w; literal text still works", err)
	}
	return chat, nil
}

// Size returns the highest id plus one.
func (t *Tokenizer) Size() int { return t.vocabulary.size() }

// Piece returns a token's raw bytes. A control token has none, nor has an id
// that the vocabulary lacks.
func (t *Tokenizer) Piece(id int32) string { return t.vocabulary.piece(id) }

// Marks returns the tokens that have a meaning for the engine.
func (t *Tokenizer) Marks() checkpoint.Marks {
	marks := t.marks
	marks.Stops = slices.Clone(marks.Stops)
	return marks
}

func (t *Tokenizer) findMarks(description *Description) error {
	bos := description.id(description.Special["bos_token"])
	eos := description.id(description.Special["eos_token"])
	if description.AddBOS {
		if bos == none {
			return fmt.Errorf("prompts are to begin with the BOS token %q, which is not in the vocabulary", description.Special["bos_token"])
		}
		t.bos = bos
	}

	var stops []int32
	for _, id := range append([]int32{t.endOfTurn(), eos}, description.Stops...) {
		if id >= 0 && !slices.Contains(stops, id) {
			stops = append(stops, id)
		}
	}
	if len(stops) == 0 {
		return errors.New("nothing says which token ends a text; set eos_token in tokenizer_config.json")
	}
	t.marks = checkpoint.Marks{Start: stops[0], EndOfTurn: stops[0], Stops: stops}
	if bos != none {
		t.marks.Start = bos
	} else if eos != none {
		t.marks.Start = eos
	}
	return nil
}

// endOfTurn returns the marker that the template puts after an assistant's
// message, or none.
func (t *Tokenizer) endOfTurn() int32 {
	if t.chat == nil {
		return none
	}
	ending := strings.TrimSpace(t.chat.AfterReply())
	if token := t.added.markers.longest(ending, 0, anywhere); token != nil {
		return token.ID
	}
	return none
}

// Encode returns the prompt's tokens, with exactly the BOS that the model
// wants, and how each completion tokenises together with the prompt. If the
// template ends by opening a block of reasoning, Encode closes it, so that what
// follows the prompt is the answer.
func (t *Tokenizer) Encode(prompt sapwood.Prompt, completions []string) ([]int32, []checkpoint.Joined, error) {
	whole, err := t.layOut(prompt, true)
	if err != nil {
		return nil, nil, err
	}
	if len(prompt.Messages) > 0 && prompt.ReplyStart == "" {
		completions = slices.Clone(completions)
		for i, completion := range completions {
			completions[i] = t.startReply(completion)
		}
	}
	return t.encode(whole, completions)
}

// startReply gives a reply's first text the template's space, unless it has brought its own.
func (t *Tokenizer) startReply(text string) string {
	if text == "" || strings.HasPrefix(text, " ") {
		return text
	}
	return t.gap + text
}

// EncodeOpen leaves a block of reasoning open, for the model to reason in.
func (t *Tokenizer) EncodeOpen(prompt sapwood.Prompt) ([]int32, error) {
	whole, err := t.layOut(prompt, false)
	if err != nil {
		return nil, err
	}
	ids, _, err := t.encode(whole, nil)
	return ids, err
}

func (t *Tokenizer) encode(whole passage, completions []string) ([]int32, []checkpoint.Joined, error) {
	// No completion can change the head's tokens, so they are found once.
	cut := t.lastCut(whole.text)
	head := t.newEncoder()
	head.write(whole.slice(0, cut))
	head.settle()
	rest := whole.slice(cut, len(whole.text))

	own := head.finish(rest)
	joined := make([]checkpoint.Joined, len(completions))
	for i, completion := range completions {
		longer := rest
		longer.text += completion
		tail := head.finish(longer)
		shared := 0
		for shared < min(len(own), len(tail)) && own[shared] == tail[shared] {
			shared++
		}
		joined[i] = checkpoint.Joined{Shared: len(head.ids) + shared, Tail: tail[shared:]}
	}
	if head.err != nil {
		return nil, nil, head.err
	}
	return append(head.ids, own...), joined, nil
}

// layOut returns the text that the model is to see, and where in it markers
// count.
func (t *Tokenizer) layOut(prompt sapwood.Prompt, closeReasoning bool) (passage, error) {
	var laidOut passage
	switch {
	case len(prompt.Messages) > 0 && prompt.Text != "":
		return passage{}, errors.New("the prompt has both Text and Messages; set one of them")
	case len(prompt.Messages) == 0 && prompt.ReplyStart != "":
		return passage{}, errors.New("the prompt has a ReplyStart but no Messages to reply to; add a message, or use Text")
	case len(prompt.Messages) == 0 && prompt.Messages != nil:
		return passage{}, errors.New("the conversation is empty; add a message")
	case len(prompt.Messages) == 0:
		laidOut.text = prompt.Text
	case t.chat == nil:
		return passage{}, t.chatErr
	default:
		chat, err := t.chat.With(prompt.TemplateVariables, func(text string) string { return t.added.shield(text, prompt.ControlTokens) })
		if err != nil {
			return passage{}, err
		}
		rendered, err := chat.Render(t.added.shieldMessages(prompt))
		if err != nil {
			return passage{}, err
		}
		if closeReasoning {
			_, closing := reasoning.LeftOpen(rendered)
			rendered += closing
		}
		laidOut = unshield(rendered)
		laidOut.text += t.startReply(prompt.ReplyStart)
	}
	if prompt.ControlTokens {
		laidOut.trusted = everything
	}
	return laidOut, nil
}
