package main

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/sapwood/sapwood"
)

type jsonScore struct {
	Text     string      `json:"text"`
	LogProb  float64     `json:"logprob"`
	Tokens   int         `json:"tokens"`
	PerToken []jsonToken `json:"per_token"`
}

func scoreCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "score --prompt TEXT COMPLETION...",
		Short: "Say how likely each completion is after a prompt",
		Long: `Prints each completion's log-probability in nats, its number of tokens and the
completion, in the order given. A completion is joined to the prompt as it is,
so a word usually starts with a space. Put -- before completions that start with a dash.`,
		Example: `  sapwood score --prompt "The capital of France is" " Paris" " Rome"
  sapwood score --prompt "2-3=" -- -1 1`,
		Args: cobra.MinimumNArgs(1),
	}
	model := addAnyModelFlags(command)
	layout := addPromptFlags(command, false)
	prompt := command.Flags().StringP("prompt", "p", "", "the text that the completions follow")
	endOfTurn := command.Flags().Bool("end-of-turn", false, "score the end of the turn after each completion")
	asJSON := command.Flags().Bool("json", false, "print JSON, with each token's value")
	_ = command.MarkFlagRequired("prompt") // it exists

	command.RunE = func(command *cobra.Command, completions []string) (err error) {
		model.useVisionIf(layout.images != nil)
		m, err := model.openAny(command.Context(), model.name)
		if err != nil {
			return err
		}
		defer closing(&err, m)
		scores, err := m.Score(command.Context(), sapwood.ScoreRequest{Prompt: layout.prompt(*prompt), Completions: completions, EndOfTurn: *endOfTurn})
		if err != nil {
			return err
		}
		if *asJSON {
			var out []jsonScore
			for _, s := range scores {
				out = append(out, jsonScore{s.Text, s.LogProb, len(s.Tokens), jsonTokens(s.Tokens)})
			}
			return printJSON(out)
		}
		for _, s := range scores {
			if _, err := fmt.Fprintf(stdout, "%.4f\t%d\t%q\n", s.LogProb, len(s.Tokens), s.Text); err != nil {
				return err
			}
		}
		return nil
	}
	return command
}
