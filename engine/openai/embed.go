package openai

import (
	"context"
	"fmt"
	"math"
	"net/http"
	"slices"

	"github.com/sapwood/sapwood"
	"github.com/sapwood/sapwood/engine/openai/internal/wire"
)

// textsAtOnce keeps an answer of the longest vectors well within [maxAnswerBytes].
const textsAtOnce = 128

// Embed implements [sapwood.Embedder], on a server that has /v1/embeddings for the model.
func (m *Model) Embed(ctx context.Context, request sapwood.EmbedRequest) (sapwood.Embeddings, error) {
	return call(ctx, m, "embed", func(ctx context.Context) (all sapwood.Embeddings, _ error) {
		for texts := range slices.Chunk(request.Texts, textsAtOnce) {
			some, err := m.remote.embed(ctx, texts)
			if err != nil {
				return sapwood.Embeddings{}, err
			}
			all.Vectors = append(all.Vectors, some.Vectors...)
			all.Usage.PromptTokens += some.Usage.PromptTokens
		}
		return all, nil
	})
}

func (s *remote) embed(ctx context.Context, texts []string) (embeddings sapwood.Embeddings, _ error) {
	var response wire.EmbeddingsResponse[[]float32]
	err := s.ask(ctx, s.base+"/embeddings", wire.EmbeddingsRequest{Model: s.name, Input: jsonOf(texts), EncodingFormat: "float"}, &response)
	if hasStatus(err, http.StatusNotFound, http.StatusMethodNotAllowed, http.StatusNotImplemented) {
		return embeddings, cannot("this server has no embeddings for the model: %v", err)
	}
	if err != nil {
		return embeddings, err
	}
	for i := range texts {
		at := slices.IndexFunc(response.Data, func(entry wire.Embedding[[]float32]) bool { return entry.Index == i })
		if at < 0 || !normalise(response.Data[at].Embedding) {
			return embeddings, fmt.Errorf("the server gave no vector for text %d of %d", i+1, len(texts))
		}
		embeddings.Vectors = append(embeddings.Vectors, response.Data[at].Embedding)
	}
	embeddings.Usage = response.Usage.Contract()
	return embeddings, nil
}

// normalise gives a vector the length 1, if it has any. One that has that length keeps its bits.
func normalise(vector []float32) bool {
	var squares float64
	for _, value := range vector {
		squares += float64(value) * float64(value)
	}
	length := math.Sqrt(squares)
	if length > 0 && math.Abs(length-1) > 1e-5 {
		for i := range vector {
			vector[i] /= float32(length)
		}
	}
	return length > 0
}
