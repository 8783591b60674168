package openai

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"slices"
	"sync/atomic"

	"github.com/sapwood/sapwood"
	"github.com/sapwood/sapwood/engine/openai/internal/wire"
)

// A dialect is what one kind of server does in its own way. Each has a file, dialect_NAME.go.
// The requests that it gets have been checked.
type dialect interface {
	replyRequest(ctx context.Context, g generation) (replyRequest, error)
	score(ctx context.Context, r sapwood.ScoreRequest) ([]sapwood.Score, error)
	choose(ctx context.Context, r sapwood.ScoreRequest) (sapwood.Choice, error)
}

// A remote is what every dialect knows of a model and its server.
type remote struct {
	*link
	name        string
	context     int // tokens, or zero if the server does not say
	approximate bool

	// These are learned as the model is used.
	markers       markers
	beginsInBlock atomic.Bool // whether a template that is not shown seems to open a block of reasoning
}

// dialectsByOwner has the servers that name themselves as the owner of their models.
var dialectsByOwner = map[string]func(*remote) dialect{
	wire.SapwoodOwner: newSapwood,
	"vllm":            newVLLM,
	"sglang":          newSGLang,
	"llamacpp":        newLlamaCpp,
}

type listedModel struct {
	ID      string `json:"id"`
	OwnedBy string `json:"owned_by"`
	Context int    `json:"max_model_len"`
	Meta    struct {
		Context int `json:"n_ctx"`
	} `json:"meta"` // llama.cpp's
}

// identify finds the model in the server's list, and tells the dialect from that list.
func (s *remote) identify(ctx context.Context) (dialect, error) {
	var list struct{ Data []listedModel }
	err := s.ask(ctx, s.base+"/models", nil, &list)
	// A key may have no right to the list, and a gateway may have no list.
	hidden := hasStatus(err, http.StatusForbidden, http.StatusNotFound, http.StatusMethodNotAllowed)
	if err != nil && (!hidden || s.name == "") {
		return nil, err
	}
	if s.name == "" && len(list.Data) == 1 {
		s.name = list.Data[0].ID
	}
	var names []string
	var newDialect func(*remote) dialect
	for _, listed := range list.Data {
		names = append(names, listed.ID)
		if listed.ID == s.name {
			s.context = cmp.Or(listed.Context, listed.Meta.Context)
		}
		if known, ok := dialectsByOwner[listed.OwnedBy]; ok {
			newDialect = known
		}
	}
	s.beginsInBlock.Store(reasonerName.MatchString(s.name))

	// A hosted service takes names that it does not list. The others would answer with another model.
	misnamed := newDialect != nil && !slices.Contains(names, s.name)
	switch {
	case misnamed && len(names) == 1:
		return nil, fmt.Errorf("the server's model is %.200q; leave out the # and the name after it", names[0])
	case misnamed || s.name == "":
		return nil, fmt.Errorf("the server has %d models, such as %.200q; name one of them after a #", len(names), names[:min(len(names), 5)])
	case newDialect != nil:
		return newDialect(s), nil
	case slices.ContainsFunc(list.Data, isOpenAIs):
		return newOpenAI(s), nil
	case hidden:
		return newHosted(s), nil
	}
	ollama, err := s.isOllama(ctx, list.Data)
	if err != nil {
		return nil, err
	}
	if ollama {
		return newOllama(s), nil
	}
	return newHosted(s), nil
}
