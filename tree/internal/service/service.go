// Package service has the ports that no file gives. A Go constructor gives a node its model
// or its voice as an argument, and for a file they come from the fields of a btxml.Agent.
package service

import (
	"github.com/sapwood/sapwood"
	"github.com/sapwood/sapwood/tree"
	"github.com/sapwood/sapwood/tree/internal/port"
)

// The services that several nodes use. Each has the name of its field in btxml.Agent.
var (
	Chooser     = New[sapwood.Chooser]("Chooser")
	Generator   = New[sapwood.Generator]("Generator")
	Scorer      = New[sapwood.Scorer]("Scorer")
	TextScorer  = New[sapwood.TextScorer]("TextScorer")
	Speaker     = New[sapwood.Speaker]("Speaker")
	Listener    = New[sapwood.Listener]("Listener")
	Transcriber = New[sapwood.Transcriber]("Transcriber")
	Lines       = New[<-chan string]("Lines")
)

// New returns a port for a service. A written tree leaves it out.
func New[T any](name string) tree.Port[T] {
	return tree.Port[T]{Spec: port.New[T](name, "", port.Service)}
}

// Code returns a port for what only Go can give, such as a function. A node that is given
// it cannot be written. An error in its place is a mistake of the node.
func Code[T any](name string) tree.Port[T] {
	p := tree.Constant[T](name, "").Default("")
	p.Direction = port.Code
	return p
}

// Examples marks a port that gives the Chooser examples, for which an encoder is of use.
func Examples[T any](p tree.Port[T]) tree.Port[T] {
	p.Needs = "Chooser.Examples"
	return p
}
