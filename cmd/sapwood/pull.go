package main

import (
	"context"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/sapwood/sapwood/engine"
	"github.com/sapwood/sapwood/engine/speech"
	"github.com/sapwood/sapwood/internal/sound/voices"
	"github.com/sapwood/sapwood/models"
)

func pullCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "pull [MODEL, ENCODER or VOICE]...",
		Short: "Download models and voices, and print where they are",
		Long:  "Downloads what is not cached yet. With no names, it gets the default model, encoder and voice.",
	}
	update := command.Flags().Bool("update", false, "get a cached model's or voice's newest revision, and replace its damaged files")

	command.RunE = func(command *cobra.Command, names []string) error {
		if len(names) == 0 {
			names = []string{defaultModel, engine.DefaultEncoder, speech.DefaultVoice}
		}
		options := &models.Options{Update: *update, Progress: display.Report}
		for _, name := range names {
			path, err := pullAny(command.Context(), name, options)
			if err != nil {
				return err
			}
			if _, err := fmt.Fprintln(stdout, path); err != nil {
				return err
			}
		}
		return nil
	}
	return command
}

// pullAny tells a voice by its name, and the kinds of model by their configs.
func pullAny(ctx context.Context, name string, options *models.Options) (string, error) {
	if voices.IsName(name) {
		return speech.PullVoice(ctx, name, options)
	}
	path, err := models.Pull(ctx, name, options)
	if errors.Is(err, models.ErrEncoder) {
		return models.PullEncoder(ctx, name, options)
	}
	if !errors.Is(err, models.ErrWhisper) {
		return path, err
	}
	if path, err = models.PullWhisper(ctx, name, options); err != nil {
		return "", fmt.Errorf("%s: %w", name, err)
	}
	return path, nil
}
