package openai

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/sapwood/sapwood"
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
	link    *link
	name    string
	dialect dialect
	context int // tokens, or zero if the server does not say

	approximate bool

	// These are learned as the model is used.
	endOfTurn     atomic.Pointer[int]
	templateTail  atomic.Pointer[templateTail]
	markers       markers
	beginsInBlock atomic.Bool // whether an unknown template seems to open a block of reasoning

	open  context.Context // until Close
	close func()
}

var (
	_ sapwood.Scorer     = (*Model)(nil)
	_ sapwood.Chooser    = (*Model)(nil)
	_ sapwood.Generator  = (*Model)(nil)
	_ sapwood.TextScorer = (*Model)(nil)
)

// A dialect is a kind of server. All but the last two name themselves as a model's owner.
type dialect string

const (
	sapwoodDialect dialect = wireOwner
	vllmDialect    dialect = "vllm"
	sglangDialect  dialect = "sglang"
	llamaDialect   dialect = "llamacpp"
	openAIDialect  dialect = "openai"
	ollamaDialect  dialect = "ollama"
	plainDialect   dialect = "" // only what all servers have in common
)

// tokenizes is whether the server gives and takes token ids.
func (d dialect) tokenizes() bool { return d == vllmDialect || d == sglangDialect || d == llamaDialect }

// hosted is whether the server shows only its own replies, and scores nothing.
func (d dialect) hosted() bool { return d == openAIDialect || d == ollamaDialect || d == plainDialect }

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
	base, name, err := parseModelAddress(address)
	if err != nil {
		return nil, fmt.Errorf("open a remote model: %w", err)
	}
	m := &Model{name: name, approximate: options.Approximate}
	if m.link, err = newLink(base, options); err != nil {
		return nil, fmt.Errorf("open %s: %w", base, err)
	}
	var cancel context.CancelFunc
	m.open, cancel = context.WithCancel(context.Background())
	m.close = func() { cancel(); m.link.hangUp() }
	if err := m.call(ctx, "open "+base, m.identify); err != nil {
		m.close()
		return nil, err
	}
	return m, nil
}

// parseModelAddress quotes nothing of an address that it refuses, which may hold a key.
func parseModelAddress(address string) (base, name string, _ error) {
	address, name, _ = strings.Cut(strings.TrimSpace(address), "#")
	u, err := url.Parse(address)
	if err != nil || u.Scheme != "http" && u.Scheme != "https" || u.Host == "" {
		return "", "", errors.New("the address should look like http://localhost:8080 or https://example.com/v1#MODEL")
	} else if u.User != nil || u.RawQuery != "" {
		return "", "", errors.New("the address may have no user, password or query; give an API key apart from it")
	}
	path := strings.TrimSuffix(strings.TrimRight(u.EscapedPath(), "/"), "/chat/completions")
	return u.Scheme + "://" + u.Host + cmp.Or(path, "/v1"), name, nil
}

type listedModel struct {
	ID      string `json:"id"`
	OwnedBy string `json:"owned_by"`
	Context int    `json:"max_model_len"`
	Meta    struct {
		Context int `json:"n_ctx"`
	} `json:"meta"` // llama.cpp's
}

func (m *Model) identify(ctx context.Context) error {
	var list struct{ Data []listedModel }
	err := m.link.ask(ctx, m.link.base+"/models", nil, &list)
	// A key may have no right to the list, and a gateway may have no list.
	if err != nil && (m.name == "" || !hasStatus(err, http.StatusForbidden, http.StatusNotFound, http.StatusMethodNotAllowed)) {
		return err
	}
	var names []string
	for _, listed := range list.Data {
		names = append(names, listed.ID)
		if owner := dialect(listed.OwnedBy); owner == sapwoodDialect || owner.tokenizes() {
			m.dialect = owner
		} else if (owner == openAIDialect || owner == "system") && !strings.Contains(listed.ID, "/") { // Hugging Face has openai/gpt-oss-20b
			m.dialect = openAIDialect
		}
	}
	if m.dialect == plainDialect {
		ollama, err := m.isOllama(ctx, list.Data)
		if err != nil {
			return err
		}
		if ollama {
			m.dialect = ollamaDialect
		}
	}
	if m.name == "" && len(names) == 1 {
		m.name = names[0]
	}
	m.beginsInBlock.Store(m.dialect != ollamaDialect && reasonerName.MatchString(m.name))
	if i := slices.Index(names, m.name); i >= 0 {
		m.context = cmp.Or(list.Data[i].Context, list.Data[i].Meta.Context)
	} else if len(names) == 1 && !m.dialect.hosted() {
		return fmt.Errorf("the server's model is %.200q; leave out the # and the name after it", names[0])
	} else if m.name == "" || !m.dialect.hosted() { // some would answer with another model
		return fmt.Errorf("the server has %d models, such as %.200q; name one of them after a #", len(names), names[:min(len(names), 5)])
	}
	return nil
}

// Close ends the calls in progress. They, and later ones, fail with
// [sapwood.ErrClosed]. Closing it again does nothing.
func (m *Model) Close() error {
	m.close()
	return nil
}

// call does the work of an exported method. Every error leaves through it.
func (m *Model) call(ctx context.Context, verb string, work func(context.Context) error) error {
	err := sapwood.ErrClosed
	if m.open.Err() == nil {
		working, cancel := context.WithCancel(ctx)
		defer cancel()
		defer context.AfterFunc(m.open, cancel)()
		if err = work(working); err == nil {
			return nil
		} else if working.Err() != nil {
			err = cmp.Or(ctx.Err(), sapwood.ErrClosed)
		}
	}
	if text := m.link.redact(err.Error()); text != err.Error() {
		err = redactedError{text, err}
	}
	return fmt.Errorf("%s: %w", verb, err)
}
