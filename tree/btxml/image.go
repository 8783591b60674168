package btxml

import (
	"context"
	"fmt"
	"os"
	"slices"

	"github.com/sapwood/sapwood"
	"github.com/sapwood/sapwood/tree"
	"github.com/sapwood/sapwood/tree/agent"
)

func (a Agent) imageModels() []Model {
	path, loaded := Input[string]("path", "A PNG, JPEG, WebP or GIF file."), Output[sapwood.Image]("image", "Its picture.")
	image := Input[sapwood.Image]("image", "The picture. Until it is written, the node fails.")
	question := Constant[string]("question", "A question with the answer yes or no.")
	text := Input[string]("input", "What to ask; by default, for a description.").Default("")
	return []Model{
		define(Action, "ReadImage", "Reads a picture from a file.", func(e *Element) tree.Node {
			return tree.Call("", path.Key(e), loaded.Key(e), readImage).Passive()
		}, path, loaded),
		define(Condition, "AskImage", "Succeeds if a vision model answers yes to a question about a picture.", func(e *Element) tree.Node {
			return agent.AskImage(need(a, e, "Chooser", a.Chooser), image.Key(e), question.Value(e))
		}, image, question),
		define(Action, "DescribeImage", "Has a vision model reply to a picture and a text.", func(e *Element) tree.Node {
			return agent.DescribeImage("", need(a, e, "Generator", a.Generator), agent.Description{
				Image: image.Key(e), Input: text.Key(e), Output: replyText.Key(e),
				Adjust: func(request *sapwood.GenerateRequest) {
					*request = generateRequest(e, sapwood.Chat(slices.Concat(systemMessages(e), request.Prompt.Messages)...))
				},
			})
		}, image, text, replyText, systemPrompt, maxTokens, temperature, topP, seed, stopTexts),
	}
}

func readImage(_ context.Context, path string) (sapwood.Image, error) {
	file, err := os.Open(path)
	if err != nil {
		return sapwood.Image{}, err
	}
	defer file.Close()
	image, err := sapwood.ReadImage(file)
	if err != nil {
		return image, fmt.Errorf("%s: %w", path, err)
	}
	return image, nil
}
