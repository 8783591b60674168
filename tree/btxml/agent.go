package btxml

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/sapwood/sapwood"
	"github.com/sapwood/sapwood/tree"
	"github.com/sapwood/sapwood/tree/agent"
	"github.com/sapwood/sapwood/tree/dialog"
)

// An Agent is what the nodes of packages agent and dialog work with. A tree needs only the
// fields that its nodes use, and checking one needs none.
type Agent struct {
	Chooser     sapwood.Chooser
	Generator   sapwood.Generator
	Scorer      sapwood.Scorer
	TextScorer  sapwood.TextScorer
	Speaker     sapwood.Speaker
	Listener    sapwood.Listener
	Transcriber sapwood.Transcriber
	Lines       <-chan string // what a person types

	// Chat is for the chat's nodes, which speak through its own Speaker, if any.
	Chat agent.VoiceChatOptions

	// Channel, Dialog and Tools are for the nodes of package dialog. A Conversation's
	// ports add to Dialog, whose models are by default those above.
	Channel dialog.Channel
	Dialog  dialog.Options
	Tools   []dialog.Tool

	// OnMissing, if set, gets the name of each nil field that a node needs, in
	// place of an error. So a first build can find out what is worth opening.
	OnMissing func(field string)
}

// Models returns the model, speech, chat and dialogue nodes, for [Registry.Add].
func (a Agent) Models() []Model {
	return from(fromSapwood, slices.Concat(a.decisionModels(), a.textModels(), a.imageModels(), a.speechModels(), a.chatModels(), a.dialogModels()))
}

// need returns a field of an agent, and reports it if it is nil.
func need[T comparable](a Agent, e *Element, field string, service T) T {
	switch {
	case service != *new(T), e.builder.checking:
	case a.OnMissing != nil:
		a.OnMissing(field)
	default:
		e.Errorf("%s needs the %s of the btxml.Agent, which is nil", e.ID, field)
	}
	return service
}

func (a Agent) speechModels() []Model {
	text, queue := Input[string]("text", "What to say."), InOut[[]string]("queue", "Texts to be said.")
	heard, sound := Output[sapwood.Audio]("audio", "The turn's sound."), Input[sapwood.Audio]("audio", "The recording.")
	words, line := Output[string]("text", "The words in it."), Output[string]("line", "The line.")
	return []Model{
		define(Action, "Say", "Says a text aloud.", func(e *Element) tree.Node {
			speaker := need(a, e, "Speaker", a.Speaker)
			return tree.Call("", text.Key(e), tree.Key[sapwood.Speech]{}, func(ctx context.Context, text string) (sapwood.Speech, error) {
				return speaker.Speak(ctx, sapwood.SpeakRequest{Text: text})
			}).Passive()
		}, text),
		define(Action, "Speak", "Empties a queue and says what was in it, or fails if it is empty.", func(e *Element) tree.Node {
			return agent.Speak("", need(a, e, "Speaker", a.Speaker), queue.Key(e))
		}, queue),
		define(Action, "SplitSentences", "Replaces each text in a queue with its sentences.", func(e *Element) tree.Node {
			return agent.SplitSentences("", queue.Key(e))
		}, queue),
		define(Action, "Listen", "Waits for a person to finish a spoken turn.", func(e *Element) tree.Node {
			return agent.Listen("", need(a, e, "Listener", a.Listener), heard.Key(e))
		}, heard),
		define(Action, "Transcribe", "Makes out the words in a recording, or fails if there are none.", func(e *Element) tree.Node {
			model := need(a, e, "Transcriber", a.Transcriber)
			return agent.Transcribe("", model, cmp.Or(language.Value(e), a.Chat.Language), sound.Key(e), words.Key(e))
		}, sound, words, language),
		define(Action, "ReadLine", "Waits for a typed line that is not blank, and fails at the end of the input.", func(e *Element) tree.Node {
			return readLine(need(a, e, "Lines", a.Lines), line.Key(e))
		}, line),
	}
}

var language = Constant[string]("language", "A code such as en; by default it is detected.").Default("")

// readLine receives during the tick, so that a halt cannot lose a line.
func readLine(lines <-chan string, output tree.Key[string]) tree.Node {
	return tree.Action("", func(place *tree.Place) (tree.Status, error) {
		select {
		case line, open := <-lines:
			if !open {
				return tree.Failure, nil
			} else if line = strings.TrimSpace(line); line != "" {
				output.Set(place.Board(), line)
				return tree.Success, nil
			}
		default:
		}
		return tree.Running, nil
	}).Passive()
}

func (a Agent) chatModels() []Model {
	system := Constant[string]("system", "Replaces the system prompt.").Default("")
	goodbye := Constant[string]("goodbye", "Replaces the answer to a farewell.").Default("")
	options := func(e *Element) *agent.VoiceChatOptions {
		o := a.Chat
		o.System, o.Goodbye = cmp.Or(system.Value(e), o.System), cmp.Or(goodbye.Value(e), o.Goodbye)
		o.Language = cmp.Or(language.Value(e), o.Language)
		return &o
	}
	steps := func(e *Element) agent.ChatSteps {
		return agent.NewChatSteps(a.Generator, a.Chooser, a.Lines, &options(e).ChatOptions)
	}
	// A chat can do without a voice, so that is no error.
	wantSpeaker := func() {
		if a.Chat.Speaker == nil && a.OnMissing != nil {
			a.OnMissing("Chat.Speaker")
		}
	}
	return []Model{
		define(Action, "ChatHear", "Waits for a typed line, and writes it to chat.heard.", func(e *Element) tree.Node {
			need(a, e, "Lines", a.Lines)
			return steps(e).Hear
		}),
		define(Condition, "ChatFarewell", "Succeeds if the model takes that line for a farewell.", func(e *Element) tree.Node {
			need(a, e, "Chooser", a.Chooser)
			return steps(e).Farewell
		}),
		define(Action, "ChatGoodbye", "Says goodbye, and sets chat.over.", func(e *Element) tree.Node {
			wantSpeaker()
			return steps(e).Goodbye
		}, goodbye),
		define(Action, "ChatReply", "Answers that line, speaking as it writes, and keeps the history.", func(e *Element) tree.Node {
			need(a, e, "Generator", a.Generator)
			wantSpeaker()
			return steps(e).Reply
		}, system),
		define(Action, "VoiceChat", "Holds a whole spoken conversation, until a farewell.", func(e *Element) tree.Node {
			wantSpeaker()
			return agent.VoiceChat(need(a, e, "Generator", a.Generator), need(a, e, "Chooser", a.Chooser),
				need(a, e, "Listener", a.Listener), need(a, e, "Transcriber", a.Transcriber), options(e))
		}, system, goodbye, language),
	}
}
