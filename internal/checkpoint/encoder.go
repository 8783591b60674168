package checkpoint

// An Encoder is an opened sentence encoder.
type Encoder struct {
	Weights
	Config EncoderConfig
	// Tokenize returns a text's tokens, between the two that start and end every text.
	// It is safe for concurrent use.
	Tokenize func(text string) []int32
	// Preface returns what a packed file of the encoder has before such a body.
	Preface func(...Body) ([]byte, error)
}

// The families of encoder, by their model_type.
const (
	BERT  = "bert"
	MPNet = "mpnet"
)

// The ways to pool a text's rows into one vector, by their names in sentence-transformers.
const (
	PoolMean         = "mean"
	PoolFirst        = "cls"
	PoolLast         = "lasttoken"
	PoolMax          = "max"
	PoolWeightedMean = "weightedmean" // the n'th token counts n times
)

// EncoderConfig is the shape of an [Encoder].
type EncoderConfig struct {
	Family                       string
	Layers, Width, Hidden, Heads int
	Vocabulary                   int
	Positions                    int // rows of their embedding
	TokenTypes                   int // likewise; only BERT has them
	Context                      int // the longest text that it was made for, in tokens
	NormEpsilon                  float32
	Pooling                      string
}

// FirstPosition is the row of the position embedding that a text starts at. MPNet counts
// from after its padding token's id.
func (c *EncoderConfig) FirstPosition() int {
	if c.Family == MPNet {
		return 2
	}
	return 0
}

// Longest is the most tokens that the encoder has positions for.
func (c *EncoderConfig) Longest() int { return c.Positions - c.FirstPosition() }
