package dialog

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/sapwood/sapwood/tree"
	"github.com/sapwood/sapwood/tree/dialog/internal/template"
)

// A Request is what [HTTPRequest] sends. URL, Body and the headers' values are templates.
type Request struct {
	Method string // by default GET, or with a Body, POST
	// URL has its values percent-encoded, and none can change its host. Only a
	// property, such as {{ tree.api }}, goes in as it is, up to the query.
	URL     string
	Headers map[string]string
	// Body is JSON, and its values are written as JSON, or as part of a string:
	// {"seats": {{ context.seats }}, "note": "For {{ context.name }}"}.
	Body string
	// Field, such as "context.forecast", gets the response: its value if it is JSON,
	// or else its text.
	Field string

	Timeout  time.Duration // by default 10 s
	MaxBytes int64         // of the response: by default 1 MiB
	Client   *http.Client  // by default one that takes no header or body to another server
}

var (
	property   = regexp.MustCompile(`^tree\.\w+$`)
	fixedStart = regexp.MustCompile(`^(https?://|\{\{\s*tree\.\w+\s*\}\})([^/?{]|\{\{\s*tree\.\w+\s*\}\})*([/?]|$)`)
)

// HTTPRequest returns a leaf that sends a request, and succeeds if the response has a
// status of 200 to 299, in time and within the limit. Otherwise it fails, and sets
// context.error to the reason.
//
// With any method but GET, HEAD, OPTIONS and TRACE, the request has an Idempotency-Key
// and is saved before it goes out. A resumed conversation never sends it again: the leaf
// gives the outcome that was saved, or fails because that is unknown.
func HTTPRequest(name string, request Request) tree.Node {
	r := &requester{Request: request, headers: map[string]template.Template{}}
	mistakes := make([]error, 2)
	r.address, mistakes[0] = template.Parse(request.URL)
	r.body, mistakes[1] = template.Parse(request.Body)
	for name, source := range request.Headers {
		parsed, err := template.Parse(source)
		r.headers[name], mistakes = parsed, append(mistakes, err)
	}
	if start := fixedStart.FindString(request.URL); start == "" || strings.HasSuffix(start, ":/") {
		mistakes = append(mistakes, fmt.Errorf("the URL %.60q must start with http:// or https:// and a host, written out or from tree properties", request.URL))
	}
	if request.Field != "" {
		mistakes = append(mistakes, checkWritable(request.Field))
	}
	if request.Timeout < 0 || request.MaxBytes < 0 {
		mistakes = append(mistakes, errors.New("its time-out and size limit cannot be negative"))
	}
	node := slow("HTTPRequest", name, r.begin).With("url", request.URL)
	return marked(node.With(contentKey{}, []string{request.Method, request.Body, request.Field}), mistakes...)
}

type requester struct {
	Request
	address, body template.Template
	headers       map[string]template.Template
}

var errDots = errors.New("a value of only dots cannot go in a URL")

func inURL(before string, e *template.Expression, value any) (string, error) {
	text, err := template.Plain(before, e, value)
	if property.MatchString(e.Source) && !strings.Contains(before, "?") || err != nil {
		return text, err
	} else if text == "." || text == ".." { // servers read them as steps, even when encoded
		return "", errDots
	}
	return strings.ReplaceAll(url.QueryEscape(text), "+", "%20"), nil
}

func (r *requester) begin(c *conversation, place *tree.Place) (work, error) {
	if interrupted := c.requests.interruptedAt(place); len(interrupted) > 0 {
		return r.conclude(c, interrupted[0].Outcome), nil
	}
	request, body, err := r.build(c.scopes(place))
	if errors.Is(err, errDots) {
		return func(context.Context) (action, error) { return failure(err), nil }, nil
	} else if err != nil {
		return nil, err
	}
	if !slices.Contains(safeMethods, request.Method) {
		return r.change(c, place, request, body), nil
	}
	return func(ctx context.Context) (action, error) {
		response, err := r.send(ctx, request)
		if err != nil {
			return failure(err), nil
		}
		return r.success(response), nil
	}, nil
}

func (r *requester) success(response any) action {
	return func(_ *conversation, place *tree.Place) (tree.Status, error) {
		if err := Set(place, "context.error", nil); err != nil || r.Field == "" {
			return tree.Success, err
		}
		return tree.Success, Set(place, r.Field, response)
	}
}

func (r *requester) build(scopes template.Scopes) (_ *http.Request, body string, _ error) {
	address, err := r.address.Render(scopes, inURL)
	if err != nil {
		return nil, "", err
	}
	if body, err = r.body.Render(scopes, template.JSON); err != nil {
		return nil, "", err
	}
	method := http.MethodGet
	if body != "" {
		method = http.MethodPost
	}
	if body != "" && !json.Valid([]byte(body)) {
		return nil, "", errors.New(`the body is not JSON; write it as in {"name": {{ context.name }}}`)
	}
	request, err := http.NewRequest(cmp.Or(strings.ToUpper(r.Method), method), address, strings.NewReader(body))
	if err != nil {
		return nil, "", err
	}
	if body != "" {
		request.Header.Set("Content-Type", "application/json")
	}
	for name, header := range r.headers {
		text, err := header.Render(scopes, template.Plain)
		if err != nil {
			return nil, "", err
		}
		request.Header.Set(name, text) // the client refuses one with a line break
	}
	return request, body, nil
}

// sameServerClient follows no redirect to another server, which would be given the request's
// headers and body. It does follow one from http to https.
var sameServerClient = &http.Client{CheckRedirect: func(next *http.Request, earlier []*http.Request) error {
	const maxRedirects = 10
	first, last := earlier[0], earlier[len(earlier)-1].URL
	isSame := next.URL.Scheme == last.Scheme && next.URL.Host == last.Host
	isUpgrade := next.URL.Scheme == "https" && last.Scheme == "http" && next.URL.Hostname() == last.Hostname()
	hasNothingToLeak := len(first.Header) == 0 && first.ContentLength == 0
	switch {
	case len(earlier) >= maxRedirects:
		return fmt.Errorf("it was redirected %d times", maxRedirects)
	case hasNothingToLeak:
		next.Header.Del("Referer") // the first URL may hold a key
	case !isSame && !isUpgrade:
		return fmt.Errorf("it was redirected to another server, %s, which must not get its headers or its body; if that one is right, put it in the URL", next.URL.Host)
	}
	return nil
}}

// A statusError is a response whose status is not 2xx.
type statusError int

func (e statusError) Error() string {
	return fmt.Sprintf("the server answered %d %s", int(e), http.StatusText(int(e)))
}

// send leaves the URL out of its errors, since that may hold a key.
func (r *requester) send(ctx context.Context, request *http.Request) (any, error) {
	timeout, limit := cmp.Or(r.Timeout, 10*time.Second), cmp.Or(r.MaxBytes, 1<<20)
	ctx, cancel := context.WithTimeoutCause(ctx, timeout, fmt.Errorf("no answer within %v", timeout))
	defer cancel()
	response, err := cmp.Or(r.Client, sameServerClient).Do(request.WithContext(ctx))
	if err != nil {
		return nil, cmp.Or(context.Cause(ctx), errors.Unwrap(err), err)
	}
	defer response.Body.Close()
	if response.StatusCode/100 != 2 {
		return nil, statusError(response.StatusCode)
	}
	data, err := io.ReadAll(io.LimitReader(response.Body, limit+1))
	switch {
	case err != nil:
		return nil, cmp.Or(context.Cause(ctx), err)
	case int64(len(data)) > limit:
		return nil, fmt.Errorf("the response is larger than the limit of %d bytes", limit)
	case json.Valid(data):
		return decode(data)
	}
	return string(data), nil
}
