package openai

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"sync"
	"time"

	"github.com/sapwood/sapwood/engine/openai/internal/wire"
)

// The limits on what a server sends, in bytes.
const (
	maxAnswerBytes = 32 << 20
	maxStreamBytes = 64 << 20
	maxEventBytes  = 1 << 20
	maxErrorBytes  = 64 << 10
)

// A link sends requests to one server, and sends them again.
type link struct {
	base    string // such as http://localhost:8080/v1
	root    string // without /v1, for the routes that are beside it
	retries int
	timeout time.Duration
	client  *http.Client
	hangUp  func()

	// The key is only in these, where printing cannot find it.
	authorize func(http.Header)
	redact    func(string) string

	mutex sync.Mutex
	quiet time.Time // until when the server asked for no requests
}

func newLink(base string, o *Options) (*link, error) {
	key := strings.TrimSpace(o.APIKey)
	if strings.ContainsFunc(key, func(r rune) bool { return r <= ' ' || r > '~' }) {
		return nil, errors.New("the API key has a space or a character that no key has; check how it was copied")
	}
	if o.Timeout < 0 {
		return nil, fmt.Errorf("the Timeout is %v, and must be zero or more", o.Timeout)
	}
	noRedirects := func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	l := &link{
		base:      base,
		root:      strings.TrimSuffix(base, "/v1"),
		retries:   cmp.Or(o.Retries, 2),
		timeout:   cmp.Or(o.Timeout, 2*time.Minute),
		client:    &http.Client{Transport: o.Transport, CheckRedirect: noRedirects},
		hangUp:    func() {},
		authorize: func(http.Header) {},
		redact:    func(text string) string { return text },
	}
	if shared, ok := http.DefaultTransport.(*http.Transport); ok && o.Transport == nil {
		own := shared.Clone()
		own.MaxIdleConnsPerHost = 16
		l.client.Transport = own
		l.hangUp = own.CloseIdleConnections
	}
	if key != "" {
		l.authorize = func(header http.Header) { header.Set("Authorization", "Bearer "+key) }
		inJSON := strings.ReplaceAll(key, "/", `\/`)
		l.redact = strings.NewReplacer(key, "[key]", url.QueryEscape(key), "[key]", inJSON, "[key]").Replace
	}
	return l, nil
}

// ask exchanges JSON. With no request, it is a GET.
func (l *link) ask(ctx context.Context, address string, request, answer any) error {
	return l.exchange(ctx, address, request, func(body io.Reader, _ bool) error {
		data, err := io.ReadAll(body)
		if err != nil {
			return err
		}
		return l.decode(data, answer)
	})
}

// decode reads an answer or an event, either of which may be an error in disguise.
func (l *link) decode(data []byte, into any) error {
	if isError(data) {
		return l.parseError(0, data)
	}
	if err := json.Unmarshal(data, into); err != nil {
		return fmt.Errorf("the answer is not the JSON of OpenAI's API (%w): %s", err, l.excerpt(string(data)))
	}
	return nil
}

// exchange sends a request until read takes its answer, or the failure is one that stays.
func (l *link) exchange(ctx context.Context, address string, request any, read func(body io.Reader, stream bool) error) (err error) {
	method := http.MethodGet
	var body []byte
	if request != nil {
		method = http.MethodPost
		if body, err = wire.Marshal(request); err != nil {
			return invalid("%w", err)
		}
	}
	if err := l.retry(ctx, func() error { return l.send(ctx, method, address, body, read) }); err != nil {
		return fmt.Errorf("%s: %w", address, err)
	}
	return nil
}

func (l *link) send(ctx context.Context, method, address string, body []byte, read func(io.Reader, bool) error) error {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	request, err := http.NewRequestWithContext(ctx, method, address, bytes.NewReader(body))
	if err != nil {
		return err
	}
	request.Header.Set("Content-Type", "application/json")
	request.Header.Set("User-Agent", "sapwood")
	l.authorize(request.Header)

	silence := time.AfterFunc(l.timeout, func() { cancel(fmt.Errorf("the server was silent for %v", l.timeout)) })
	defer silence.Stop()
	response, err := l.client.Do(request)
	if err != nil {
		return lapse{cmp.Or(context.Cause(ctx), errors.Unwrap(err))}
	}
	defer response.Body.Close()
	answer := &meteredBody{ctx: ctx, from: response.Body, silence: silence, timeout: l.timeout, limit: maxAnswerBytes}
	if response.StatusCode != http.StatusOK {
		data, _ := io.ReadAll(io.LimitReader(answer, maxErrorBytes)) // the status says enough
		return l.refusal(response, data)
	}
	stream := strings.HasPrefix(response.Header.Get("Content-Type"), "text/event-stream")
	if stream {
		answer.limit = maxStreamBytes
	}
	return read(answer, stream)
}

// A meteredBody bounds an answer's size, and the wait for each part of it. The time
// that its reader takes does not count.
type meteredBody struct {
	ctx         context.Context
	from        io.Reader
	silence     *time.Timer
	timeout     time.Duration
	read, limit int
}

func (b *meteredBody) Read(into []byte) (int, error) {
	b.silence.Reset(b.timeout)
	n, err := b.from.Read(into)
	b.silence.Stop()
	b.read += n
	if b.read > b.limit {
		return 0, fmt.Errorf("the answer is longer than the limit of %d MiB", b.limit>>20)
	}
	if err != nil && !errors.Is(err, io.EOF) {
		err = lapse{fmt.Errorf("the answer broke off: %w", cmp.Or(context.Cause(b.ctx), err))}
	}
	return n, err
}
