package pack

import (
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/sapwood/sapwood/internal/checkpoint"
	"github.com/sapwood/sapwood/internal/op"
	"github.com/sapwood/sapwood/models/internal/config"
	"github.com/sapwood/sapwood/models/internal/tokenizer"
)

// Contents are stored as three lists of texts: their [settings] as JSON, the tokens, and the halves
// of the merges. Those two stay out of the JSON, which is slow and holds only UTF-8.
type Contents struct {
	Config    checkpoint.Config
	Tokenizer tokenizer.Description
	Body      checkpoint.Body

	// A model that can see has these too. The tower's weights follow the decoder's.
	Vision     checkpoint.VisionConfig
	VisionBody checkpoint.Body

	// An encoder has these instead of Config, and only the Tokens of Tokenizer.
	Encoder   checkpoint.EncoderConfig
	WordPiece tokenizer.WordPieceRules
}

// IsEncoder tells a sentence encoder from a language model.
func (c *Contents) IsEncoder() bool { return c.Encoder != checkpoint.EncoderConfig{} }

const (
	maxJSON  = 16 << 20 // bytes
	maxTexts = 1 << 23  // in a list
)

func (c *Contents) append(dst []byte) ([]byte, error) {
	text, err := c.marshalSettings()
	var halves []string
	for _, merge := range c.Tokenizer.Merges {
		halves = append(halves, merge[:]...)
	}
	for _, list := range [][]string{{string(text)}, c.Tokenizer.Tokens, halves} {
		dst = binary.AppendUvarint(dst, uint64(len(list)))
		for _, text := range list {
			dst = append(binary.AppendUvarint(dst, uint64(len(text))), text...)
		}
	}
	return dst, err
}

func decode(encoded []byte) (*Contents, error) {
	r := &reader{rest: string(encoded)}
	text, tokens, halves := r.list(), r.list(), r.list()
	if r.failed || len(text) != 1 || len(text[0]) > maxJSON {
		return nil, errors.New("its contents are malformed; pack the model again")
	}
	c, err := unmarshalSettings(text[0])
	if err != nil {
		return nil, err
	}
	c.Tokenizer.Tokens = tokens
	c.Tokenizer.Merges = make([][2]string, len(halves)/2)
	for i := range c.Tokenizer.Merges {
		c.Tokenizer.Merges[i] = [2]string(halves[2*i:])
	}
	if err := c.check(); err != nil {
		return nil, fmt.Errorf("%w; pack the model again", err)
	}
	return c, nil
}

// check holds the config to what the kernels rely on, and to the size of the weights.
func (c *Contents) check() error {
	if c.IsEncoder() {
		return c.checkEncoder()
	}
	m := &c.Config
	if err := config.CheckSizes(m); err != nil {
		return err
	}
	values := m.Layers * max(m.Width, op.GroupSize) * (2*(m.Heads+m.KVHeads)*m.HeadSize + 3*m.Hidden)
	switch {
	case len(m.RopeFrequencies) != m.HeadSize/2, len(m.Windows) != m.Layers:
		return errors.New("its rope or its windows do not fit its layers")
	case slices.Min(m.Windows) < 0, slices.Max(m.Windows) > math.MaxInt32:
		return errors.New("it has an impossible window")
	case slices.ContainsFunc(c.Tokenizer.Stops, func(id int32) bool { return int(id) >= m.Vocabulary }):
		return errors.New("it ends replies with a token that it lacks")
	case int64(values/2) > c.Body.Size:
		return errOverstated
	}
	return c.checkVision()
}

func (c *Contents) checkVision() error {
	m := &c.Vision
	if *m == (checkpoint.VisionConfig{}) && c.VisionBody.Size == 0 {
		return nil
	}
	if err := config.CheckVision(m, c.Config.Vocabulary); err != nil {
		return err
	}
	floats := m.Patches()*m.Width + m.Layers*(m.Width+m.Hidden) // some of those that stay in float32
	if int64(4*floats) > c.VisionBody.Size {
		return errOverstated
	}
	return nil
}

var errOverstated = errors.New("it describes more weights than it holds")

func (c *Contents) checkEncoder() error {
	m := &c.Encoder
	if err := config.CheckEncoder(m); err != nil {
		return err
	}
	floats := (m.Positions+m.TokenTypes)*m.Width + m.Layers*(m.Width+m.Hidden) // some of those that stay in float32
	if int64(4*floats) > c.Body.Size {
		return errOverstated
	}
	return nil
}

// A reader gives zeros once it has failed.
type reader struct {
	rest   string
	failed bool
}

// length reads a number of things that each take a byte or more of the rest.
func (r *reader) length(limit int) int {
	n, size := binary.Uvarint([]byte(r.rest[:min(len(r.rest), binary.MaxVarintLen32)]))
	if r.failed || size <= 0 || n > uint64(min(len(r.rest)-size, limit)) {
		r.failed = true
		return 0
	}
	r.rest = r.rest[size:]
	return int(n)
}

func (r *reader) list() []string {
	texts := make([]string, r.length(maxTexts))
	for i := range texts {
		n := r.length(maxContents)
		texts[i] = r.rest[:n]
		r.rest = r.rest[n:]
	}
	return texts
}
