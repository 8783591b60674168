package agent

import (
	"cmp"
	"context"

	"github.com/sapwood/sapwood"
	"github.com/sapwood/sapwood/tree"
	"github.com/sapwood/sapwood/tree/internal/service"
	"github.com/sapwood/sapwood/tree/internal/turn"
)

var (
	typedLine  = tree.Output[string]("line", "The line.")
	heardAudio = tree.Output[sapwood.Audio]("audio", "The turn's sound.")
	recording  = tree.Input[sapwood.Audio]("audio", "The recording.")
	heardWords = tree.Output[string]("text", "The words in it.")
	language   = tree.Constant[string]("language", "A code such as en; by default it is detected.").Default("")
)

var readLineModel = catalog.Declare(tree.ActionNode, "ReadLine", "Waits for a typed line that is not blank, and fails at the end of the input.", func(e *tree.Element) tree.Node {
	return tree.Action("", func(place *tree.Place) (tree.Status, error) {
		select {
		case line, open := <-service.Lines.Value(e):
			if !open {
				return tree.Failure, nil
			}
			if text := turn.Clean(line); text != "" {
				return typedLine.Key(e).Finish(text)(place)
			}
		default:
		}
		return tree.Running, nil
	}).Passive()
}, service.Lines, typedLine)

// ReadLine returns an action that is Running until it receives a line that is not blank,
// and writes that. It fails when lines is closed. It receives during a tick, so a halt
// cannot lose a line.
func ReadLine(name string, lines <-chan string, output tree.Key[string]) tree.Node {
	return readLineModel.New(name, nil, service.Lines.Is(lines), typedLine.Is(output))
}

var listenModel = catalog.Declare(tree.ActionNode, "Listen", "Waits for a person to finish a spoken turn.", func(e *tree.Element) tree.Node {
	return tree.Call("", tree.Key[any]{}, heardAudio.Key(e), func(ctx context.Context, _ any) (heard sapwood.Audio, _ error) {
		ctx, stop := context.WithCancel(ctx)
		defer stop()
		err := turn.Listen(ctx, service.Listener.Value(e), func(spoken sapwood.Turn) {
			if spoken.Stage == sapwood.TurnEnded && len(spoken.Audio.Samples) > 0 && ctx.Err() == nil {
				heard = spoken.Audio
				stop()
			}
		})
		if len(heard.Samples) > 0 {
			return heard, nil
		}
		return heard, err
	}).Passive()
}, service.Listener, heardAudio)

// Listen returns an action that is Running until a person has finished a turn,
// and then writes its sound and succeeds.
func Listen(name string, listener sapwood.Listener, output tree.Key[sapwood.Audio]) tree.Node {
	return listenModel.New(name, nil, service.Listener.Is(listener), heardAudio.Is(output))
}

var transcribeModel = catalog.Declare(tree.ActionNode, "Transcribe", "Makes out the words in a recording, or fails if there are none.", func(e *tree.Element) tree.Node {
	spoken := cmp.Or(language.Value(e), chatOptions.Value(e).Language)
	return onInput(recording.Key(e), func(ctx context.Context, audio sapwood.Audio) (tree.Finish, error) {
		words, err := turn.Transcribe(ctx, service.Transcriber.Value(e), sapwood.TranscribeRequest{Audio: audio, Language: spoken})
		if words == "" {
			return func(*tree.Place) (tree.Status, error) { return tree.Failure, nil }, err
		}
		return heardWords.Key(e).Finish(words), err
	})
}, service.Transcriber, chatOptions, recording, heardWords, language)

// Transcribe returns an action that writes the words in a recording. If there are
// none it fails and writes nothing. Labels such as "[BLANK_AUDIO]" or "(door
// slams)" are not words, and nor is a lone "um". An empty spoken language is detected.
func Transcribe(name string, model sapwood.Transcriber, spoken string, input tree.Key[sapwood.Audio], output tree.Key[string]) tree.Node {
	return transcribeModel.New(name, nil, service.Transcriber.Is(model), language.Is(spoken), recording.Is(input), heardWords.Is(output))
}
