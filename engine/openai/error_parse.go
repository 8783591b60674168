package openai

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/sapwood/sapwood"
	"github.com/sapwood/sapwood/engine/openai/internal/wire"
)

// errorFields are those of every server's errors, which can come before its dialect is known.
// Some stand at the top of the body, and some under "error", which may also be a string.
type errorFields struct {
	wire.Error
	ErrorType     string  `json:"error_type"`       // Hugging Face's
	Status        int     `json:"http_status_code"` // likewise
	EstimatedTime float64 `json:"estimated_time"`   // likewise: seconds until a model has loaded
	PromptTokens  int     `json:"n_prompt_tokens"`  // llama.cpp's
	Context       int     `json:"n_ctx"`            // likewise
}

type errorBody struct {
	Error  json.RawMessage
	Object string
}

// isError is whether a body calls itself an error.
func isError(data []byte) bool {
	var body errorBody
	_ = json.Unmarshal(data, &body) // then it does not
	return body.Object == "error" || body.Error != nil && string(body.Error) != "null"
}

// parseError takes what it can from a body, so it passes over errors in decoding.
// The status is zero for an error that came in a stream, or with the status 200.
func (l *link) parseError(status int, data []byte) *Error {
	var body errorBody
	var f errorFields
	_ = json.Unmarshal(data, &body)
	_ = json.Unmarshal(data, &f)
	_ = json.Unmarshal(body.Error, &f)
	_ = json.Unmarshal(body.Error, &f.Message)
	if isError([]byte(f.Message)) { // Ollama quotes llama.cpp's whole answer
		return l.parseError(status, []byte(f.Message))
	}
	if number, err := strconv.Atoi(string(f.Code)); err == nil {
		f.Status = number
		f.Code = ""
	}
	if status == 0 && f.Status >= 400 && f.Status < 600 {
		status = f.Status
	}
	e := &Error{
		Status:     status,
		Code:       l.excerpt(cmp.Or(string(f.Code), f.Type, f.ErrorType)),
		Message:    l.excerpt(cmp.Or(f.Message, string(data))),
		RetryAfter: secondsOf(f.EstimatedTime),
	}

	kind := e.Code + " " + f.Type
	switch {
	case f.Code == wire.CodeUnsupported:
		e.meaning = &sapwood.RequestError{Err: fmt.Errorf("%w: %s", errors.ErrUnsupported, e.Message)}
	case f.Code == wire.CodeContextExceeded, f.Type == "exceed_context_size_error", tooLongWords.MatchString(f.Message):
		e.meaning = &sapwood.ContextError{
			Tokens: cmp.Or(f.Tokens, f.PromptTokens, largestNumber(neededWords, f.Message)),
			Limit:  cmp.Or(f.Limit, f.Context, largestNumber(limitWords, f.Message)),
		}
	case strings.HasPrefix(e.Message, "Failed to parse input"):
		e.meaning = errUnreadable
	case outOfMoney.MatchString(kind):
	case slices.Contains(invalidStatuses, status), status == 0 && invalidKind.MatchString(kind):
		e.meaning = invalid("%s", e.Message)
	case status == 0:
		e.transient = transientKind.MatchString(kind)
	default:
		e.transient = slices.Contains(transientStatuses, status) || status >= 500 && status != http.StatusNotImplemented
	}
	return e
}

// errUnreadable is llama.cpp failing to read what its model wrote, as when that starts inside
// a character. It answers 500, and would again.
var errUnreadable = errors.New("the server could not read its model's reply")

var (
	// A wrong key, address or model's name is no fault of the request.
	invalidStatuses   = []int{http.StatusBadRequest, http.StatusRequestEntityTooLarge, http.StatusUnprocessableEntity}
	transientStatuses = []int{http.StatusRequestTimeout, http.StatusConflict, http.StatusTooManyRequests}

	invalidKind   = regexp.MustCompile(`invalid_request|validation`)
	transientKind = regexp.MustCompile(`server_error|overloaded|rate_limit|unavailable`)
	outOfMoney    = regexp.MustCompile(`insufficient_quota|credit_balance|billing|spend_limit|usage_limit`)

	// OpenAI, vLLM, SGLang and Hugging Face's TGI give the numbers only in words.
	tooLongWords = regexp.MustCompile("(?i)maximum context length|model's context length|maximum model length|(exceeds|longer than) the (available )?context|`inputs` (tokens \\+|must have less)")
	limitWords   = regexp.MustCompile(`(?:length(?: is| of)?|limit of|must be <=|less than) \(?(\d+)`)
	neededWords  = regexp.MustCompile(`(?:total of|resulted in|you requested|contains|request has|input \(|prompt \(length|Given:) ?(?:at least )?(\d+)(?: tokens| input tokens|\)|$)`)
)

func largestNumber(pattern *regexp.Regexp, text string) (largest int) {
	for _, match := range pattern.FindAllStringSubmatch(text, -1) {
		number, _ := strconv.Atoi(match[1])
		largest = max(largest, number)
	}
	return largest
}

// refusal reads an answer whose status is not 200.
func (l *link) refusal(response *http.Response, data []byte) *Error {
	e := l.parseError(response.StatusCode, data)
	if to, err := response.Location(); err == nil && e.Status/100 == 3 {
		e.Message = l.excerpt(fmt.Sprintf("redirects are not followed; if you trust %s://%s%s, open the model there", to.Scheme, to.Host, to.Path))
	}
	if should := response.Header.Get("X-Should-Retry"); should != "" {
		e.transient = should == "true"
	}
	e.RetryAfter = cmp.Or(askedWait(response), e.RetryAfter)
	return e
}
