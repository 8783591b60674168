package server

import (
	"context"
	"errors"
	"fmt"
	"net/http"

	"github.com/sapwood/sapwood"
	"github.com/sapwood/sapwood/engine/openai/internal/wire"
)

// A rejection is an error as a client is to see it.
type rejection struct {
	status int
	sent   wire.Error
}

func (r *rejection) Error() string { return r.sent.Message }

func rejectWith(status int, code wire.Code, format string, args ...any) *rejection {
	r := &rejection{status, wire.Error{Message: fmt.Sprintf(format, args...), Type: "invalid_request_error", Code: code}}
	if status == http.StatusTooManyRequests {
		r.sent.Type = "rate_limit_error"
	}
	if status >= http.StatusInternalServerError {
		r.sent.Type = "server_error"
	}
	return r
}

// rejectParam refuses a request for one of its parameters. The message goes on from the name.
func rejectParam(name, format string, args ...any) *rejection {
	r := rejectWith(http.StatusBadRequest, "", "%s %s", name, fmt.Sprintf(format, args...))
	r.sent.Param = &name
	return r
}

// rejectionOf gives any error its status.
func rejectionOf(err error) *rejection {
	if r, ok := errors.AsType[*rejection](err); ok {
		return r
	}
	if long, ok := errors.AsType[*sapwood.ContextError](err); ok {
		r := rejectWith(http.StatusBadRequest, wire.CodeContextExceeded, "%v", long)
		r.sent.Tokens = long.Tokens
		r.sent.Limit = long.Limit
		return r
	}
	switch {
	case errors.Is(err, errors.ErrUnsupported):
		return rejectWith(http.StatusBadRequest, wire.CodeUnsupported, "%v", err)
	case errors.As(err, new(*sapwood.RequestError)):
		return rejectWith(http.StatusBadRequest, "", "%v", err)
	case errors.Is(err, sapwood.ErrClosed):
		return rejectWith(http.StatusServiceUnavailable, "", "the server has closed its model")
	case errors.Is(err, context.Canceled):
		return rejectWith(statusGone, "", "the request was cancelled")
	case errors.Is(err, context.DeadlineExceeded):
		return rejectWith(http.StatusGatewayTimeout, "", "the request ran out of time")
	}
	return rejectWith(http.StatusInternalServerError, "", "%v", err)
}

func unsupportedParam(name string) *rejection {
	r := rejectParam(fmt.Sprintf("%.100s", name), "is not supported by this server; leave it out")
	r.sent.Code = wire.CodeUnsupported
	return r
}

func checkRange[T int | float64](param string, value *T, least, most T) error {
	if value != nil && (*value < least || *value > most) {
		return rejectParam(param, "is %v, and must be from %v to %v", *value, least, most)
	}
	return nil
}

func valueOr[T any](given *T, otherwise T) T {
	if given == nil {
		return otherwise
	}
	return *given
}
