package server

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"slices"

	"github.com/sapwood/sapwood"
	"github.com/sapwood/sapwood/engine/openai/internal/wire"
)

var embeddingsRoute = route{http.MethodPost, "/v1/embeddings", "embed", (*handler).embeddings}

func (h *handler) embeddings(x *exchange) error {
	var asked wire.EmbeddingsRequest
	if err := x.decode(&asked); err != nil {
		return err
	}
	if err := h.checkName(asked.Model); err != nil && asked.Model != h.EncoderName {
		return err
	}
	if !slices.Contains([]string{"", "float", "base64"}, asked.EncodingFormat) {
		return rejectParam("encoding_format", "is %.40q, and must be float or base64", asked.EncodingFormat)
	}
	texts, err := textsOf(asked.Input)
	if err != nil {
		return err
	}
	embedder, ok := h.model.(sapwood.Embedder)
	if !ok {
		return fmt.Errorf("%w: this server has no encoder", errors.ErrUnsupported)
	}
	embeddings, err := embedder.Embed(x.request.Context(), sapwood.EmbedRequest{Texts: texts})
	if err != nil {
		return err
	}

	response := wire.EmbeddingsResponse[any]{Object: "list", Model: cmp.Or(h.EncoderName, h.name()), Usage: wire.UsageOf(embeddings.Usage)}
	for i, vector := range embeddings.Vectors {
		if valueOr(asked.Dimensions, len(vector)) != len(vector) {
			return rejectParam("dimensions", "must be %d, since this encoder's vectors cannot be shortened", len(vector))
		}
		entry := wire.Embedding[any]{Object: "embedding", Index: i, Embedding: vector}
		if asked.EncodingFormat == "base64" {
			entry.Embedding = wire.Packed(vector)
		}
		response.Data = append(response.Data, entry)
	}
	return x.answer(response)
}

// textsOf refuses token ids, which clients make with OpenAI's vocabulary.
func textsOf(input json.RawMessage) (texts []string, _ error) {
	if input != nil && input[0] == '"' {
		return []string{textOf(input)}, nil
	}
	var items []*string
	if json.Unmarshal(input, &items) != nil || slices.Contains(items, nil) {
		return nil, rejectParam("input", "must be a string or an array of strings; this server takes no token ids")
	}
	if len(items) == 0 || len(items) > wire.MaxEmbeddings {
		return nil, rejectParam("input", "has %d texts, and must have 1 to %d", len(items), wire.MaxEmbeddings)
	}
	for _, item := range items {
		texts = append(texts, *item)
	}
	return texts, nil
}
