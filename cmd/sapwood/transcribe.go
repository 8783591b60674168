package main

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/sapwood/sapwood"
	"github.com/sapwood/sapwood/engine/speech"
)

func transcribeCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "transcribe FILE...",
		Short: "Print the words in WAV, MP3, FLAC or Ogg Vorbis files",
		Long: `Prints a line for each file, as it goes. The file "-" is standard input.
A file that cannot be read gets an empty line and a message, and the rest go on.`,
		Example: `  sapwood transcribe meeting.wav
  sapwood transcribe --hint "ward A, ward B, pharmacy" order.mp3
  ffmpeg -i talk.m4a -f wav - | sapwood transcribe --language de -`,
		Args: cobra.MinimumNArgs(1),
	}
	options := speech.RecognizerOptions{Progress: display.Report}
	flags := command.Flags()
	model := flags.StringP("model", "m", speech.DefaultRecognizer, "tiny, base, small, a Hugging Face id, a folder, or a ggml file for whisper.cpp")
	var request speech.WAVRequest
	flags.StringVarP(&request.Language, "language", "l", "", "a code such as en (default: detect it)")
	flags.StringVar(&request.Hint, "hint", "", "names that may be said, spelled as they should be")
	flags.IntVar(&request.Channel, "channel", 0, "the one channel to transcribe, from 1 (default: a mix of all)")
	flags.BoolVar(&options.FullWindow, "full-window", false, "pad short recordings to 30 s, which is slower")
	addDeviceFlags(command, &options.Device, &options.VRAMBudget, &options.Threads)

	command.RunE = func(command *cobra.Command, paths []string) (err error) {
		ctx := command.Context()
		if len(paths) == 1 { // so that a slip costs no download
			if err := checkHeader(paths[0]); err != nil {
				return fmt.Errorf("%s: %w", paths[0], err)
			}
		}
		recognizer, err := speech.OpenRecognizer(ctx, *model, &options)
		if err != nil {
			return err
		}
		defer closing(&err, recognizer)
		if _, err := recognizer.Transcribe(ctx, sapwood.TranscribeRequest{Language: request.Language}); err != nil {
			return err
		}
		failed := 0
		for _, path := range paths {
			failure := transcribeFile(ctx, recognizer, path, request)
			if _, err := fmt.Fprintln(stdout); err != nil || ctx.Err() != nil {
				return errors.Join(err, ctx.Err())
			}
			if failure != nil && len(paths) == 1 {
				return fmt.Errorf("%s: %w", path, failure)
			}
			if failure != nil {
				notice("%s: %v", path, failure)
				failed++
			}
		}
		if failed > 0 {
			return fmt.Errorf("%d of %d files failed", failed, len(paths))
		}
		return nil
	}
	return command
}

// checkHeader looks at a file's header, unless that would use up a pipe.
func checkHeader(path string) error {
	if info, err := os.Stat(path); path == "-" || err == nil && info.Mode()&(fs.ModeNamedPipe|fs.ModeDevice) != 0 {
		return nil
	}
	file, err := os.Open(path)
	if err != nil {
		return errors.Unwrap(err)
	}
	defer file.Close()
	return speech.CheckFile(file)
}

// transcribeFile leaves its work behind at Ctrl-C, since neither opening a pipe nor
// reading from one can be interrupted.
func transcribeFile(ctx context.Context, recognizer *speech.Recognizer, path string, request speech.WAVRequest) error {
	done := make(chan error, 1)
	go func() { done <- printWords(ctx, recognizer, path, request) }()
	select {
	case err := <-done:
		return err
	case <-ctx.Done():
		return ctx.Err()
	}
}

func printWords(ctx context.Context, recognizer *speech.Recognizer, path string, request speech.WAVRequest) (err error) {
	file := os.Stdin
	if path != "-" {
		if file, err = os.Open(path); err != nil {
			return errors.Unwrap(err)
		}
		defer file.Close()
	}
	if term.IsTerminal(int(file.Fd())) {
		return errors.New("this is a terminal; pipe sound in, or name a file")
	}
	separator := ""
	request.WAV = file
	request.Stream = func(text string) error {
		_, err := fmt.Fprint(stdout, separator, printable(text))
		separator = " "
		return err
	}
	_, err = recognizer.TranscribeWAV(ctx, request)
	return err
}
