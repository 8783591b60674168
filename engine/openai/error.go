package openai

import (
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"
	"unicode"

	"github.com/sapwood/sapwood"
)

// An Error is a server's refusal. Where it means a [sapwood.RequestError], a
// [sapwood.ContextError] or [errors.ErrUnsupported], it wraps that.
type Error struct {
	Status     int    // of HTTP; zero if a stream failed and gave none
	Code       string // such as "insufficient_quota", if the server gave one
	Message    string
	RetryAfter time.Duration // how long the server asked to be left alone, if it did

	transient bool // whether another try may succeed
	meaning   error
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

// cannot is the error for what a server is unable to do.
func cannot(format string, args ...any) error {
	return fmt.Errorf("%w: %s", errors.ErrUnsupported, fmt.Sprintf(format, args...))
}

// invalid is the error for a request that is wrong.
func invalid(format string, args ...any) error {
	return &sapwood.RequestError{Err: fmt.Errorf(format, args...)}
}

// excerpt makes a server's words one short line, that is safe to print.
func (l *link) excerpt(text string) string {
	const most = 500
	words := strings.FieldsFunc(l.redact(text), func(r rune) bool { return r == ' ' || !unicode.IsPrint(r) })
	text = strings.Join(words, " ")
	if len(text) > most {
		text = text[:most] + "…"
	}
	return strings.ToValidUTF8(text, "")
}

// withoutKey replaces an error whose text has the key.
func (l *link) withoutKey(err error) error {
	text := l.redact(err.Error())
	if text == err.Error() {
		return err
	}
	return redactedError{text, err}
}

// A redactedError is what the hidden one is, but unwraps only to errors that cannot hold the key.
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
	if tooLong, ok := errors.AsType[*sapwood.ContextError](r.hidden); ok {
		return tooLong
	}
	if errors.As(r.hidden, new(*sapwood.RequestError)) {
		return invalid("%s", r.text)
	}
	return nil
}
