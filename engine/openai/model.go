package openai

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"sync/atomic"
	"time"

	"github.com/sapwood/sapwood"
	"github.com/sapwood/sapwood/internal/decide"
)

// Options say how to reach a remote model. The zero value suits a server with no key.
type Options struct {
	_ [0]func() // leaves room for fields that == cannot compare

	// APIKey is sent as a bearer token, to the model's address alone. No error holds it.
	APIKey string
	// Approximate lets a server do its nearest thing where it cannot do what a request
	// means, which is otherwise an error. Choose then compares completions only as far
	// as they must go to differ, and a ReplyStart becomes an instruction to go on from it.
	Approximate bool
	// Retries is how often a request is sent again after a failure that may pass.
	// The default is 2, and less than zero is never.
	Retries int
	// Timeout is how long the server may stay silent. The default is 2 minutes.
	Timeout time.Duration
	// Transport, if not nil, replaces [http.DefaultTransport], as for your own certificates.
	Transport http.RoundTripper
}

// A Model is a language model on a server. It is safe for concurrent use. What the
// server cannot do is an error that is [errors.ErrUnsupported].
type Model struct {
	remote  *remote
	dialect dialect

	// Whether the server has a route for decisions is learned when that first refuses one.
	hasRoute, lacksRoute atomic.Bool
	byChoosing           sapwood.Decider

	lifetime context.Context // until Close
	cancel   context.CancelFunc
}

var (
	_ sapwood.Decider    = (*Model)(nil)
	_ sapwood.Embedder   = (*Model)(nil)
	_ sapwood.Scorer     = (*Model)(nil)
	_ sapwood.Chooser    = (*Model)(nil)
	_ sapwood.Generator  = (*Model)(nil)
	_ sapwood.TextScorer = (*Model)(nil)
)

// Open opens a model by its server's address and, after a #, its name there:
//
//	http://localhost:8080
//	https://api.openai.com/v1#gpt-4o-mini
//
// The name may be left out if the server has only one model. An address with no path
// gets /v1. Open asks the server for its models, and so learns what it can do.
// Options may be nil.
func Open(ctx context.Context, address string, options *Options) (*Model, error) {
	options = cmp.Or(options, &Options{})
	base, name, err := parseAddress(address)
	if err != nil {
		return nil, fmt.Errorf("open a remote model: %w", err)
	}
	link, err := newLink(base, options)
	if err != nil {
		return nil, fmt.Errorf("open %s: %w", base, err)
	}
	m := &Model{remote: &remote{link: link, name: name, approximate: options.Approximate}}
	m.byChoosing = decide.New(m, decide.Options{})
	m.lifetime, m.cancel = context.WithCancel(context.Background())
	m.dialect, err = call(ctx, m, "open "+base, m.remote.identify)
	if err != nil {
		m.Close()
		return nil, err
	}
	return m, nil
}

// parseAddress quotes nothing of an address that it refuses, which may hold a key.
func parseAddress(address string) (base, name string, _ error) {
	address, name, _ = strings.Cut(strings.TrimSpace(address), "#")
	u, err := url.Parse(address)
	if err != nil || u.Scheme != "http" && u.Scheme != "https" || u.Host == "" {
		return "", "", errors.New("the address should look like http://localhost:8080 or https://example.com/v1#MODEL")
	}
	if u.User != nil || u.RawQuery != "" {
		return "", "", errors.New("the address may have no user, password or query; give an API key apart from it")
	}
	path := strings.TrimSuffix(strings.TrimRight(u.EscapedPath(), "/"), "/chat/completions")
	return u.Scheme + "://" + u.Host + cmp.Or(path, "/v1"), name, nil
}

// Close ends the calls in progress. They, and later ones, fail with
// [sapwood.ErrClosed]. Closing it again does nothing.
func (m *Model) Close() error {
	m.cancel()
	m.remote.hangUp()
	return nil
}

// call does the work of an exported method. It ends the work at Close, and keeps the key out of its error.
func call[T any](ctx context.Context, m *Model, verb string, work func(context.Context) (T, error)) (result T, err error) {
	if m.lifetime.Err() != nil {
		return result, fmt.Errorf("%s: %w", verb, sapwood.ErrClosed)
	}
	working, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(m.lifetime, cancel)()
	result, err = work(working)
	if err == nil {
		return result, nil
	}
	if working.Err() != nil {
		err = cmp.Or(ctx.Err(), sapwood.ErrClosed)
	}
	return result, fmt.Errorf("%s: %w", verb, m.remote.withoutKey(err))
}
