package main

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/sapwood/sapwood/engine"
)

func packCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "pack MODEL FILE",
		Short: "Convert a model into one file that opens anywhere",
		Long:  "The file holds the weights, the tokenizer and the chat template. Give it as --model, or as --encoder if it is one, on any CPU or GPU: it needs no conversion, no cache and no network.",
		Example: `  sapwood pack HuggingFaceTB/SmolLM2-360M-Instruct robot.sapwood
  sapwood generate -m robot.sapwood "Say hello"`,
		Args: cobra.ExactArgs(2),
	}
	options := &engine.PackOptions{Progress: display.Report}
	command.Flags().IntVar(&options.Bits, "bits", 0, "bits in a weight: 4, 8 or 16 (default 4, 8 for an encoder, or what a GGUF file calls for)")
	command.Flags().IntVar(&options.Threads, "threads", 0, "CPU threads (default: one for each core)")

	command.RunE = func(command *cobra.Command, args []string) error {
		if err := engine.Pack(command.Context(), args[0], args[1], options); err != nil {
			return err
		}
		_, err := fmt.Fprintln(stdout, args[1])
		return err
	}
	return command
}
