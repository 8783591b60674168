package wire

import (
	"encoding/binary"
	"encoding/json"
)

// An EmbeddingsRequest goes to /v1/embeddings.
type EmbeddingsRequest struct {
	Model          string          `json:"model,omitempty"`
	Input          json.RawMessage `json:"input"`                     // Strings, or token ids
	EncodingFormat string          `json:"encoding_format,omitempty"` // "float" or "base64"
	Dimensions     *int            `json:"dimensions,omitempty"`
}

// MaxEmbeddings is how many texts OpenAI takes in one request.
const MaxEmbeddings = 2048

// An EmbeddingsResponse has each Vector as a []float32, or as the bytes that [Packed] gives.
type EmbeddingsResponse[Vector any] struct {
	Object string              `json:"object"`
	Model  string              `json:"model"`
	Data   []Embedding[Vector] `json:"data"`
	Usage  *Usage              `json:"usage"`
}

type Embedding[Vector any] struct {
	Object    string `json:"object"`
	Index     int    `json:"index"`
	Embedding Vector `json:"embedding"`
}

// Packed returns a vector's little-endian bytes, which JSON writes in base64.
func Packed(vector []float32) []byte {
	data, _ := binary.Append(nil, binary.LittleEndian, vector) // floats have a fixed size
	return data
}
