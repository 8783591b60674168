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
	"time"
	"unicode"

	"github.com/sapwood/sapwood"
)

// An Error is a server's refusal. Where it means a [sapwood.ContextError] or
// [errors.ErrUnsupported], it wraps that.
type Error struct {
	Status     int    // of HTTP; zero if a stream failed and gave none
	Code       string // such as "insufficient_quota", if the server gave one
	Message    string
	RetryAfter time.Duration // how long the server asked to be left alone, if it did

	passing bool
	meaning error
}

func (e *Error) Error() string {
	text := "the server failed"
	if e.Status != 0 {
		text = strings.TrimSpace(fmt.Sprint(e.Status, " ", http.StatusText(e.Status)))
	}
	if e.Message != "" {
		text += ": " + e.Message
	}
	if e.Status == http.StatusUnauthorized {
		text += "; check the API key"
	} else if e.RetryAfter > 0 {
		text += fmt.Sprint("; try again in ", e.RetryAfter.Round(time.Millisecond))
	}
	return text
}

// Unwrap returns what the refusal means to a caller of any model, or nil.
func (e *Error) Unwrap() error { return e.meaning }

func hasStatus(err error, statuses ...int) bool {
	refusal, ok := errors.AsType[*Error](err)
	return ok && slices.Contains(statuses, refusal.Status)
}

// A lapse is a failure of the connection.
type lapse struct{ error }

func (l lapse) Unwrap() error { return l.error }

// A lastingError is not retried, whatever it wraps.
type lastingError struct{ error }

func (l lastingError) Unwrap() error { return l.error }

// mayPass says whether another try may succeed, and how long the server wants before it.
func mayPass(err error) (passing bool, asked time.Duration) {
	if _, lasting := errors.AsType[lastingError](err); lasting {
		return false, 0
	} else if refusal, ok := errors.AsType[*Error](err); ok {
		return refusal.passing, refusal.RetryAfter
	}
	_, passing = errors.AsType[lapse](err)
	return passing, 0
}

// A redactedError stands for one whose text has the key. It is what that is, but
// unwraps only to a refusal, which has been redacted already.
type redactedError struct {
	text   string
	hidden error
}

func (r redactedError) Error() string        { return r.text }
func (r redactedError) GoString() string     { return r.text }
func (r redactedError) Is(target error) bool { return errors.Is(r.hidden, target) }

func (r redactedError) Unwrap() error {
	if refusal, ok := errors.AsType[*Error](r.hidden); ok {
		return refusal
	}
	return nil
}

func cannot(format string, args ...any) error {
	return fmt.Errorf("%w: %s", errors.ErrUnsupported, fmt.Sprintf(format, args...))
}

// excerpt makes a server's words one short line, that is safe to print.
func (l *link) excerpt(text string) string {
	const most = 500
	words := strings.FieldsFunc(l.redact(text), func(r rune) bool { return r == ' ' || !unicode.IsPrint(r) })
	if text = strings.Join(words, " "); len(text) > most {
		text = text[:most] + "…"
	}
	return strings.ToValidUTF8(text, "")
}

// errorFields are those of every server's errors. Some stand at the top of the
// body, and some under "error", which may also be a string.
type errorFields struct {
	wireError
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
func (l *link) parseError(status int, data []byte) *Error {
	var body errorBody
	_ = json.Unmarshal(data, &body)
	var f errorFields
	_ = json.Unmarshal(data, &f)
	_ = json.Unmarshal(body.Error, &f)
	_ = json.Unmarshal(body.Error, &f.Message)
	if isError([]byte(f.Message)) { // Ollama quotes llama.cpp's whole answer
		return l.parseError(status, []byte(f.Message))
	}

	code := string(f.Code)
	if number, err := strconv.Atoi(code); err == nil {
		code, f.Status = "", number
	}
	code = cmp.Or(code, f.Type, f.ErrorType)
	if status == 0 && f.Status >= 400 && f.Status < 600 {
		status = f.Status
	}
	e := &Error{
		Status: status, Code: l.excerpt(code), Message: l.excerpt(cmp.Or(f.Message, string(data))),
		RetryAfter: secondsOf(f.EstimatedTime), meaning: f.meaning(),
	}
	switch kind := code + " " + f.Type; {
	case e.meaning != nil, outOfMoney.MatchString(kind), isUnreadable(e):
	case status == 0:
		e.passing = passingKind.MatchString(kind)
	default:
		e.passing = status >= 500 && status != http.StatusNotImplemented || slices.Contains([]int{408, 409, 429}, status)
	}
	return e
}

// isUnreadable is whether llama.cpp could not read what its model wrote, as when that
// starts inside a character. It answers 500, and would again.
func isUnreadable(err error) bool {
	refusal, ok := errors.AsType[*Error](err)
	return ok && strings.HasPrefix(refusal.Message, "Failed to parse input")
}

var (
	outOfMoney  = regexp.MustCompile(`insufficient_quota|credit_balance|billing|spend_limit|usage_limit`)
	passingKind = regexp.MustCompile(`server_error|overloaded|rate_limit|unavailable`)

	// OpenAI, vLLM, SGLang and Hugging Face's TGI give the numbers only in words.
	tooLongWords = regexp.MustCompile("(?i)maximum context length|model's context length|maximum model length|(exceeds|longer than) the (available )?context|`inputs` (tokens \\+|must have less)")
	limitWords   = regexp.MustCompile(`(?:length(?: is| of)?|limit of|must be <=|less than) \(?(\d+)`)
	neededWords  = regexp.MustCompile(`(?:total of|resulted in|you requested|contains|request has|input \(|prompt \(length|Given:) ?(?:at least )?(\d+)(?: tokens| input tokens|\)|$)`)
)

func (f *errorFields) meaning() error {
	if f.Code == wireUnsupported {
		return errors.ErrUnsupported
	} else if f.Code != wireContextExceeded && f.Type != "exceed_context_size_error" && !tooLongWords.MatchString(f.Message) {
		return nil
	}
	find := func(pattern *regexp.Regexp) (most int) {
		for _, match := range pattern.FindAllStringSubmatch(f.Message, -1) {
			number, _ := strconv.Atoi(match[1])
			most = max(most, number)
		}
		return most
	}
	return &sapwood.ContextError{Tokens: cmp.Or(f.Tokens, f.PromptTokens, find(neededWords)), Limit: cmp.Or(f.Limit, f.Context, find(limitWords))}
}

// refusal reads an answer whose status is not 200.
func (l *link) refusal(response *http.Response, data []byte) *Error {
	e := l.parseError(response.StatusCode, data)
	if to, err := response.Location(); err == nil && e.Status/100 == 3 {
		e.Message = l.excerpt(fmt.Sprintf("redirects are not followed; if you trust %s://%s%s, open the model there", to.Scheme, to.Host, to.Path))
	}
	if should := response.Header.Get("X-Should-Retry"); should != "" {
		e.passing = should == "true"
	}
	e.RetryAfter = cmp.Or(askedWait(response), e.RetryAfter)
	return e
}

// hubWindow matches the RateLimit header of Hugging Face, with nothing remaining.
var hubWindow = regexp.MustCompile(`;\s*r=0;\s*t=(\d+)`)

// askedWait is zero unless the headers say how long to wait.
func askedWait(response *http.Response) (wait time.Duration) {
	header := response.Header
	if milliseconds, err := strconv.ParseFloat(header.Get("Retry-After-Ms"), 64); err == nil {
		return secondsOf(milliseconds / 1000)
	} else if seconds, err := strconv.ParseFloat(header.Get("Retry-After"), 64); err == nil {
		return secondsOf(seconds)
	} else if until, err := http.ParseTime(header.Get("Retry-After")); err == nil {
		now, err := http.ParseTime(header.Get("Date")) // a robot's own clock may be far off
		if err != nil {
			now = time.Now()
		}
		return secondsOf(until.Sub(now).Seconds())
	} else if response.StatusCode != http.StatusTooManyRequests {
		return 0
	} else if match := hubWindow.FindStringSubmatch(header.Get("RateLimit")); match != nil {
		seconds, _ := strconv.ParseFloat(match[1], 64)
		return secondsOf(seconds)
	}
	for _, limit := range []string{"Requests", "Tokens"} { // OpenAI's
		if reset, err := time.ParseDuration(header.Get("X-Ratelimit-Reset-" + limit)); err == nil && header.Get("X-Ratelimit-Remaining-"+limit) == "0" {
			wait = max(wait, secondsOf(reset.Seconds()))
		}
	}
	return wait
}

func secondsOf(seconds float64) time.Duration {
	const year = 365 * 24 * 3600
	if !(seconds > 0) {
		return 0
	}
	return time.Duration(min(seconds, year) * float64(time.Second))
}
