package agent

import (
	"context"
	"fmt"

	"github.com/sapwood/sapwood"
	"github.com/sapwood/sapwood/tree"
	"github.com/sapwood/sapwood/tree/internal/service"
)

// A Generation is what a [Generate] node reads, asks and writes. Its functions
// run off the ticking goroutine.
type Generation[In, Out any] struct {
	Input tree.Key[In]
	// Request is the input processor. It may be nil if In is a string (a user's
	// message), a []sapwood.Message or a sapwood.Prompt.
	Request func(In) sapwood.GenerateRequest

	Output tree.Key[Out]
	// Result is the output processor. It may be nil if Out is a string or a
	// sapwood.Reply.
	Result func(In, sapwood.Reply) Out
}

// The ports of a node that writes a reply.
var (
	replyText   = tree.Output[string]("output", "The reply.")
	maxTokens   = tree.Constant[int]("max_tokens", "The longest reply.").Default("256")
	temperature = tree.Constant[float64]("temperature", "0 takes the likeliest token.").Default("0")
	topP        = tree.Constant[float64]("top_p", "Keeps the fewest tokens whose probabilities reach this; 0 keeps all.").Default("0")
	seed        = tree.Constant[uint64]("seed", "Makes sampling repeatable; 0 picks one at random.").Default("0")
	stopTexts   = tree.Constant[[]string]("stop", "Texts that end the reply, between semicolons.").Default("")
	resultCode  = service.Code[func(input any, reply sapwood.Reply) tree.Finish]("Result")
)

func generateRequest(e *tree.Element, prompt sapwood.Prompt) sapwood.GenerateRequest {
	return sapwood.GenerateRequest{
		Prompt: prompt, MaxTokens: maxTokens.Value(e), Stop: stopTexts.Value(e),
		Temperature: temperature.Value(e), TopP: topP.Value(e), Seed: seed.Value(e),
	}
}

var generateModel = catalog.Declare(tree.ActionNode, "Generate", "Has the model reply to a prompt.", func(e *tree.Element) tree.Node {
	request := requester(e, func(prompt sapwood.Prompt) sapwood.GenerateRequest { return generateRequest(e, prompt) })
	return onInput(promptInput.Key(e), func(ctx context.Context, input any) (tree.Finish, error) {
		reply, err := service.Generator.Value(e).Generate(ctx, request(input))
		if result := resultCode.Value(e); result != nil && err == nil {
			return result(input, reply), nil
		}
		return replyText.Key(e).Finish(reply.Text), err
	})
}, service.Generator, promptInput, replyText, systemPrompt, asChat, maxTokens, temperature, topP, seed, stopTexts)

// Generate returns an action that has a model reply to its input. It fails if
// the input was never written. It writes the output when it succeeds, and not
// after an error or a halt.
func Generate[In, Out any](name string, model sapwood.Generator, generation Generation[In, Out]) tree.Node {
	return generateModel.New(name, nil, service.Generator.Is(model), promptInput.Is(generation.Input), requestIs(generation.Request),
		maxTokens.Is(0), replyText.Is(generation.Output), resultCode.Is(generation.result()))
}

// result returns nil if the output takes the reply's text.
func (g Generation[In, Out]) result() any {
	if g.Result != nil {
		return func(input any, reply sapwood.Reply) tree.Finish {
			typed, _ := input.(In)
			return g.Output.Finish(g.Result(typed, reply))
		}
	}
	switch output := any(g.Output).(type) {
	case tree.Key[string]:
		return nil
	case tree.Key[sapwood.Reply]:
		return func(_ any, reply sapwood.Reply) tree.Finish { return output.Finish(reply) }
	}
	return fmt.Errorf("a reply is not a %T; set Result to make one of it", *new(Out))
}

// onInput returns a leaf that works on an entry's value, or fails if it has none. Asking a
// model, speaking and listening move nothing, so the leaf goes on in a held tree.
func onInput[In any](input tree.Key[In], work func(context.Context, In) (tree.Finish, error)) tree.Node {
	return tree.Slow("", func(place *tree.Place) (tree.Work, error) {
		value, writes := input.Read(place.Board())
		if writes == 0 {
			return nil, nil
		}
		return func(ctx context.Context) (tree.Finish, error) { return work(ctx, value) }, nil
	}).Passive()
}
