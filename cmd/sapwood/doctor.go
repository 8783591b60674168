package main

import (
	"fmt"
	"strings"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"github.com/sapwood/sapwood/cmd/sapwood/internal/doctor"
)

func doctorCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "doctor",
		Short: "Check the CPU, GPU, libraries, sound devices and caches",
		Long: `Tries each, and says how to fix what is wrong. The exit status is 1 if there is a
problem. Having no GPU, sound device or cached model is not one.`,
		Args: cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			findings := doctor.Run(command.Context())
			if err := command.Context().Err(); err != nil {
				return err
			}
			fmt.Fprintln(stdout, "sapwood", version())
			table := tabwriter.NewWriter(stdout, 0, 0, 2, ' ', 0)
			var problems []string
			for _, f := range findings {
				fmt.Fprintf(table, "%s\t%s\t%s\n", f.State, f.Subject, strings.ReplaceAll(printable(f.Detail), "\n", "; "))
				if f.Fix != "" {
					fmt.Fprintf(table, "\t\tfix: %s\n", printable(f.Fix))
				}
				if f.State == doctor.Problem {
					problems = append(problems, f.Subject)
				}
			}
			if err := table.Flush(); err != nil || len(problems) == 0 {
				return err
			}
			return fmt.Errorf("there is a problem with %s", strings.Join(problems, ", "))
		},
	}
}
