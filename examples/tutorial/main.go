// Command tutorial runs the steps of docs/tutorial.md, which build a voice agent
// from one node up.
//
//	go run ./examples/tutorial -step 1
package main

import (
	"context"
	"flag"
	"fmt"
	"log"
	"os"
	"os/signal"

	"github.com/sapwood/sapwood"
	"github.com/sapwood/sapwood/engine"
	"github.com/sapwood/sapwood/engine/speech"
)

var (
	step      = flag.Int("step", 1, "the step to run, from 1 to 6")
	modelName = flag.String("model", "HuggingFaceTB/SmolLM2-1.7B-Instruct", "a Hugging Face id, a folder or a file")
	mute      = flag.Bool("mute", false, "make the speech, and play none")
)

func main() {
	log.SetFlags(0)
	if flag.Parse(); *step < 1 || *step > 6 || flag.NArg() > 0 {
		log.Fatal("choose a step from -step 1 to -step 6")
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	defer stop()
	if err := run(ctx); err != nil && ctx.Err() == nil {
		log.Fatal(err)
	}
}

// run opens only what the step needs.
func run(ctx context.Context) error {
	options := &engine.Options{Progress: report}
	if *step == 6 { // the chat decides by examples, and recalls
		options.Encoder = engine.DefaultEncoder
	}
	model, err := engine.Open(ctx, *modelName, options)
	if err != nil {
		return err
	}
	defer model.Close()

	switch *step {
	case 1:
		return oneNode(ctx, model)
	case 2:
		return talk(ctx, plainTurn(model, keyboard(os.Stdin)))
	case 3:
		return talk(ctx, turn(model, keyboard(os.Stdin), show("agent", reply)))
	}

	voice, err := speech.OpenVoice(ctx, speech.DefaultVoice, &speech.VoiceOptions{Progress: report})
	if err != nil {
		return err
	}
	defer voice.Close()
	speaker, err := speech.OpenSpeaker(ctx, voice, &speech.SpeakerOptions{Mute: *mute})
	if err != nil {
		return err
	}
	defer speaker.Close()

	if *step == 4 {
		return talk(ctx, turn(model, keyboard(os.Stdin), aloud(speaker)))
	}

	recognizer, err := speech.OpenRecognizer(ctx, speech.DefaultRecognizer, &speech.RecognizerOptions{Progress: report})
	if err != nil {
		return err
	}
	defer recognizer.Close()
	listener, err := speech.OpenListener(ctx, &speech.ListenerOptions{Speaker: speaker})
	if err != nil {
		return err
	}
	defer listener.Close()

	if *step == 5 {
		return talk(ctx, turn(model, microphone(listener, recognizer), aloud(speaker)))
	}
	return duplex(ctx, model, listener, recognizer, speaker)
}

// report shows how far a download or a conversion has come.
func report(p sapwood.Progress) {
	if p.Total < 1e6 {
		return
	}
	fmt.Fprintf(os.Stderr, "\r%s: %d of %d MB", p.Step, p.Done/1e6, p.Total/1e6)
	if p.Done == p.Total {
		fmt.Fprintln(os.Stderr)
	}
}
