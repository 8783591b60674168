package agent

import (
	"context"
	"strings"

	"github.com/sapwood/sapwood"
	"github.com/sapwood/sapwood/internal/sentence"
	"github.com/sapwood/sapwood/tree"
	"github.com/sapwood/sapwood/tree/internal/service"
)

var (
	sayText   = tree.Parameter[string]("text", "What to say.")
	textQueue = tree.InOut[[]string]("queue", "Texts to be said.")
)

var sayModel = catalog.Declare(tree.ActionNode, "Say", "Says a text aloud.", func(e *tree.Element) tree.Node {
	read := sayText.Reader(e)
	return saying(e, func(place *tree.Place) (string, bool) {
		text, err := read(place)
		return text, err == nil
	})
}, service.Speaker, sayText)

// Say returns an action that says text, and succeeds when it has been played.
func Say(speaker sapwood.Speaker, text string) tree.Node {
	return sayModel.New(text, nil, service.Speaker.Is(speaker), sayText.Is(text))
}

var speakModel = catalog.Declare(tree.ActionNode, "Speak", "Empties a queue and says what was in it, or fails if it is empty.", func(e *tree.Element) tree.Node {
	queue := textQueue.Key(e)
	return saying(e, func(place *tree.Place) (text string, found bool) {
		if len(queue.Get(place.Board())) == 0 {
			return "", false
		}
		queue.Update(place.Board(), func(texts []string) []string {
			text = strings.Join(texts, "\n")
			return nil
		})
		return text, true
	})
}, service.Speaker, textQueue)

// Speak returns an action that says everything in a queue, or fails if it is
// empty. It empties the queue as it starts, so text is never said twice, even
// after an error or a halt.
func Speak(name string, speaker sapwood.Speaker, queue tree.Key[[]string]) tree.Node {
	return speakModel.New(name, nil, service.Speaker.Is(speaker), textQueue.Is(queue))
}

func saying(e *tree.Element, take func(*tree.Place) (text string, found bool)) tree.Node {
	return tree.Slow("", func(place *tree.Place) (tree.Work, error) {
		text, found := take(place)
		if !found {
			return nil, nil
		}
		return func(ctx context.Context) (tree.Finish, error) {
			_, err := service.Speaker.Value(e).Speak(ctx, sapwood.SpeakRequest{Text: text})
			return nil, err
		}, nil
	}).Passive()
}

var splitModel = catalog.Declare(tree.ActionNode, "SplitSentences", "Replaces each text in a queue with its sentences.", func(e *tree.Element) tree.Node {
	return tree.Action("", func(place *tree.Place) (tree.Status, error) {
		textQueue.Key(e).Update(place.Board(), func(texts []string) []string { return sentence.Split(strings.Join(texts, "\n")) })
		return tree.Success, nil
	})
}, textQueue)

// SplitSentences returns an action that replaces each text in a queue with its
// sentences, and succeeds at once.
func SplitSentences(name string, queue tree.Key[[]string]) tree.Node {
	return splitModel.New(name, nil, textQueue.Is(queue))
}
