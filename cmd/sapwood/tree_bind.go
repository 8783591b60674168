package main

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/sapwood/sapwood/cmd/sapwood/internal/binding"
	"github.com/sapwood/sapwood/tree/btxml"
	"github.com/sapwood/sapwood/tree/standin"
)

// bindFlags give a tree's nodes to programs, to ROS and to stand-ins.
type bindFlags struct {
	files, programs, standIns []string
	rosbridge                 string

	binding.Set
	named []string // the IDs of --bind
}

func addBindFlags(command *cobra.Command) *bindFlags {
	f := &bindFlags{}
	f.Report = func(id, line string) { fmt.Fprintf(os.Stderr, "%s: %s\n", id, line) }
	flags := command.Flags()
	flags.StringArrayVar(&f.programs, "bind", nil, "have a program do a node's work, as ID=COMMAND; may be repeated")
	flags.StringArrayVar(&f.files, "bindings", nil, "a YAML `file` that binds nodes to programs and to ROS; may be repeated")
	flags.StringVar(&f.rosbridge, "rosbridge", "", "the `URL` of rosbridge, in place of that of --bindings (default ws://localhost:9090)")
	flags.StringArrayVarP(&f.standIns, "stand-in", "s", nil, "stand in for a node, as ID or ID=STEP,STEP...; may be repeated")
	return f
}

// apply lets a stand-in replace a --bind, and that replace a file's binding.
func (f *bindFlags) apply(ctx context.Context, registry *btxml.Registry) error {
	for _, name := range f.files {
		text, err := readFile(ctx, name)
		if err != nil {
			return fmt.Errorf("--bindings: %w", err)
		}
		if err := f.AddFile(text, filepath.Dir(name)); err != nil {
			return fmt.Errorf("%s: %w", name, err)
		}
	}
	for _, flag := range f.programs {
		id, err := f.AddFlag(flag)
		if err != nil {
			return fmt.Errorf("--bind %w", err)
		}
		f.named = append(f.named, id)
	}
	for _, flag := range f.standIns {
		id, steps, _ := strings.Cut(flag, "=")
		build, err := standin.New(cmp.Or(steps, "success"), func(line string) { fmt.Fprintln(stdout, printable(line)) })
		if err != nil {
			return fmt.Errorf("--stand-in %s: %w", id, err)
		}
		f.Remove(id)
		registry.StandIn(id, build)
	}
	f.ROS.URL = cmp.Or(f.rosbridge, f.ROS.URL)
	return f.Bind(registry)
}

// checkUse looks for misspelt IDs, once the tree has been built. A file's are no error, since
// one file may serve all of a robot's trees.
func (f *bindFlags) checkUse() error {
	unused := f.Unused()
	for _, id := range f.named {
		if slices.Contains(unused, id) {
			return fmt.Errorf("--bind: the tree has no node %s", id)
		}
	}
	if len(unused) > 0 {
		notice("bound, but not in this tree: %s", printable(strings.Join(unused, ", ")))
	}
	return nil
}
