package sapwood

import (
	"errors"
	"fmt"
)

// ErrClosed is the error for using a model or a voice after closing it.
var ErrClosed = errors.New("used after Close")

// ErrUnfinished is the error for running out of tokens inside a schema's value.
var ErrUnfinished = errors.New("the value was still unfinished when MaxTokens or the context ran out")

// A RequestError says that a request is wrong, and would be refused again: it has an empty
// completion, say, or a schema that cannot be used. Package engine/openai returns one when
// a server answers 400, and answers 400 when its model returns one.
type RequestError struct {
	Err error // what is wrong
}

func (e *RequestError) Error() string { return e.Err.Error() }
func (e *RequestError) Unwrap() error { return e.Err }

// A ContextError says that a request does not fit in the model's context.
// Nothing is ever cut to make it fit. A number is zero if a remote model did not give it,
// or if the text was so long that it was not counted.
type ContextError struct {
	Tokens int // what the request needs
	Limit  int // what the context holds
}

func (e *ContextError) Error() string {
	if e.Tokens == 0 || e.Limit == 0 {
		return "the request does not fit in the model's context; shorten it"
	}
	return fmt.Sprintf("the request needs %d tokens, and the context holds %d; shorten it, or open the model with a longer context", e.Tokens, e.Limit)
}

// As has [errors.As] find a [RequestError] in a ContextError, which is one kind of wrong request.
func (e *ContextError) As(target any) bool {
	request, ok := target.(**RequestError)
	if ok {
		*request = &RequestError{Err: e}
	}
	return ok
}
