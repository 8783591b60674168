package pack

import (
	"encoding/json"
	"fmt"
	"strings"

	"github.com/sapwood/sapwood/internal/checkpoint"
	"github.com/sapwood/sapwood/internal/op"
	"github.com/sapwood/sapwood/models/internal/tokenizer"
)

// settings is the JSON of a packed file. Its keys are the format, so none may change.
//
// The format grows without a new version. A new family adds a key to decoderSettings, and
// a new network adds a section here, always with omitzero. Files that need neither then
// stay as they were, and an older Sapwood refuses the others by the key that it lacks.
type settings struct {
	Decoder   decoderSettings   `json:"Config,omitzero"`
	Tokenizer tokenizerSettings `json:"Tokenizer,omitzero"`
	Encoder   encoderSettings   `json:"Encoder,omitzero"`
	WordPiece wordPieceSettings `json:"WordPiece,omitzero"`
	Body      bodySettings      `json:"Body"`

	Vision     visionSettings `json:"Vision,omitzero"`
	VisionBody bodySettings   `json:"VisionBody,omitzero"`
}

// Each of these converts to and from a type of the engine's, so a field that is added
// there does not compile until it has a key here.

type decoderSettings struct {
	Family          string    `json:"Family"`
	Layers          int       `json:"Layers"`
	Width           int       `json:"Width"`
	Hidden          int       `json:"Hidden"`
	Heads           int       `json:"Heads"`
	KVHeads         int       `json:"KVHeads"`
	HeadSize        int       `json:"HeadSize"`
	Vocabulary      int       `json:"Vocabulary"`
	Context         int       `json:"Context"`
	NormEpsilon     float32   `json:"NormEpsilon"`
	RopeFrequencies []float32 `json:"RopeFrequencies"`
	Windows         []int     `json:"Windows"`
	TiedHead        bool      `json:"TiedHead"`
	QKVBias         bool      `json:"QKVBias"`
	OutputBias      bool      `json:"OutputBias"`
	MLPBias         bool      `json:"MLPBias"`
	QKNorm          bool      `json:"QKNorm"`
}

type tokenizerSettings struct {
	Added        []tokenizer.AddedToken `json:"Added"`
	Form         string                 `json:"Form"`
	Prepend      string                 `json:"Prepend"`
	SpaceSymbol  string                 `json:"SpaceSymbol"`
	Metaspace    string                 `json:"Metaspace"`
	PrefixSpace  tokenizer.PrefixSpace  `json:"PrefixSpace"`
	Patterns     []string               `json:"Patterns"`
	Tokens       []string               `json:"Tokens"` // null, as is Merges: they follow the JSON
	Merges       [][2]string            `json:"Merges"`
	ByteLevel    bool                   `json:"ByteLevel"`
	ByteFallback bool                   `json:"ByteFallback"`
	Unknown      string                 `json:"Unknown"`
	FuseUnknown  bool                   `json:"FuseUnknown"`
	IgnoreMerges bool                   `json:"IgnoreMerges"`
	Special      map[string]string      `json:"Special"`
	AddBOS       bool                   `json:"AddBOS"`
	ChatTemplate string                 `json:"ChatTemplate"`
	Stops        []int32                `json:"Stops"`
}

type encoderSettings struct {
	Family      string  `json:"Family"`
	Layers      int     `json:"Layers"`
	Width       int     `json:"Width"`
	Hidden      int     `json:"Hidden"`
	Heads       int     `json:"Heads"`
	Vocabulary  int     `json:"Vocabulary"`
	Positions   int     `json:"Positions"`
	TokenTypes  int     `json:"TokenTypes"`
	Context     int     `json:"Context"`
	NormEpsilon float32 `json:"NormEpsilon"`
	Pooling     string  `json:"Pooling"`
}

type visionSettings struct {
	Layers      int     `json:"Layers"`
	Width       int     `json:"Width"`
	Hidden      int     `json:"Hidden"`
	Heads       int     `json:"Heads"`
	NormEpsilon float32 `json:"NormEpsilon"`
	TileSize    int     `json:"TileSize"`
	PatchSize   int     `json:"PatchSize"`
	Shuffle     int     `json:"Shuffle"`
	ImageToken  int32   `json:"ImageToken"`
}

type wordPieceSettings struct {
	Clean        bool   `json:"Clean"`
	SplitChinese bool   `json:"SplitChinese"`
	StripAccents bool   `json:"StripAccents"`
	Lowercase    bool   `json:"Lowercase"`
	Prefix       string `json:"Prefix"`
	MaxWordRunes int    `json:"MaxWordRunes"`
	Unknown      int32  `json:"Unknown"`
	First        int32  `json:"First"`
	Last         int32  `json:"Last"`
}

type bodySettings struct {
	Formats  []op.Format `json:"Formats"`
	Size     int64       `json:"Size"`
	Checksum uint32      `json:"Checksum"`
}

func (c *Contents) marshalSettings() ([]byte, error) {
	s := settings{
		Decoder: decoderSettings(c.Config), Tokenizer: tokenizerSettings(c.Tokenizer), Body: bodySettings(c.Body),
		Encoder: encoderSettings(c.Encoder), WordPiece: wordPieceSettings(c.WordPiece),
		Vision: visionSettings(c.Vision), VisionBody: bodySettings(c.VisionBody),
	}
	s.Tokenizer.Tokens = nil
	s.Tokenizer.Merges = nil
	return json.Marshal(s)
}

func unmarshalSettings(text string) (*Contents, error) {
	var s settings
	decoder := json.NewDecoder(strings.NewReader(text))
	decoder.DisallowUnknownFields() // without them, the model would run and be wrong
	if err := decoder.Decode(&s); err != nil {
		return nil, fmt.Errorf("it has settings that this Sapwood cannot read (%w); update Sapwood, or pack the model again with this one", err)
	}
	return &Contents{
		Config: checkpoint.Config(s.Decoder), Tokenizer: tokenizer.Description(s.Tokenizer), Body: checkpoint.Body(s.Body),
		Encoder: checkpoint.EncoderConfig(s.Encoder), WordPiece: tokenizer.WordPieceRules(s.WordPiece),
		Vision: checkpoint.VisionConfig(s.Vision), VisionBody: checkpoint.Body(s.VisionBody),
	}, nil
}
