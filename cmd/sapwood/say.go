package main

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/sapwood/sapwood"
	"github.com/sapwood/sapwood/engine/speech"
)

func sayCommand() *cobra.Command {
	command := &cobra.Command{
		Use:     "say [-o FILE.wav] [TEXT]",
		Short:   "Say text, or standard input, aloud or into a WAV file",
		Example: `  sapwood say -o hello.wav "Hello there."`,
	}
	flags := addVoiceFlags(command)
	output := command.Flags().StringP("output", "o", "", `write a WAV file instead of playing; "-" is standard output`)

	command.RunE = func(command *cobra.Command, args []string) (err error) {
		ctx := command.Context()
		text, err := textOf(ctx, args)
		if err != nil {
			return err
		}
		voice, err := speech.OpenVoice(ctx, flags.name, &flags.options)
		if err != nil {
			return err
		}
		defer closing(&err, voice)
		if *output == "-" {
			return voice.StreamWAV(ctx, stdout, text)
		}
		if *output != "" {
			return voice.WriteWAV(ctx, *output, text)
		}
		speaker, err := speech.OpenSpeaker(command.Context(), voice, &flags.speaker)
		if errors.Is(err, speech.ErrNoDevice) {
			return fmt.Errorf("%w; or write a file with -o", err)
		}
		if err != nil {
			return err
		}
		defer closing(&err, speaker)
		_, err = speaker.Speak(ctx, sapwood.SpeakRequest{Text: text})
		return err
	}
	return command
}
