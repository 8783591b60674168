package btxml

import (
	"cmp"
	"errors"

	"github.com/sapwood/sapwood"
	"github.com/sapwood/sapwood/tree/agent"
	"github.com/sapwood/sapwood/tree/dialog"
)

// An Agent is what the nodes of packages agent and dialog work with. A tree needs only the
// fields that its nodes use, which [Registry.Needs] tells, and checking one needs none.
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
}

// Models returns the model, speech, chat and dialogue nodes, for [Registry.Add].
func (a Agent) Models() []Model {
	models := a.supply(agent.Models())
	a.Dialog.Chooser = cmp.Or(a.Dialog.Chooser, a.Chooser)
	a.Dialog.Generator = cmp.Or(a.Dialog.Generator, a.Generator)
	a.Chooser = a.Dialog.Chooser
	a.Generator = a.Dialog.Generator
	return append(models, a.supply(dialog.Models())...)
}

func (a Agent) supply(models []Model) []Model {
	services := map[string]any{
		"Chooser": a.Chooser, "Generator": a.Generator, "Scorer": a.Scorer, "TextScorer": a.TextScorer,
		"Speaker": a.Speaker, "Listener": a.Listener, "Transcriber": a.Transcriber,
		"Chooser.Examples": a.Chooser, "Chat": a.Chat, "Dialog": a.Dialog, "Tools": a.Tools,
	}
	if a.Lines != nil {
		services["Lines"] = a.Lines
	}
	if a.Channel.Lines != nil || a.Channel.Listener != nil {
		services["Channel"] = a.Channel
		services["Channel.Preempt"] = a.Channel
	}
	for i := range models {
		models[i].Traits.Services = services
	}
	return models
}

// ChatChannel returns a channel that reaches the person as the agent's chat does: by its
// Lines if it has any, or else by its Listener.
func (a Agent) ChatChannel() dialog.Channel {
	chat := a.Chat
	channel := dialog.Channel{
		Lines: a.Lines, Speaker: chat.Speaker, Language: chat.Language, OnReady: chat.OnReady, OnHeard: chat.OnHeard,
		OnText: chat.OnText, OnReply: chat.OnReply, OnInterrupt: chat.OnInterrupt, OnNotice: chat.OnNotice,
	}
	if a.Lines == nil {
		channel.Listener = a.Listener
		channel.Transcriber = a.Transcriber
	}
	return channel
}

// Needs are what a tree's nodes want of an [Agent], so that a program opens nothing else.
type Needs struct {
	Model      bool // to choose, score or write
	Generator  bool // the model also writes
	Encoder    bool // the model has a use for one: to decide by examples, or to recall
	Vision     bool // some node may show the model an image
	OnlyVision bool // and no node asks it anything else
	Speaker    bool // for Say and Speak, a chat or a Conversation

	Listener, Transcriber, Lines, Channel bool
	// Preempt says that a route may pre-empt, so the Channel must pass on lines as they come.
	Preempt bool
}

// ErrSharedLines is the error of a tree in which two readers would compete for typed lines.
var ErrSharedLines = errors.New("a Conversation takes all the typed lines, so use a Question in place of ReadLine or ChatHear")

// An UnusedStandInError names a stand-in for a node that the tree does not have.
type UnusedStandInError struct{ ID string }

func (e *UnusedStandInError) Error() string { return "the tree has no node " + e.ID }

// Needs returns what a tree wants, or the mistakes that would stop [Registry.Build] even
// with that. The registry must have the models of some Agent, such as the zero one.
func (r *Registry) Needs(d *Document, id string) (Needs, error) {
	b := r.builder(d, surveying)
	if _, err := b.build(id); err != nil {
		return Needs{}, err
	}
	for _, id := range r.standIns {
		if id != "*" && !b.used[id] {
			return Needs{}, &UnusedStandInError{id}
		}
	}
	wants := b.needed
	if wants["Channel"] && wants["Lines"] {
		return Needs{}, ErrSharedLines
	}
	return Needs{
		Model:      wants["Text"] || wants["Vision"],
		Generator:  wants["Generator"],
		Encoder:    wants["Chooser.Examples"] || wants["Chat"] && wants["Chooser"] || wants["Generator"] && (wants["Chat"] || wants["Channel"]),
		Vision:     wants["Vision"] || wants["Image"] && wants["Generator"], // Generate takes an entry of any type
		OnlyVision: wants["Vision"] && !wants["Text"],
		Speaker:    wants["Speaker"] || wants["Chat.Speaker"] || wants["Channel"],
		Listener:   wants["Listener"], Transcriber: wants["Transcriber"], Lines: wants["Lines"], Channel: wants["Channel"],
		Preempt: wants["Channel.Preempt"],
	}, nil
}
