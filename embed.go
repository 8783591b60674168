package sapwood

import "context"

// An Embedder turns texts into vectors, so that texts of like meaning are near each other.
type Embedder interface {
	Embed(ctx context.Context, request EmbedRequest) (Embeddings, error)
}

// An EmbedRequest asks for a vector for each of some texts. A text past the encoder's context
// is a [ContextError].
type EmbedRequest struct {
	Texts []string
	// Keep says that the texts are part of the program, and hold nothing that a person said.
	// Their vectors may then be kept on disk, for the next start.
	Keep bool
}

// Embeddings has a vector for each text, in order.
type Embeddings struct {
	// Vectors have length 1, so the dot product of two is their cosine.
	Vectors [][]float32
	Usage   Usage
}
