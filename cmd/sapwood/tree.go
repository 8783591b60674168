package main

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/sapwood/sapwood/tree"
	"github.com/sapwood/sapwood/tree/btxml"
)

func treeCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "tree",
		Short: "Check, draw, run and test behavior trees in BehaviorTree.CPP's XML",
		Args:  cobra.NoArgs,
		RunE:  func(command *cobra.Command, _ []string) error { return command.Help() },
	}
	command.AddCommand(treeCheckCommand(), treeDrawCommand(), treeRunCommand(), treeTestCommand(), treeNodesCommand())
	return command
}

// nodeFiles are the files that describe a robot's own nodes.
type nodeFiles []string

func addNodesFlag(command *cobra.Command) *nodeFiles {
	return (*nodeFiles)(command.Flags().StringArray("nodes", nil, "a file, or a folder of them, with your own node models or subtrees; may be repeated"))
}

func addTreeFlag(command *cobra.Command) *string {
	return command.Flags().String("tree", "", "the ID of the tree (default: the file's main one)")
}

func (files nodeFiles) registry() (*btxml.Registry, error) {
	warned := map[btxml.Error]bool{} // a run builds its tree more than once
	registry := &btxml.Registry{OnWarning: func(warning *btxml.Error) {
		if !warned[*warning] {
			fmt.Fprintln(os.Stderr, "warning:", printable(warning.Error()))
		}
		warned[*warning] = true
	}}
	registry.Add(btxml.Agent{}.Models()...)
	for _, name := range files {
		if err := declare(registry, name); err != nil {
			return nil, err
		}
	}
	return registry, nil
}

// declare takes a file, or the .xml files directly in a folder.
func declare(registry *btxml.Registry, path string) error {
	names := []string{path}
	if entries, err := os.ReadDir(path); err == nil {
		names = nil
		for _, entry := range entries {
			if strings.EqualFold(filepath.Ext(entry.Name()), ".xml") {
				names = append(names, filepath.Join(path, entry.Name()))
			}
		}
	}
	for _, name := range names {
		document, err := btxml.ReadFile(name)
		if err != nil {
			return err
		}
		registry.Declare(document)
	}
	return nil
}

func (files nodeFiles) read(name string) (*btxml.Registry, *btxml.Document, error) {
	registry, err := files.registry()
	if err != nil {
		return nil, nil, err
	}
	document, err := btxml.ReadFile(name)
	return registry, document, err
}

func treeCheckCommand() *cobra.Command {
	command := &cobra.Command{
		Use:     "check [--nodes MODELS.xml] [-s ID] FILE...",
		Short:   "Find the mistakes in trees, and exit with 1 if there are any",
		Example: "  sapwood tree check --nodes nav2_tree_nodes.xml behavior_trees/*.xml\n  sapwood tree check -s '*' patrol.xml",
		Args:    cobra.MinimumNArgs(1),
	}
	nodes := addNodesFlag(command)
	standIns := command.Flags().StringArrayP("stand-in", "s", nil, "pass a node as run does with a stand-in, or with * all that have no code")
	command.RunE = func(_ *cobra.Command, names []string) error {
		registry, err := nodes.registry()
		if err != nil {
			return err
		}
		for _, flag := range *standIns {
			id, _, _ := strings.Cut(flag, "=")
			registry.Bind(id, func(e *tree.Element) tree.Node { return tree.Sequence("", e.Children...) })
		}
		failed := 0
		for _, name := range names {
			document, err := btxml.ReadFile(name)
			if err == nil {
				err = registry.Check(document)
			}
			if err != nil {
				failed++
				fmt.Fprintln(stdout, printable(err.Error()))
			} else {
				fmt.Fprintf(stdout, "%s: ok\n", name)
			}
		}
		if failed > 0 {
			return fmt.Errorf("%d of %d files failed the check", failed, len(names))
		}
		return nil
	}
	return command
}

func treeDrawCommand() *cobra.Command {
	command := &cobra.Command{
		Use:     "draw [--format text|mermaid|svg] [-o FILE] FILE",
		Short:   "Draw a tree as text, Mermaid or SVG",
		Example: "  sapwood tree draw -o patrol.svg patrol.xml",
		Args:    cobra.ExactArgs(1),
	}
	nodes, id := addNodesFlag(command), addTreeFlag(command)
	format := command.Flags().StringP("format", "f", "", "text, mermaid or svg (default: svg for a .svg file, mermaid for .mmd, or else text)")
	output := command.Flags().StringP("output", "o", "", "write a file instead of standard output")
	command.RunE = func(_ *cobra.Command, args []string) error {
		registry, document, err := nodes.read(args[0])
		if err != nil {
			return err
		}
		extension := strings.ToLower(filepath.Ext(*output))
		switch {
		case extension == ".xml":
			return fmt.Errorf("a drawing would overwrite %s; end its name in .svg, .mmd or .txt", *output)
		case *format != "":
		case extension == ".svg":
			*format = "svg"
		case extension == ".mmd":
			*format = "mermaid"
		default:
			*format = "text"
		}
		var drawing bytes.Buffer
		if err := registry.Draw(&drawing, document, *id, *format); err != nil {
			return err
		} else if *output != "" {
			return os.WriteFile(*output, drawing.Bytes(), 0o666)
		}
		_, err = drawing.WriteTo(stdout)
		return err
	}
	return command
}

func treeNodesCommand() *cobra.Command {
	command := &cobra.Command{
		Use:     "nodes [--xml] [ID...]",
		Short:   "List the nodes that a tree can use, or export them for Groot2's palette",
		Example: "  sapwood tree nodes Select Say\n  sapwood tree nodes --xml > sapwood_nodes.xml",
	}
	nodes := addNodesFlag(command)
	asXML := command.Flags().Bool("xml", false, "write a <TreeNodesModel> for Groot2 to import")
	command.RunE = func(_ *cobra.Command, ids []string) error {
		registry, err := nodes.registry()
		switch {
		case err != nil:
			return err
		case *asXML && len(ids) > 0:
			return errors.New("--xml writes every node; leave out the IDs")
		case *asXML:
			return registry.WritePalette(stdout)
		}
		models := registry.Models()
		for _, id := range ids {
			if !slices.ContainsFunc(models, func(m btxml.Model) bool { return m.ID == id }) {
				return fmt.Errorf("there is no node %s; leave out the ID to list them all", id)
			}
		}
		for _, model := range models {
			if len(ids) == 0 || slices.Contains(ids, model.ID) {
				fmt.Fprintln(stdout, printable(strings.TrimSuffix(fmt.Sprintf("%s (%v): %s", model.ID, model.Category, model.Description), ": ")))
				for _, port := range model.Ports {
					fmt.Fprintln(stdout, "    "+printable(port.String()))
				}
			}
		}
		return nil
	}
	return command
}
