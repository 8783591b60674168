package main

import (
	"context"
	"fmt"
	"os"

	"golang.org/x/term"

	"github.com/sapwood/sapwood"
	"github.com/sapwood/sapwood/engine"
	"github.com/sapwood/sapwood/tree/btxml"
)

// open returns an agent with what a tree needs. Devices come before the model, which may
// take minutes to download.
func (r *treeRun) open(ctx context.Context, needs btxml.Needs) (a btxml.Agent, err error) {
	a.Chat.ChatOptions = r.printing()
	if needs.Speaker {
		if a.Chat.Speaker, err = r.openSpeaker(ctx); err != nil {
			return a, err
		}
		a.Speaker = captioner{a.Chat.Speaker}
	}
	converseAloud := needs.Channel && r.listen.on
	if needs.Listener || converseAloud {
		screen := &screen{}
		screen.connect(&a.Chat)
		if a.Listener, err = r.openListener(ctx, a.Chat.Speaker, screen); err != nil {
			return a, err
		}
	}
	if needs.Transcriber || converseAloud {
		a.Chat.Language = r.listen.languageBeside(r.voice.name)
		if a.Transcriber, err = r.openRecognizer(ctx, a.Chat.Language); err != nil {
			return a, err
		}
	}
	model, err := r.addModel(ctx, needs, &a)
	if err != nil {
		return a, err
	}
	err = r.addInput(ctx, needs, model, &a)
	return a, err
}

// addModel returns the model if some node has it write, and so might read a summary.
func (r *treeRun) addModel(ctx context.Context, needs btxml.Needs, a *btxml.Agent) (*treeModel, error) {
	if !needs.Model {
		return nil, nil
	}
	r.model.needsEncoder = needs.Encoder
	model, err := r.openTextAndVision(ctx, needs)
	a.Chooser, a.Generator, a.Scorer, a.TextScorer = model, model, model, model
	if !needs.Generator {
		return nil, err
	}
	return model, err
}

// openTextAndVision opens only the models that the tree's nodes ask.
func (r *treeRun) openTextAndVision(ctx context.Context, needs btxml.Needs) (*treeModel, error) {
	visionName := r.vision
	if visionName == "" && !r.model.isNamed() {
		visionName = engine.DefaultVisionModel
	}
	mayBeShown := len(r.images) > 0 || r.vision != "" // to a Generate, whose input has no type
	sees := needs.Vision || needs.Generator && mayBeShown
	if !sees || visionName == "" || visionName == r.model.name {
		return r.openModel(ctx, r.model.name)
	}
	vision, err := r.openModel(ctx, visionName)
	summarises := needs.Channel && needs.Generator
	if err != nil || needs.OnlyVision && !summarises {
		return vision, err
	}
	text, err := r.openModel(ctx, r.model.name)
	if err != nil {
		return nil, err
	}
	both := modelPair[*treeModel]{text, vision}
	return &treeModel{both, both, both, both, text, text.engine}, nil
}

// addInput connects a tree to the terminal, or its conversation to the microphone.
func (r *treeRun) addInput(ctx context.Context, needs btxml.Needs, model *treeModel, a *btxml.Agent) (err error) {
	if needs.Lines {
		if term.IsTerminal(int(os.Stdin.Fd())) {
			fmt.Fprintln(os.Stderr, "Type a line, or press Ctrl-D to end the input.")
			a.Chat.OnReady = func() { fmt.Fprint(os.Stderr, "\n> ") }
		}
		a.Lines, r.readErr = readLines()
	}
	if !needs.Channel {
		return nil
	}
	if a.Dialog.History, err = r.openHistory(ctx, model); err != nil {
		return err
	}
	if !r.listen.on {
		a.Lines, a.Chat.OnReady, r.readErr = readTurns(ctx, a.Dialog.History, needs.Preempt)
	}
	a.Channel = a.ChatChannel()
	return nil
}

// A captioner prints what it says, and may have no voice.
type captioner struct{ voice sapwood.Speaker }

func (c captioner) Speak(ctx context.Context, request sapwood.SpeakRequest) (sapwood.Speech, error) {
	if _, err := fmt.Fprintln(stdout, printable(request.Text)); err != nil || c.voice == nil {
		return sapwood.Speech{Text: request.Text}, err
	}
	return c.voice.Speak(ctx, request)
}
