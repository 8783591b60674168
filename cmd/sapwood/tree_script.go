package main

import (
	"context"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/sapwood/sapwood/tree"
	"github.com/sapwood/sapwood/tree/btxml"
	"github.com/sapwood/sapwood/tree/dialog"
)

func treeTestCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "test TREE SCRIPT...",
		Short: "Play scripted conversations, and exit with 1 at the first difference",
		Long: `Plays each script to a fresh copy of a tree that has a Conversation. A script has one step on a line:

  # a comment
  What's your age?     the agent says this; * stands for any text
  > fifteen            the user says this
  (silence 12s)        nobody speaks, on a simulated clock
  (end)                the conversation is over`,
		Args: cobra.MinimumNArgs(2),
	}
	r := newTreeRun(command)
	r.watch = &watchFlags{}
	command.RunE = func(command *cobra.Command, args []string) error { return r.test(command.Context(), args[0], args[1:]) }
	return command
}

func (r *treeRun) test(ctx context.Context, file string, names []string) (err error) {
	defer r.close(&err)
	needs, err := r.read(ctx, file)
	if err != nil {
		return err
	}
	if !needs.Channel {
		return fmt.Errorf("%s has no Conversation to play a script to", file)
	}
	if r.memory.resume != "" {
		return errors.New("a script is played to a fresh conversation; leave out --resume")
	}
	scripts := make([]*dialog.Script, len(names))
	for i, name := range names {
		text, err := readFile(ctx, name)
		if err != nil {
			return err
		}
		if scripts[i], err = dialog.ParseScript(text); err != nil {
			return fmt.Errorf("%s: %w", name, err)
		}
	}
	services := btxml.Agent{Speaker: captioner{}}
	model, err := r.addModel(ctx, needs, &services)
	if err != nil {
		return err
	}
	if err := r.prepareMemory(ctx, model); err != nil {
		return err
	}
	for i, script := range scripts {
		if err := r.play(ctx, script, services); err != nil {
			return fmt.Errorf("%s: %w", names[i], err)
		}
		fmt.Fprintf(stdout, "%s: ok\n", names[i])
	}
	return nil
}

func (r *treeRun) play(ctx context.Context, script *dialog.Script, services btxml.Agent) (err error) {
	if services.Dialog.History, err = r.memory.open(ctx, ""); err != nil {
		return err
	}
	defer closing(&err, services.Dialog.History)
	defer closing(&err, &r.bindings.Set)
	return script.Play(ctx, func(channel dialog.Channel, clock tree.Clock) (*tree.Tree, error) {
		services.Channel = channel
		built, err := r.build(services, clock)
		if err != nil {
			return nil, err
		}
		return built, r.bindings.Connect(ctx, built.Board())
	})
}
