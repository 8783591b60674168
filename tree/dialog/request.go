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
	"github.com/sapwood/sapwood/tree/internal/service"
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

var (
	requestURL     = textPort("url", "A template, whose values are percent-encoded.")
	requestMethod  = textPort("method", "By default GET, or with a body, POST.").Default("")
	requestBody    = textPort("body", "A template of JSON.").Default("")
	requestHeaders = mapPort("headers", "name=template, with | between them.", strings.Clone, strings.Clone)
	requestField   = textPort("field", "The field for the response.").Default("")
	requestTimeout = tree.Constant[time.Duration]("timeout", "For the whole request.").Default("10s")
	requestBytes   = tree.Constant[int64]("max_bytes", "Of the response.").Default("1048576")
	requestClient  = service.Code[*http.Client]("Client")

	requestModel = inner.Declare(tree.ActionNode, "HTTPRequest", "Sends a request, or fails and sets context.error.", buildRequest,
		requestURL, requestMethod, requestBody, requestHeaders, requestField, requestTimeout, requestBytes)
)

// HTTPRequest returns a leaf that sends a request, and succeeds if the response has a
// status of 200 to 299, in time and within the limit. Otherwise it fails, and sets
// context.error to the reason.
//
// With any method but GET, HEAD, OPTIONS and TRACE, the request has an Idempotency-Key
// and is saved before it goes out. A resumed conversation never sends it again: the leaf
// gives the outcome that was saved, or fails because that is unknown.
func HTTPRequest(name string, r Request) tree.Node {
	return requestModel.New(name, nil, requestURL.Is(r.URL), requestMethod.Is(r.Method), requestBody.Is(r.Body), requestHeaders.Is(r.Headers),
		requestField.Is(r.Field), unlessZero(requestTimeout, r.Timeout), unlessZero(requestBytes, r.MaxBytes), requestClient.Is(r.Client))
}

func buildRequest(e *tree.Element) tree.Node {
	r := &requester{address: templateOf(e, requestURL.Value(e)), body: templateOf(e, requestBody.Value(e)), headers: map[string]template.Template{}}
	r.Request = Request{
		Method: requestMethod.Value(e), URL: requestURL.Value(e), Field: requestField.Value(e),
		Timeout: requestTimeout.Value(e), MaxBytes: requestBytes.Value(e), Client: requestClient.Value(e),
	}
	for name, source := range requestHeaders.Value(e) {
		r.headers[name] = templateOf(e, source)
	}
	if start := fixedStart.FindString(r.URL); start == "" || strings.HasSuffix(start, ":/") {
		e.Check(fmt.Errorf("the URL %.60q must start with http:// or https:// and a host, written out or from tree properties", r.URL))
	}
	if r.Field != "" {
		e.Check(checkWritable(r.Field))
	}
	if r.Timeout < 0 || r.MaxBytes < 0 {
		e.Check(errors.New("its time-out and size limit cannot be negative"))
	}
	return slow(r.begin)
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
	}
	if text == "." || text == ".." { // servers read them as steps, even when encoded
		return "", errDots
	}
	return strings.ReplaceAll(url.QueryEscape(text), "+", "%20"), nil
}

func (r *requester) begin(c *conversation, place *tree.Place) (tree.Work, error) {
	if interrupted := c.requests.interruptedAt(place); len(interrupted) > 0 {
		return func(context.Context) (tree.Finish, error) { return r.conclude(c, interrupted[0].Outcome) }, nil
	}
	request, body, err := r.build(c.scopes(place))
	switch {
	case errors.Is(err, errDots):
		return func(context.Context) (tree.Finish, error) { return failure(err), nil }, nil
	case err != nil:
		return nil, err
	case slices.Contains(safeMethods, request.Method):
		return func(ctx context.Context) (tree.Finish, error) { return r.finish(r.send(ctx, request)), nil }, nil
	}
	return r.change(c, place, request, body), nil
}

func (r *requester) finish(response any, err error) tree.Finish {
	if err != nil {
		return failure(err)
	}
	return func(place *tree.Place) (tree.Status, error) {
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
	timeout := cmp.Or(r.Timeout, 10*time.Second)
	limit := cmp.Or(r.MaxBytes, 1<<20)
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
