package watch

import "github.com/sapwood/sapwood/tree"

// A shape is what never changes about a place. A page gets them once.
type shape struct {
	Parent     int         `json:"parent"` // -1 at the root
	Kind       string      `json:"kind"`
	Name       string      `json:"name"`
	Path       string      `json:"path"`
	Parameters [][2]string `json:"parameters,omitempty"`
}

func shapeOf(place *tree.Place) shape {
	s := shape{Parent: -1, Kind: place.Node().Kind(), Name: place.Node().Name(), Path: place.Path()}
	if place.Parent() != nil {
		s.Parent = place.Parent().ID()
	}
	for name, text := range place.Node().Ports() {
		s.Parameters = append(s.Parameters, [2]string{name, clip(text, maxValue)})
	}
	return s
}
