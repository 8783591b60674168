package models

import (
	"fmt"
	"slices"

	"github.com/sapwood/sapwood"
	"github.com/sapwood/sapwood/internal/checkpoint"
	"github.com/sapwood/sapwood/models/internal/tokenizer"
)

// maxSurplus is how many tokens the embedding may lack. Fine-tuned and merged
// models often add a few, such as one for padding, without adding rows. Many
// more means the tokenizer of another model.
const maxSurplus = 64

// newTokenizer builds a tokenizer for an embedding with so many rows.
func newTokenizer(description *tokenizer.Description, vocabulary int) (checkpoint.Tokenizer, error) {
	tokens, err := tokenizer.New(description)
	if err != nil {
		return nil, err
	}
	b := bounded{tokens, vocabulary}
	marks := tokens.Marks()
	lacksMarks := tokens.Size() > vocabulary && b.check([]int32{marks.Start, marks.EndOfTurn}) != nil
	if tokens.Size() > vocabulary+maxSurplus || lacksMarks {
		return nil, mismatchedTokenizer(tokens.Size(), vocabulary)
	}
	return b, nil
}

func mismatchedTokenizer(tokens, vocabulary int) error {
	return fmt.Errorf("the tokenizer has %d tokens, and the model's vocab_size is %d; check that both are of the same model", tokens, vocabulary)
}

// bounded is a tokenizer that never gives an id that the embedding lacks.
type bounded struct {
	*tokenizer.Tokenizer
	vocabulary int
}

func (b bounded) lacks(id int32) bool { return int(id) >= b.vocabulary }

func (b bounded) check(ids []int32) error {
	if i := slices.IndexFunc(ids, b.lacks); i >= 0 {
		return fmt.Errorf("the text needs token %d, and the model has weights for only %d tokens; leave that token out, or use the model's own tokenizer", ids[i], b.vocabulary)
	}
	return nil
}

func (b bounded) Encode(prompt sapwood.Prompt, completions []string) ([]int32, []checkpoint.Joined, error) {
	ids, joined, err := b.Tokenizer.Encode(prompt, completions)
	if err != nil {
		return nil, nil, err
	}
	for _, completion := range joined {
		if err := b.check(completion.Tail); err != nil {
			return nil, nil, err
		}
	}
	return ids, joined, b.check(ids)
}

func (b bounded) EncodeOpen(prompt sapwood.Prompt) ([]int32, error) {
	ids, err := b.Tokenizer.EncodeOpen(prompt)
	if err != nil {
		return nil, err
	}
	return ids, b.check(ids)
}

func (b bounded) Marks() checkpoint.Marks {
	marks := b.Tokenizer.Marks()
	marks.Stops = slices.DeleteFunc(slices.Clone(marks.Stops), b.lacks)
	return marks
}
