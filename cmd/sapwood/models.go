package main

import (
	"fmt"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"github.com/sapwood/sapwood/models"
)

func modelsCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "models",
		Short: "List the cached models and voices, or remove some",
		Long:  "The downloads are in the Hugging Face cache, which other programs share.",
		Args:  cobra.NoArgs,
	}
	asJSON := command.Flags().Bool("json", false, "print JSON")
	command.RunE = func(command *cobra.Command, _ []string) error {
		entries, err := models.List(command.Context())
		switch {
		case err != nil:
			return err
		case *asJSON:
			return printJSON(entries)
		case len(entries) == 0:
			notice(`nothing is cached; "sapwood pull" gets the default model, encoder and voice`)
			return nil
		}
		table := tabwriter.NewWriter(stdout, 0, 0, 2, ' ', 0)
		fmt.Fprintln(table, "name\tkind\tdownload\tconverted\tkept")
		for _, entry := range entries {
			fmt.Fprintf(table, "%s\t%s\t%s\t%s\t%s\n", printable(entry.Name), entry.Kind,
				onDisk(entry.Bytes), onDisk(entry.ConvertedBytes), onDisk(entry.KeptBytes))
		}
		return table.Flush()
	}
	command.AddCommand(modelsRemoveCommand())
	return command
}

func modelsRemoveCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "remove NAME...",
		Aliases: []string{"rm"},
		Short:   "Remove cached models and voices, with their converted weights",
		Long: `Each name is one line of "sapwood models". Other revisions, quantisations and voices
stay, and so do your own files. If one name is wrong, nothing is removed.`,
		Example: "  sapwood models remove HuggingFaceTB/SmolLM2-135M-Instruct en_US-john-medium",
		Args:    cobra.MinimumNArgs(1),
		RunE: func(command *cobra.Command, names []string) error {
			freed, err := models.Remove(command.Context(), names...)
			if err == nil {
				_, err = fmt.Fprintln(stdout, "freed", onDisk(freed))
			}
			return err
		},
	}
}

func onDisk(bytes int64) string {
	switch size := float64(bytes); {
	case size >= 999.5e6:
		return fmt.Sprintf("%.1f GB", size/1e9)
	case size >= 999.5e3:
		return fmt.Sprintf("%.0f MB", size/1e6)
	case size >= 1e3:
		return fmt.Sprintf("%.0f kB", size/1e3)
	}
	return fmt.Sprintf("%d B", bytes)
}
