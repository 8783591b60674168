// Command sapwood decides, chats, scores and speaks with local models.
// Results go to standard output, and progress to standard error.
package main

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/sapwood/sapwood/cmd/sapwood/internal/progress"
	"github.com/sapwood/sapwood/engine/openai"
	"github.com/sapwood/sapwood/labelled"
)

// display shows downloads and conversions.
var display = progress.New(os.Stderr)

func main() { os.Exit(run()) }

// run returns 0, or 1 for a failure, 2 for a wrong command line and 130 after Ctrl-C.
func run() int {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	context.AfterFunc(ctx, stop) // a second Ctrl-C kills
	ctx, stdout.stop = context.WithCancel(ctx)
	slog.SetDefault(slog.New(slog.NewTextHandler(os.Stderr, &slog.HandlerOptions{ReplaceAttr: withoutTime})))

	root := &cobra.Command{
		Use:           "sapwood",
		Short:         "Decisions, replies and speech from local models",
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	root.SetOut(stdout)
	parsed := false
	root.PersistentPreRunE = func(command *cobra.Command, _ []string) error {
		err := errors.Join(command.ValidateRequiredFlags(), command.ValidateFlagGroups())
		parsed = err == nil
		return err
	}
	root.AddCommand(
		decideCommand(), chatCommand(), scoreCommand(), classifyCommand(), generateCommand(), likelihoodCommand(),
		treeCommand(), serveCommand(),
		sayCommand(), transcribeCommand(), devicesCommand(),
		pullCommand(), packCommand(), modelsCommand(), benchCommand(), doctorCommand(),
	)
	addVersion(root)
	addCompletions(root) // after every command is added

	command, err := root.ExecuteContextC(ctx)
	display.Finish()
	switch {
	case stdout.err() != nil:
		notice("the output was not written: %v", stdout.err())
		return 1
	case err == nil:
		return 0
	case ctx.Err() != nil:
		fmt.Fprintln(os.Stderr)
		return 130
	case !parsed:
		notice("%v\nRun '%s --help' for usage.", err, command.CommandPath())
		return 2
	}
	notice("%v%s", err, remedy(err))
	return 1
}

// remedy names the flags or variables that mend an error, which a library does not know of.
func remedy(err error) string {
	if refusal, ok := errors.AsType[*openai.Error](err); ok && refusal.Status == http.StatusUnauthorized {
		return ": set SAPWOOD_REMOTE_KEY to ADDRESS=KEY, or for those services OPENAI_API_KEY or HF_TOKEN"
	}
	if errors.Is(err, labelled.ErrColumns) {
		return "; give it a header, or name the columns with --text-column and --label-column"
	}
	return ""
}

// notice tells the user something that is not a result.
func notice(format string, args ...any) { fmt.Fprintf(os.Stderr, "sapwood: "+format+"\n", args...) }

func withoutTime(_ []string, a slog.Attr) slog.Attr {
	if a.Key == slog.TimeKey {
		return slog.Attr{}
	}
	return a
}
