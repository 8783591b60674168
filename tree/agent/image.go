package agent

import (
	"context"
	"fmt"
	"os"

	"github.com/sapwood/sapwood"
	"github.com/sapwood/sapwood/tree"
	"github.com/sapwood/sapwood/tree/internal/service"
)

var (
	imagePath = tree.Input[string]("path", "A PNG, JPEG, WebP or GIF file.")
	imageOut  = tree.Output[sapwood.Image]("image", "Its picture.")
	imageIn   = tree.Input[sapwood.Image]("image", "The picture. Until it is written, the node fails.")
	imageText = tree.Input[string]("input", "What to ask; by default, for a description.").Default("")
	adjusting = service.Code[func(*sapwood.GenerateRequest)]("Adjust")
)

var readImageModel = catalog.Declare(tree.ActionNode, "ReadImage", "Reads a picture from a file.", func(e *tree.Element) tree.Node {
	return onInput(imagePath.Key(e), func(_ context.Context, path string) (tree.Finish, error) {
		file, err := os.Open(path)
		if err != nil {
			return nil, err
		}
		defer file.Close()
		image, err := sapwood.ReadImage(file)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", path, err)
		}
		return imageOut.Key(e).Finish(image), nil
	})
}, imagePath, imageOut)

// ReadImage returns an action that reads a picture from the file that an entry names.
func ReadImage(name string, path tree.Key[string], image tree.Key[sapwood.Image]) tree.Node {
	return readImageModel.New(name, nil, imagePath.Is(path), imageOut.Is(image))
}

var askImageModel = catalog.Declare(tree.ConditionNode, "AskImage", "Succeeds if a vision model answers yes to a question about a picture.",
	buildAskImage, service.Chooser, imageIn, yesOrNo, sureFrom, maxAge, chanceOfYes)

func buildAskImage(e *tree.Element) tree.Node {
	if len(yesExamples.Value(e))+len(noExamples.Value(e)) > 0 {
		e.Errorf("a question about an image takes no examples, which are texts")
	}
	image := imageIn.Key(e)
	return buildAsk(e, image.Name()).Guard(func(place *tree.Place) (tree.Status, error) {
		shown, writes := image.Read(place.Board())
		if writes > 0 && shown.IsZero() {
			return tree.Failure, nil
		}
		return tree.Idle, nil
	})
}

// AskImage is [Ask] for a vision model and an image, with a question such as "Is there a
// puppy in this picture?". It fails until there is an image. If the camera dies, have its
// goroutine call [tree.Blackboard.Lose], so that the last answer does not stand.
func AskImage(model sapwood.Chooser, image tree.Key[sapwood.Image], question string) tree.Node {
	return AskWith(question, model, Inquiry{Image: image, Question: question})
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

var describeModel = catalog.Declare(tree.ActionNode, "DescribeImage", "Has a vision model reply to a picture and a text.", func(e *tree.Element) tree.Node {
	return tree.Slow("", func(place *tree.Place) (tree.Work, error) {
		image := imageIn.Key(e).Get(place.Board())
		text, writes := imageText.Key(e).Read(place.Board())
		if !imageText.Given(e) {
			text = "Describe this image."
		}
		if image.IsZero() || writes == 0 && imageText.Given(e) {
			return nil, nil
		}
		return func(ctx context.Context) (tree.Finish, error) {
			request := generateRequest(e, withSystem(e, sapwood.Message{Role: sapwood.User, Content: text, Image: image}))
			if adjust := adjusting.Value(e); adjust != nil {
				adjust(&request)
			}
			reply, err := service.Generator.Value(e).Generate(ctx, request)
			return replyText.Key(e).Finish(reply.Text), err
		}, nil
	}).Passive()
}, service.Generator, imageIn, imageText, replyText, systemPrompt, maxTokens, temperature, topP, seed, stopTexts)

// DescribeImage returns an action that has a vision model reply to an image and a
// text. It fails if there is no image, or the text was never written. It writes the
// output when it succeeds, and not after an error or a halt.
func DescribeImage(name string, model sapwood.Generator, description Description) tree.Node {
	return describeModel.New(name, nil, service.Generator.Is(model), imageIn.Is(description.Image), imageText.Is(description.Input),
		replyText.Is(description.Output), adjusting.Is(description.Adjust))
}
