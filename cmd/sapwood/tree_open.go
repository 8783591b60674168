package main

import (
	"context"
	"errors"
	"fmt"
	"os"

	"golang.org/x/term"

	"github.com/sapwood/sapwood"
	"github.com/sapwood/sapwood/engine/speech"
	"github.com/sapwood/sapwood/tree/agent"
	"github.com/sapwood/sapwood/tree/btxml"
)

// openDevices fills the fields of an agent that speak and hear, as far as they are needed.
func (r *treeRun) openDevices(ctx context.Context, needs map[string]bool) (a btxml.Agent, err error) {
	a.Chat.ChatOptions = agent.ChatOptions{
		Adjust:   func(request *sapwood.GenerateRequest) { request.Seed = r.seed },
		OnText:   func(piece string) { fmt.Fprint(stdout, printable(piece)) },
		OnReply:  func(string) { fmt.Fprintln(stdout) },
		OnNotice: func(text string) { notice("%s", text) },
	}
	if needs["Speaker"] || needs["Chat.Speaker"] || needs["Channel"] {
		if a.Chat.Speaker, err = r.openSpeaker(ctx); err != nil {
			return a, err
		}
		a.Speaker = captioner{a.Chat.Speaker}
	}
	if needs["Channel"] && r.listen.on {
		needs["Listener"], needs["Transcriber"] = true, true
	}
	err = r.openHearing(ctx, needs, &a)
	return a, err
}

// addModel returns the model if some node has it write.
func (r *treeRun) addModel(ctx context.Context, needs map[string]bool, a *btxml.Agent) (*treeModel, error) {
	if !needs["Chooser"] && !needs["Generator"] && !needs["Scorer"] && !needs["TextScorer"] {
		return nil, nil
	}
	model, err := r.openModel(ctx, r.model.name)
	a.Chooser, a.Generator, a.Scorer, a.TextScorer = model, model, model, model
	if !needs["Generator"] { // so nothing would read a summary
		return nil, err
	}
	return model, err
}

// addInput connects a tree to the terminal, or its conversation to the microphone.
func (r *treeRun) addInput(ctx context.Context, needs map[string]bool, model *treeModel, a *btxml.Agent) (err error) {
	if needs["Channel"] && needs["Lines"] {
		return errors.New("a Conversation takes all the typed lines, so use a Question in place of ReadLine or ChatHear")
	} else if needs["Channel"] {
		if a.Dialog.History, err = r.openHistory(ctx, model); err != nil {
			return err
		}
		c := &a.Channel
		c.Speaker, c.OnText, c.OnReply, c.OnHeard = a.Chat.Speaker, a.Chat.OnText, a.Chat.OnReply, a.Chat.OnHeard
		c.OnNotice = a.Chat.OnNotice
		if r.listen.on {
			c.Listener, c.Transcriber, c.Language = a.Listener, a.Transcriber, a.Chat.Language
		} else {
			c.Lines, c.OnReady, r.readErr = readTurns(ctx, a.Dialog.History)
		}
	} else if needs["Lines"] {
		if term.IsTerminal(int(os.Stdin.Fd())) {
			fmt.Fprintln(os.Stderr, "Type a line, or press Ctrl-D to end the input.")
			a.Chat.OnReady = func() { fmt.Fprint(os.Stderr, "\n> ") }
		}
		a.Lines, r.readErr = readLines()
	}
	return nil
}

func (r *treeRun) openHearing(ctx context.Context, needs map[string]bool, a *btxml.Agent) error {
	if needs["Listener"] {
		r.listen.options.Speaker, _ = a.Chat.Speaker.(*speech.Speaker)
		listener, err := speech.OpenListener(ctx, &r.listen.options)
		if err != nil {
			return err
		}
		new(screen).connect(&a.Chat)
		a.Listener, r.opened = patient{listener, a.Chat.OnNotice}, append(r.opened, listener)
	}
	if o := r.model.options; needs["Transcriber"] {
		options := &speech.RecognizerOptions{Device: o.Device, VRAMBudget: o.VRAMBudget, Threads: o.Threads, Progress: o.Progress}
		recognizer, err := speech.OpenRecognizer(ctx, r.listen.recognizer, options)
		if err != nil {
			return err
		}
		a.Transcriber, r.opened = recognizer, append(r.opened, recognizer)
		a.Chat.Language = r.listen.languageBeside(r.voice.name)
	}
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
