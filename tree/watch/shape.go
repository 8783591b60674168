package watch

import (
	"github.com/sapwood/sapwood/tree"
	"github.com/sapwood/sapwood/tree/internal/port"
)

// A shape is what never changes about a place. A page gets them once.
type shape struct {
	Parent int         `json:"parent"` // -1 at the root
	Kind   string      `json:"kind"`
	Name   string      `json:"name"`
	Path   string      `json:"path"`
	Ports  []shownPort `json:"ports,omitempty"`
}

type shownPort struct {
	Name    string `json:"name"`
	Text    string `json:"text"`              // as in a file
	LeftOut bool   `json:"leftOut,omitempty"` // its text is then the default, if it has one
	Link    *int   `json:"link,omitempty"`    // where a frame's Linked has its entry's value
}

// A link is an entry as a port names it. Only the board knows which entry that is in a subtree.
type link struct {
	board *tree.Blackboard
	entry string
}

// An outline is the shapes of a tree's places, and the entries that their ports name.
type outline struct {
	shapes []shape
	links  []link
}

func outlineOf(watched *tree.Tree) outline {
	var o outline
	indices := map[link]*int{}
	for _, place := range watched.Places() {
		s := shapeOf(place)
		for i, p := range s.Ports {
			named := link{place.Board(), port.Entry(p.Name, p.Text)}
			if named.entry != "" && indices[named] == nil && len(o.links) < maxEntries {
				indices[named] = new(len(o.links))
				o.links = append(o.links, named)
			}
			s.Ports[i].Link = indices[named]
		}
		o.shapes = append(o.shapes, s)
	}
	return o
}

func shapeOf(place *tree.Place) shape {
	node := place.Node()
	s := shape{Parent: -1, Kind: node.Kind(), Name: node.Name(), Path: place.Path()}
	if place.Parent() != nil {
		s.Parent = place.Parent().ID()
	}
	given := map[string]bool{}
	for name, text := range node.Ports() {
		given[name] = true
		s.Ports = append(s.Ports, shownPort{Name: name, Text: clip(text, maxValue)})
	}
	model, _ := node.Model()
	if model == nil {
		return s
	}
	for _, declared := range model.Ports {
		if spec := declared.Untyped(); !given[spec.Name] && spec.Direction != port.Code {
			s.Ports = append(s.Ports, shownPort{Name: spec.Name, Text: clip(spec.Fallback, maxValue), LeftOut: true})
		}
	}
	return s
}
