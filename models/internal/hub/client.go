package hub

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"net/url"
	"time"
)

const (
	maxAttempts  = 5 // in a row, with no byte gained
	maxRedirects = 10
	firstPause   = 250 * time.Millisecond // doubles with each failed attempt
	maxPause     = time.Minute
)

// ErrNotFound is for a repository, revision or file that the hub does not have.
var ErrNotFound = errors.New("not found on the hub")

// An absence is a 404, and the commit that it speaks for. The hub names one when
// only the file is missing. A proxy's 404 names none, and proves nothing.
type absence struct{ commit string }

func (absence) Error() string { return ErrNotFound.Error() }
func (absence) Unwrap() error { return ErrNotFound }

type client struct {
	endpoint  *url.URL
	token     string
	patience  time.Duration
	transport *http.Transport
}

func newClient() (*client, error) {
	address, err := endpoint()
	if err != nil {
		return nil, err
	}
	secret, err := token()
	if err != nil {
		return nil, err
	}
	return &client{address, secret, patience(), &http.Transport{Proxy: http.ProxyFromEnvironment}}, nil
}

// RoundTrip adds the token hop by hop, and for the endpoint alone. net/http
// would pass it on to subdomains, which is where the hub's CDN is.
func (c *client) RoundTrip(request *http.Request) (*http.Response, error) {
	if c.token != "" && request.URL.Scheme == c.endpoint.Scheme && request.URL.Host == c.endpoint.Host {
		request = request.Clone(request.Context())
		request.Header.Set("Authorization", "Bearer "+c.token)
	}
	return c.transport.RoundTrip(request)
}

// A call is one request. Redirects are followed unless enough accepts their headers.
type call struct {
	method, address string
	from            int64 // the first byte wanted
	enough          func(http.Header) bool
}

// send makes the call, and gives a reply that is not an error to handle. The
// reply's body fails with a transient error if it breaks off or stalls.
func (c *client) send(ctx context.Context, call call, handle func(*http.Response) error) error {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	watchdog := time.AfterFunc(c.patience, func() {
		cancel(fmt.Errorf("the server was silent for %v (HF_HUB_DOWNLOAD_TIMEOUT)", c.patience))
	})
	defer watchdog.Stop()

	request, err := http.NewRequestWithContext(ctx, call.method, call.address, nil)
	if err != nil {
		return err
	}
	request.Header.Set("User-Agent", "sapwood")
	request.Header.Set("Accept-Encoding", "identity") // sizes and ranges are of the file itself
	if call.from > 0 {
		request.Header.Set("Range", fmt.Sprintf("bytes=%d-", call.from))
	}
	follow := func(next *http.Request, via []*http.Request) error {
		if call.enough != nil && call.enough(next.Response.Header) {
			return http.ErrUseLastResponse
		}
		if len(via) >= maxRedirects {
			return errors.New("too many redirects")
		}
		return nil
	}
	response, err := (&http.Client{Transport: c, CheckRedirect: follow}).Do(request)
	if err != nil {
		return c.unreachable(err)
	}
	defer response.Body.Close()
	if response.StatusCode >= 400 && (response.StatusCode != http.StatusRequestedRangeNotSatisfiable || call.from == 0) {
		return c.refusal(response)
	}
	response.Body = watched{response.Body, watchdog, c.patience}
	return handle(response)
}

type watched struct {
	io.ReadCloser
	watchdog *time.Timer
	patience time.Duration
}

// Read times the server alone, and not the disk or the progress callback.
func (w watched) Read(p []byte) (int, error) {
	w.watchdog.Reset(w.patience)
	n, err := w.ReadCloser.Read(p)
	w.watchdog.Stop()
	if err != nil && !errors.Is(err, io.EOF) {
		err = &transient{error: fmt.Errorf("the download broke off: %w", err)}
	}
	return n, err
}

func (c *client) unreachable(err error) error {
	if wrapper, ok := errors.AsType[*url.Error](err); ok {
		err = wrapper.Err // its address may be a signed one
	}
	err = fmt.Errorf("cannot reach %s: %w; check the network and HF_ENDPOINT", c.endpoint.Host, err)
	if _, ok := errors.AsType[*tls.CertificateVerificationError](err); ok {
		return err
	}
	return &transient{error: err}
}

func (c *client) refusal(response *http.Response) error {
	code := response.StatusCode
	status := fmt.Sprintf("%d %s", code, http.StatusText(code))
	switch {
	case code == http.StatusNotFound:
		return absence{response.Header.Get("X-Repo-Commit")}
	case code == http.StatusUnauthorized, code == http.StatusForbidden:
		// The hub answers a stranger alike for a private repository and for none.
		advice := "set HF_TOKEN to a token that may read it"
		if tokenForbidden() {
			advice = "unset HF_HUB_DISABLE_IMPLICIT_TOKEN, which keeps any token from being sent"
		} else if c.token != "" {
			advice = "check that the token (HF_TOKEN, or the token file) is valid and may read it"
		}
		return fmt.Errorf("the hub answered %s: the name is wrong, or the repository is gated or private; accept any terms on its page, and %s", status, advice)
	case code == http.StatusTooManyRequests, code == http.StatusRequestTimeout, code >= 500:
		pause := askedPause(response)
		when := "later"
		if pause > 0 {
			when = "in " + pause.String()
		}
		return &transient{fmt.Errorf("the hub answered %s; try again %s", status, when), pause}
	}
	return fmt.Errorf("the hub answered %s", status)
}

// A transient error may not happen again.
type transient struct {
	error
	after time.Duration // how long the server asked to be left alone
}

func (t *transient) Unwrap() error { return t.error }

// retry repeats attempt while it fails transiently. One that gained something
// starts the count again, so that a long download survives a poor link.
func retry(ctx context.Context, attempt func() (gained bool, err error)) error {
	for failures := 1; ; failures++ {
		gained, err := attempt()
		if err != nil && ctx.Err() != nil {
			return ctx.Err()
		}
		passing, ok := errors.AsType[*transient](err)
		if !ok {
			return err
		}
		if gained {
			failures = 1
		}
		if failures == maxAttempts || passing.after > maxPause {
			return err
		}
		slog.DebugContext(ctx, "asking the hub again", "error", err)
		if err := sleep(ctx, max(firstPause<<(failures-1), passing.after)); err != nil {
			return err
		}
	}
}

func sleep(ctx context.Context, duration time.Duration) error {
	select {
	case <-ctx.Done():
		return ctx.Err()
	case <-time.After(duration):
		return nil
	}
}
