// Package server serves a model in the shape of OpenAI's API.
//
// A request is admitted, takes a place in its route's queue, and goes to the route's function.
// That decodes the body, calls the model, and answers:
//
//	var scoreRoute = route{http.MethodPost, "/v1/score", "score", (*handler).score}
//
//	func (h *handler) score(x *exchange) error {
//		var asked wire.ScoreRequest
//		if err := x.decode(&asked); err != nil {
//			return err
//		}
//		...
//		return x.answer(response)
//	}
//
// An error that it returns becomes a status in [rejectionOf], and the metrics count it. To add
// a route, write such a file and name the route in [routes].
package server

import (
	"cmp"
	"context"
	"crypto/sha256"
	"crypto/subtle"
	"errors"
	"io"
	"net"
	"net/http"
	"strings"
	"sync/atomic"
	"time"

	"github.com/sapwood/sapwood"
	"github.com/sapwood/sapwood/internal/decide"
	"github.com/sapwood/sapwood/internal/site"
)

// A Model is what every server needs. A route that needs more asks for it by a type assertion.
type Model interface {
	sapwood.Scorer
	sapwood.Chooser
	sapwood.Generator
}

// Options are those of openai.HandlerOptions.
type Options struct {
	Name, EncoderName, APIKey string
	MaxBodyBytes              int64
	MaxQueue                  int
	Transcribe                func(ctx context.Context, file io.Reader, language, hint string) (sapwood.Transcript, error)
	Synthesize                func(ctx context.Context, text string, deliver func(sapwood.Audio) error) error
}

type route struct {
	method, path string
	queue        string // routes that name the same one share it; empty for none
	serve        func(*handler, *exchange) error
}

var routes = []route{
	modelsRoute, decisionsRoute, systemOneRoute, embeddingsRoute, chatRoute, completionsRoute, scoreRoute,
	transcriptionsRoute, speechRoute, healthRoute, metricsRoute,
}

// A queue only counts requests. The model puts its work in order, so that decisions overtake.
type queue chan struct{}

type handler struct {
	Options
	model   Model
	decider sapwood.Decider
	created int64
	queues  map[string]queue
	metrics *metrics
	closed  atomic.Bool // whether the model has said that it is
}

// defaultMaxBody holds the largest image, whose 20 MiB are 27 in base64.
const defaultMaxBody = 32 << 20

// New returns a handler for all the routes.
func New(model Model, options Options) http.Handler {
	options.MaxBodyBytes = cmp.Or(max(options.MaxBodyBytes, 0), defaultMaxBody)
	options.MaxQueue = cmp.Or(max(options.MaxQueue, 0), 64)
	h := &handler{
		Options: options, model: model, decider: decide.With(model),
		created: time.Now().Unix(), queues: map[string]queue{}, metrics: newMetrics(),
	}
	for _, route := range routes {
		if route.queue != "" {
			h.queues[route.queue] = make(queue, options.MaxQueue)
		}
	}
	return h
}

func (h *handler) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	w.Header().Set("X-Content-Type-Options", "nosniff")
	w.Header().Set("Cache-Control", "no-store")
	x := &exchange{writer: w, request: r, route: routeOf(r.URL.Path), maxBodyBytes: h.MaxBodyBytes, began: time.Now()}
	x.allowReading()
	if err := h.serve(x); err != nil {
		if errors.Is(err, sapwood.ErrClosed) {
			h.closed.Store(true)
		}
		x.fail(err)
	}
	h.metrics.count(x)
	if x.broken {
		panic(http.ErrAbortHandler) // which is how net/http is told to drop the connection
	}
}

// routeOf gives an unknown path a route that serves nothing.
func routeOf(path string) route {
	if strings.HasPrefix(path, modelsRoute.path+"/") {
		return modelsRoute
	}
	for _, route := range routes {
		if route.path == path {
			return route
		}
	}
	return route{path: "other"}
}

func (h *handler) serve(x *exchange) error {
	if err := h.admit(x); err != nil {
		return err
	}
	if x.route.serve == nil {
		var paths []string
		for _, route := range routes {
			paths = append(paths, route.path)
		}
		return rejectWith(http.StatusNotFound, "unknown_url", "there is nothing at %.100q; the API has %s", x.request.URL.Path, strings.Join(paths, ", "))
	}
	headOfGet := x.request.Method == http.MethodHead && x.route.method == http.MethodGet
	if x.request.Method != x.route.method && !headOfGet {
		x.writer.Header().Set("Allow", x.route.method)
		return rejectWith(http.StatusMethodNotAllowed, "", "%s takes only %s", x.route.path, x.route.method)
	}
	if queue := h.queues[x.route.queue]; queue != nil {
		select {
		case queue <- struct{}{}:
			defer func() { <-queue }()
		default:
			x.writer.Header().Set("Retry-After", "1")
			return rejectWith(http.StatusTooManyRequests, "rate_limit_exceeded", "the queue is full, at its limit of %d requests; try again shortly", h.MaxQueue)
		}
	}
	return x.route.serve(h, x)
}

// admit keeps out other machines without the key, and a browser's pages, any of which
// can send to a loopback port and can point a name of its own at one.
func (h *handler) admit(x *exchange) error {
	switch {
	case !site.OwnOrigin(x.request):
		return rejectWith(http.StatusForbidden, "", "this server takes no requests from other sites' pages")
	case h.APIKey == "" && !cameByLoopback(x.request):
		return rejectWith(http.StatusForbidden, "", "without an API key, this server answers only at localhost or a loopback address")
	case h.APIKey == "" || x.route.path == healthRoute.path:
		return nil
	case !hasKey(x.request, h.APIKey):
		x.writer.Header().Set("WWW-Authenticate", "Bearer")
		return rejectWith(http.StatusUnauthorized, "invalid_api_key", `the API key is missing or wrong; send it as "Authorization: Bearer KEY"`)
	}
	return nil
}

func cameByLoopback(r *http.Request) bool {
	local, overTCP := r.Context().Value(http.LocalAddrContextKey).(*net.TCPAddr)
	return site.LoopbackHost(r) && (!overTCP || local.IP.IsLoopback())
}

// hasKey compares hashes, so that its time does not tell the key's length.
func hasKey(r *http.Request, key string) bool {
	scheme, token, _ := strings.Cut(r.Header.Get("Authorization"), " ")
	given := sha256.Sum256([]byte(strings.TrimSpace(token)))
	wanted := sha256.Sum256([]byte(key))
	return strings.EqualFold(scheme, "Bearer") && subtle.ConstantTimeCompare(given[:], wanted[:]) == 1
}
