package decoder

import (
	_ "embed"
	"strings"

	"github.com/sapwood/sapwood"
	"github.com/sapwood/sapwood/internal/checkpoint"
	"github.com/sapwood/sapwood/internal/op"
)

// sample is a little of each kind of text, in parts. Those with Q: and A: are chats.
//
//go:embed sample.txt
var sample string

// maxPartTokens bounds a part of the sample under a tokenizer of short tokens.
const maxPartTokens = 160

// sampleBatch has each part of the sample as a sequence of its own.
func sampleBatch(tokenizer checkpoint.Tokenizer, context int) *op.Batch {
	b := &op.Batch{}
	for part := range strings.SplitSeq(sample, "\n=====\n") {
		tokens := encodePart(tokenizer, part)
		tokens = tokens[:min(len(tokens), context, maxPartTokens)]
		b.AddSequence(tokens, len(b.Tokens), nil, op.Source{})
	}
	for row := range b.Tokens {
		b.Reads = append(b.Reads, op.Read{Row: row})
	}
	return b
}

func encodePart(tokenizer checkpoint.Tokenizer, part string) []int32 {
	var prompts []sapwood.Prompt
	if question, answer, ok := strings.Cut(strings.TrimPrefix(part, "Q: "), "\nA: "); ok {
		prompts = append(prompts, sapwood.Prompt{Messages: []sapwood.Message{{Role: sapwood.User, Content: question}}, ReplyStart: answer})
	}
	prompts = append(prompts, sapwood.Text(part)) // also for a model with no chat template
	for _, prompt := range prompts {
		tokens, _, err := tokenizer.Encode(checkpoint.OnFixedDay(prompt), nil)
		if err == nil && len(tokens) > 0 {
			return tokens
		}
	}
	return []int32{tokenizer.Marks().Start}
}
