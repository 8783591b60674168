package shape

import (
	"hash/crc32"
	"strconv"
	"strings"

	"github.com/sapwood/sapwood"
	"github.com/sapwood/sapwood/internal/checkpoint"
)

// words is a tokenizer in which every word is one token, and no token ends a reply.
type words struct{ vocabulary int }

func (w words) Encode(prompt sapwood.Prompt, completions []string) ([]int32, []checkpoint.Joined, error) {
	ids := w.append(nil, prompt.Text)
	for _, message := range prompt.Messages {
		ids = w.append(ids, string(message.Role)+" "+message.Content+" end")
	}
	ids = w.append(ids, prompt.ReplyStart)
	var joined []checkpoint.Joined
	for _, completion := range completions {
		joined = append(joined, checkpoint.Joined{Shared: len(ids), Tail: w.append(nil, completion)})
	}
	return ids, joined, nil
}

func (w words) append(ids []int32, text string) []int32 {
	for word := range strings.FieldsSeq(text) {
		ids = append(ids, int32(crc32.ChecksumIEEE([]byte(word))%uint32(w.vocabulary)))
	}
	return ids
}

func (words) Piece(id int32) string   { return " " + strconv.Itoa(int(id)) }
func (words) Marks() checkpoint.Marks { return checkpoint.Marks{} }
