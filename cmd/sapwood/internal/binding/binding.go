// Package binding reads --bind and files of bindings, which give a tree's nodes to programs and to ROS.
package binding

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/sapwood/sapwood/tree"
	"github.com/sapwood/sapwood/tree/btxml"
	"github.com/sapwood/sapwood/tree/ros"
)

type builder = func(*tree.Element) tree.Node

// A Set holds bindings. A later one replaces an earlier one of its ID.
type Set struct {
	// Report gets what the programs have to say. Set it first.
	Report func(id, line string)
	// ROS is all that the files say of ROS. It may be changed until Bind.
	ROS ros.Config

	programs map[string]builder
	unused   map[string]bool
	client   *ros.Client // nil if nothing is bound to ROS
}

// AddFile adds the bindings of a file's text. Its programs run in a folder, which their paths start from.
func (s *Set) AddFile(text, dir string) error {
	f := file{ROS: s.ROS} // what the file leaves out stays
	f.ROS.Nodes = nil
	if err := load(text, &f); err != nil {
		return err
	}
	nodes := f.ROS.Nodes
	f.ROS.Nodes = s.ROS.Nodes
	s.ROS = f.ROS
	if s.ROS.Nodes == nil {
		s.ROS.Nodes = map[string]ros.Binding{}
	}
	var mistakes []error
	for _, id := range slices.Sorted(maps.Keys(f.Programs)) {
		if _, isTwice := nodes[id]; isTwice {
			return fmt.Errorf("%s is bound both to a program and to ROS", id)
		}
		mistakes = append(mistakes, s.add(id, f.Programs[id], dir))
	}
	for id, binding := range nodes {
		s.Remove(id)
		s.ROS.Nodes[id] = binding
	}
	return errors.Join(mistakes...)
}

// AddFlag adds ID=COMMAND, or ID={SETTINGS} with those of a file, and returns the ID.
func (s *Set) AddFlag(flag string) (id string, err error) {
	id, text, _ := strings.Cut(flag, "=")
	id = strings.TrimSpace(id)
	text = strings.TrimSpace(text)
	var binding programBinding
	switch {
	case id == "" || text == "":
		return "", fmt.Errorf("%s: write it as ID=COMMAND, as in Lift=./lift.py", flag)
	case strings.HasPrefix(text, "{"):
		err = load(text, &binding)
	default:
		binding.Action, err = split(text)
	}
	if err != nil {
		return "", fmt.Errorf("%s: %w", id, err)
	}
	return id, s.add(id, binding, "")
}

func (s *Set) add(id string, binding programBinding, dir string) error {
	build, err := binding.builder(dir, s.Report)
	if err != nil {
		return fmt.Errorf("%s: %w", id, err)
	}
	if s.programs == nil {
		s.programs = map[string]builder{}
	}
	s.Remove(id)
	s.programs[id] = build
	return nil
}

// Remove takes back the binding of an ID, if it has one.
func (s *Set) Remove(id string) {
	delete(s.programs, id)
	delete(s.ROS.Nodes, id)
}

// Bind gives a registry the nodes. It starts nothing.
func (s *Set) Bind(registry *btxml.Registry) (err error) {
	if len(s.ROS.Nodes)+len(s.ROS.Entries) > 0 {
		if s.client, err = ros.New(s.ROS); err != nil {
			return fmt.Errorf("ros: %w", err)
		}
	}
	s.unused = map[string]bool{}
	bind := func(id string, build builder) {
		s.unused[id] = true
		registry.Bind(id, func(e *tree.Element) tree.Node {
			delete(s.unused, id)
			return build(e)
		})
	}
	for id, build := range s.programs {
		bind(id, build)
	}
	for id := range s.ROS.Nodes {
		bind(id, func(e *tree.Element) tree.Node { return s.client.Build(e) }) // Close replaces the client
	}
	return nil
}

// Unused returns the IDs of which the registry has built no node.
func (s *Set) Unused() []string { return slices.Sorted(maps.Keys(s.unused)) }

// Connect reaches ROS, if anything is bound to it, and has it write a board's entries.
func (s *Set) Connect(ctx context.Context, board *tree.Blackboard) error {
	if s.client == nil {
		return nil
	}
	return s.client.Connect(ctx, board)
}

// Close ends the goals that are left. A tree that is built afterwards can connect again.
func (s *Set) Close() error {
	if s.client == nil {
		return nil
	}
	closeErr := s.client.Close()
	var err error
	s.client, err = ros.New(s.ROS)
	return errors.Join(closeErr, err)
}
