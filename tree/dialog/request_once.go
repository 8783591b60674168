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
func (r *requester) change(c *conversation, place *tree.Place, request *http.Request, body string) work {
	return func(ctx context.Context) (action, error) {
		var then action // nil unless it was sent
		target, content := request.Method+" "+r.URL, request.URL.String()+" "+body
		done, err := c.sendOnce(ctx, place, "the request", target, content, func(key string) *outcome {
			setKey(request.Header, key)
			response, err := r.send(ctx, request)
			then = r.success(response)
			if err != nil {
				then = failure(err)
			}
			return r.outcomeOf(response, err)
		})
		if notSent, ok := errors.AsType[*notSentError](err); ok {
			c.notify(notSent.Error())
			return failure(notSent), c.awaitNotices(ctx)
		}
		if err != nil || then != nil {
			return then, err
		}
		return r.conclude(c, done)(ctx)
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

// conclude returns the work of giving a saved outcome, in place of sending.
func (r *requester) conclude(c *conversation, saved *outcome) work {
	return func(ctx context.Context) (action, error) {
		var then action
		switch {
		case saved == nil:
			notSent := &notSentError{"the request", whyUnknown}
			c.notify(notSent.Error())
			then = failure(notSent)
		case saved.Error != "":
			then = failure(errors.New(saved.Error))
		case saved.Result == nil:
			then = func(_ *conversation, place *tree.Place) (tree.Status, error) {
				return tree.Success, Set(place, "context.error", nil)
			}
		default:
			response, err := decode(saved.Result)
			if err != nil {
				return nil, err
			}
			then = r.success(response)
		}
		return then, c.awaitNotices(ctx)
	}
}
