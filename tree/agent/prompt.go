package agent

import (
	"fmt"
	"reflect"
	"slices"

	"github.com/sapwood/sapwood"
	"github.com/sapwood/sapwood/tree"
	"github.com/sapwood/sapwood/tree/internal/port"
	"github.com/sapwood/sapwood/tree/internal/service"
	"github.com/sapwood/sapwood/tree/internal/value"
)

var catalog = tree.Catalog{Traits: port.Traits{Origin: port.Sapwood}}

// Models returns the models of this package's nodes. For files, use those of a btxml.Agent,
// which come with a language model and a voice.
func Models() []tree.Model { return catalog.Models() }

// The ports that make a prompt.
var (
	promptInput  = tree.Input[any]("input", "Text, an image, messages or a prompt. Until it is written, the node fails.")
	systemPrompt = tree.Constant[string]("system", "A system message to go before it.").Default("")
	asChat       = tree.Constant[bool]("chat", "Whether text is a user's message, and not the literal prompt.").Default("true")
	completions  = tree.Input[[]string]("completions", "The candidates, between semicolons. Spaces count.")
	endOfTurn    = tree.Constant[bool]("end_of_turn", "Whether to score the end of the turn after each.").Default("false")
)

// withSystem returns a chat of the system port's message, if any, and some more.
func withSystem(e *tree.Element, messages ...sapwood.Message) sapwood.Prompt {
	if text := systemPrompt.Value(e); text != "" {
		messages = slices.Concat([]sapwood.Message{{Role: sapwood.System, Content: text}}, messages)
	}
	return sapwood.Chat(messages...)
}

// requester returns the function that a Go constructor gave as its Request, or else one that
// makes a prompt of the input and passes it to request.
func requester[Request any](e *tree.Element, request func(sapwood.Prompt) Request) func(input any) Request {
	if given := service.Code[func(any) Request]("Request").Value(e); given != nil {
		return given
	}
	if !asChat.Value(e) && systemPrompt.Value(e) != "" {
		e.Errorf(`a literal prompt has no system message; leave out system, or chat="false"`)
	}
	return func(input any) Request { return request(promptOf(e, input)) }
}

func promptOf(e *tree.Element, input any) sapwood.Prompt {
	switch input := input.(type) {
	case sapwood.Prompt:
		return input
	case []sapwood.Message:
		return withSystem(e, input...)
	case sapwood.Message:
		return withSystem(e, input)
	case sapwood.Image:
		return withSystem(e, sapwood.Message{Role: sapwood.User, Image: input})
	}
	if !asChat.Value(e) {
		return sapwood.Text(value.Text(input))
	}
	return withSystem(e, sapwood.Message{Role: sapwood.User, Content: value.Text(input)})
}

// requestIs passes a constructor's Request to [requester].
func requestIs[In, Request any](request func(In) Request) tree.Argument {
	code := service.Code[func(any) Request]("Request")
	if request != nil {
		return code.Is(func(input any) Request {
			typed, _ := input.(In) // a nil interface has no type
			return request(typed)
		})
	}
	switch any(new(In)).(type) {
	case *string, *any, *sapwood.Message, *[]sapwood.Message, *sapwood.Prompt, *sapwood.Image:
		return code.Is(nil)
	}
	return code.Is(fmt.Errorf("an input of type %v is not a prompt; set Request to make one of it", reflect.TypeFor[In]()))
}
