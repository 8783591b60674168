package agent

import (
	"context"
	"errors"

	"github.com/sapwood/sapwood"
	"github.com/sapwood/sapwood/tree"
)

// AskImage returns a [CompletionCondition] that succeeds if a vision model answers
// yes to a question about an image, such as "Is there a puppy in this picture?".
// It fails while there is no image.
func AskImage(model sapwood.Chooser, image tree.Key[sapwood.Image], question string) tree.Node {
	asked := Question[sapwood.Image]{
		Input: image,
		Request: func(image sapwood.Image) sapwood.ChooseRequest {
			message := sapwood.Message{Role: sapwood.User, Content: question + " Answer with Yes or No.", Image: image}
			return sapwood.ChooseRequest{Prompt: sapwood.Chat(message), Completions: []string{"Yes", "No"}}
		},
	}
	return tree.Define("AskImage", question, func() tree.Behavior {
		return &condition[sapwood.Image]{Question: asked, model: model, absent: sapwood.Image.IsZero}
	}).Passive()
}

// A Description is what a [DescribeImage] node reads, asks and writes. Image is required.
type Description struct {
	Image tree.Key[sapwood.Image]
	// Input is the text that goes with the image. With no key, it is "Describe this image."
	Input  tree.Key[string]
	Output tree.Key[string]
	// Adjust, if not nil, may change each request, off the ticking goroutine. It finds
	// the prompt and MaxTokens 256.
	Adjust func(*sapwood.GenerateRequest)
}

// DescribeImage returns an action that has a vision model reply to an image and a
// text. It fails if there is no image, or the text was never written. It writes the
// output when it succeeds, and not after an error or a halt.
func DescribeImage(name string, model sapwood.Generator, description Description) tree.Node {
	begin := func(board *tree.Blackboard) work[string] {
		message := sapwood.Message{Role: sapwood.User, Content: "Describe this image.", Image: description.Image.Get(board)}
		text, writes := description.Input.Read(board)
		if message.Image.IsZero() || writes == 0 && description.Input.Name() != "" {
			return nil
		} else if writes > 0 {
			message.Content = text
		}
		return func(ctx context.Context) (string, error) {
			request := sapwood.GenerateRequest{Prompt: sapwood.Chat(message), MaxTokens: defaultReplyTokens}
			if description.Adjust != nil {
				description.Adjust(&request)
			}
			reply, err := model.Generate(ctx, request)
			return reply.Text, err
		}
	}
	return defineSlow("DescribeImage", name, begin, description.Output.Set).Setup(func(*tree.Place) error {
		if description.Image.Name() == "" {
			return errors.New("the description has no Image; give it a key from tree.NewKey")
		}
		return nil
	})
}
