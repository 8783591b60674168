package dialog

import (
	"context"
	"encoding/json"
	"errors"
	"net"
	"net/http"
	"strings"

	"github.com/sapwood/sapwood/tree"
)

// safeMethods change nothing, by RFC 9110.
var safeMethods = []string{http.MethodGet, http.MethodHead, http.MethodOptions, http.MethodTrace}

// change returns the work of sending a request that changes something.
func (r *requester) change(c *conversation, place *tree.Place, request *http.Request, body string) tree.Work {
	return func(ctx context.Context) (tree.Finish, error) {
		var finish tree.Finish // nil unless it was sent
		target := request.Method + " " + r.URL
		saved, err := c.sendOnce(ctx, place, "the request", target, request.URL.String()+" "+body, func(key string) *outcome {
			setKey(request.Header, key)
			response, err := r.send(ctx, request)
			finish = r.finish(response, err)
			return r.outcomeOf(response, err)
		})
		if notSent, ok := errors.AsType[*notSentError](err); ok {
			return c.refuseToResend(notSent), nil
		}
		if err != nil || finish != nil {
			return finish, err
		}
		return r.conclude(c, saved)
	}
}

// setKey adds an idempotency key, unless the tree gives its own.
//
// Go's client sends a request again by itself, when a reused connection breaks, if it finds
// such a key under the canonical name. A server that ignores the key would then act twice.
// So the names go in lower case, which is all the same to a server.
func setKey(header http.Header, key string) {
	if header.Get("Idempotency-Key") == "" {
		header.Set("Idempotency-Key", `"`+key+`"`) // the IETF draft makes it a quoted string
	}
	for _, name := range []string{"Idempotency-Key", "X-Idempotency-Key"} {
		if values := header[name]; values != nil {
			delete(header, name)
			header[strings.ToLower(name)] = values
		}
	}
}

// outcomeOf returns nil unless it is certain whether the server acted.
func (r *requester) outcomeOf(response any, err error) *outcome {
	status, answered := errors.AsType[statusError](err)
	network, _ := errors.AsType[*net.OpError](err)
	switch {
	case answered && status < http.StatusInternalServerError, network != nil && network.Op == "dial":
		return &outcome{Error: err.Error()}
	case err != nil:
		return nil
	case r.Field == "", strings.HasPrefix(r.Field, "volatile."): // which is never stored
		return &outcome{}
	}
	result, _ := json.Marshal(response) // it came from JSON, or is a text
	return &outcome{Result: result}
}

// conclude gives a saved outcome, in place of sending.
func (r *requester) conclude(c *conversation, saved *outcome) (tree.Finish, error) {
	switch {
	case saved == nil:
		return c.refuseToResend(&notSentError{"the request", whyUnknown}), nil
	case saved.Error != "":
		return failure(errors.New(saved.Error)), nil
	case saved.Result == nil:
		return new(requester).finish(nil, nil), nil // which sets no field
	}
	response, err := decode(saved.Result)
	return r.finish(response, nil), err
}
