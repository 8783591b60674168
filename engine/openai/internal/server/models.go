package server

import (
	"cmp"
	"net/http"
	"strings"
	"time"

	"github.com/sapwood/sapwood"
	"github.com/sapwood/sapwood/engine/openai/internal/wire"
)

var (
	modelsRoute = route{http.MethodGet, "/v1/models", "", (*handler).models}
	healthRoute = route{http.MethodGet, "/health", "", (*handler).health}
)

// models lists the model, or gives it alone at /v1/models/NAME.
func (h *handler) models(x *exchange) error {
	model := wire.Model{ID: h.name(), Object: "model", Created: h.created, OwnedBy: wire.SapwoodOwner}
	name := strings.TrimPrefix(strings.TrimPrefix(x.request.URL.Path, x.route.path), "/")
	if name == "" {
		card := wire.ModelCard{Name: model.ID, Description: "Served by Sapwood.", ReleaseDate: time.Unix(h.created, 0).Format(time.DateOnly)}
		return x.answer(wire.Models{Object: "list", Data: []wire.Model{model}, Cards: []wire.ModelCard{card}})
	}
	if err := h.checkName(name); err != nil {
		return err
	}
	return x.answer(model)
}

func (h *handler) name() string { return cmp.Or(h.Name, "sapwood") }

func (h *handler) checkName(name string) error {
	if name == "" || h.Name == "" || name == h.Name {
		return nil
	}
	r := rejectWith(http.StatusNotFound, "model_not_found", "there is no model %.100q here; this server has %q", name, h.Name)
	r.sent.Param = new("model")
	return r
}

func (h *handler) health(x *exchange) error {
	if h.closed.Load() {
		return sapwood.ErrClosed
	}
	return x.answer(map[string]string{"status": "ok"})
}
