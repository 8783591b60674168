package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/sapwood/sapwood/tree/dialog"
	"github.com/sapwood/sapwood/tree/dialog/sqlite"
)

// memoryFlags say how a conversation is remembered.
type memoryFlags struct {
	kind               memoryKind
	turns              uint16
	summariser, prompt string
	resume, database   string

	options dialog.HistoryOptions
	db      *sqlite.DB
}

type memoryKind string

func (k *memoryKind) String() string { return string(*k) }
func (k *memoryKind) Type() string   { return "kind" }

func (k *memoryKind) Set(text string) error {
	if !slices.Contains([]string{"auto", "summary", "window", "plain"}, text) {
		return errors.New("choose auto, summary, window or plain")
	}
	*k = memoryKind(text)
	return nil
}

func addMemoryFlags(command *cobra.Command) *memoryFlags {
	f := &memoryFlags{}
	flags := command.Flags()
	flags.Var(&f.kind, "memory", "what to remember: auto (the default: every word that fits, and a summary of the rest), summary, window or plain")
	flags.Uint16Var(&f.turns, "memory-turns", 0, "the turns between the summaries of --memory summary (default 3), or in the window (default 16)")
	flags.StringVar(&f.summariser, "summary-model", "", "the model that summarises (default: the one that replies)")
	flags.StringVar(&f.prompt, "summary-prompt", "", "replace the instruction for a summary")
	flags.StringVar(&f.resume, "resume", "", "save the conversation under this name, and go on with it if it exists")
	flags.StringVar(&f.database, "database", "", "the SQLite file for --resume (default ~/.local/share/sapwood/conversations.db)")
	return f
}

// check settles the kind of memory, and refuses the flags that do not go with it.
func (f *memoryFlags) check() error {
	if f.kind == "" && f.turns > 0 {
		f.kind = "summary"
	}
	f.kind = cmp.Or(f.kind, "auto")
	summarises := f.kind == "auto" || f.kind == "summary"
	switch {
	case f.database != "" && f.resume == "":
		return errors.New("--database needs --resume NAME")
	case !summarises && f.summariser+f.prompt != "":
		return errors.New("--summary-model and --summary-prompt need --memory summary or auto")
	case (f.kind == "plain" || f.kind == "auto") && f.turns > 0:
		return fmt.Errorf("--memory %s keeps every turn that fits; for --memory-turns, choose summary or window", f.kind)
	}
	return nil
}

// historyOptions has no summaries if there is no model.
func (c *chat) historyOptions(ctx context.Context, model *treeModel) (_ dialog.HistoryOptions, err error) {
	f := c.memory
	switch {
	case f.kind == "plain":
		return dialog.HistoryOptions{Window: dialog.AllTurns}, nil
	case f.kind == "auto" && model == nil:
		return dialog.HistoryOptions{}, nil
	case f.kind == "window", model == nil:
		return dialog.HistoryOptions{Window: cmp.Or(int(f.turns), 16)}, nil
	}
	if f.summariser != "" {
		if model, err = c.openModel(ctx, f.summariser); err != nil {
			return dialog.HistoryOptions{}, err
		}
	}
	options := dialog.HistoryOptions{Summarizer: model, Every: int(f.turns), Prompt: f.prompt}
	if f.kind == "auto" {
		options.Every = dialog.WhenFull
	}
	return options, nil
}

// prepareMemory opens what all conversations share.
func (c *chat) prepareMemory(ctx context.Context, model *treeModel) (err error) {
	f := c.memory
	if f.kind == "" && c.watch != nil && c.watch.replayVersion == 1 {
		f.kind = "summary" // the default when it was recorded, without which its prompts would differ
	}
	if err := f.check(); err != nil {
		return err
	}
	if f.options, err = c.historyOptions(ctx, model); err != nil {
		return err
	}
	if model != nil && model.engine != nil && f.kind != "window" {
		f.options.Embedder = model.engine
	}
	if f.resume == "" {
		return nil
	}
	if f.database == "" {
		if f.database, err = defaultDatabase(); err != nil {
			return fmt.Errorf("%w; give --database", err)
		}
	}
	if f.db, err = sqlite.Open(ctx, f.database); err == nil {
		c.opened = append(c.opened, f.db)
	}
	return err
}

func defaultDatabase() (string, error) {
	data := os.Getenv("XDG_DATA_HOME")
	if data == "" {
		home, err := os.UserHomeDir()
		if err != nil {
			return "", err
		}
		data = filepath.Join(home, ".local", "share")
	}
	return filepath.Join(data, "sapwood", "conversations.db"), os.MkdirAll(filepath.Join(data, "sapwood"), 0o700)
}

func (f *memoryFlags) open(ctx context.Context, name string) (*dialog.History, error) {
	options := f.options
	if f.db != nil {
		options.Store = f.db.Conversation(name)
	}
	return dialog.OpenHistory(ctx, &options)
}

// openHistory opens that of the only conversation.
func (c *chat) openHistory(ctx context.Context, model *treeModel) (*dialog.History, error) {
	if err := c.prepareMemory(ctx, model); err != nil {
		return nil, err
	}
	history, err := c.memory.open(ctx, c.memory.resume)
	if err != nil {
		return nil, err
	}
	c.opened = append(c.opened, history)
	if len(history.Load()) > 0 {
		notice("going on with %q", c.memory.resume)
	}
	return history, nil
}

// readTurns passes on a line of standard input each time that ready has been called,
// or if eager, as soon as it comes. It carries out /memory and /clear itself.
func readTurns(ctx context.Context, history *dialog.History, eager bool) (_ <-chan string, ready func(), readErr func() error) {
	lines, readErr := readLines()
	turns, wanted := make(chan string), make(chan struct{}, 1)
	prompt := func() {
		if term.IsTerminal(int(os.Stdin.Fd())) {
			fmt.Fprint(os.Stderr, "\n> ")
		}
	}
	go func() {
		defer close(turns)
		<-wanted
		for line := range lines {
			if err := obey(ctx, history, line); errors.Is(err, errNoCommand) {
				for sent := false; !sent; { // any earlier signal is not for the line after this
					select {
					case turns <- line:
						sent = true
					case <-wanted:
					}
				}
				if !eager {
					<-wanted
				}
			} else if prompt(); err != nil {
				notice("%v", err)
			}
		}
	}()
	return turns, func() {
		prompt()
		select {
		case wanted <- struct{}{}:
		default:
		}
	}, readErr
}

var errNoCommand = errors.New("the line is a message")

func obey(ctx context.Context, history *dialog.History, line string) error {
	switch strings.ToLower(strings.TrimSpace(line)) {
	case "":
		return nil
	case "/memory":
		err := history.Wait(ctx)
		messages := history.Load()
		for _, m := range messages {
			fmt.Fprintf(stdout, "%s: %s\n", strings.Replace(string(m.Role), "system", "summary", 1), printable(m.Content))
		}
		if len(messages) == 0 {
			fmt.Fprintln(stdout, "The memory is empty.")
		}
		return err
	case "/clear":
		err := history.Clear(ctx)
		if err == nil {
			notice("the memory is cleared")
		}
		return err
	}
	return errNoCommand
}
