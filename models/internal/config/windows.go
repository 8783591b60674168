package config

import (
	"fmt"
	"math"

	"github.com/sapwood/sapwood/internal/checkpoint"
)

// setWindows gives the window to the layers from first on, or to those that
// layer_types marks.
func (s *settings) setWindows(c *checkpoint.Config, first int) error {
	if s.Window != nil {
		if *s.Window < 1 {
			return fmt.Errorf("sliding_window is %d, and must be positive or null", *s.Window)
		}
		for layer := max(first, 0); layer < c.Layers; layer++ {
			c.Windows[layer] = min(*s.Window, math.MaxInt32)
		}
	}
	if s.LayerTypes != nil && len(s.LayerTypes) != c.Layers {
		return fmt.Errorf("layer_types has %d entries, and num_hidden_layers is %d", len(s.LayerTypes), c.Layers)
	}
	for layer, kind := range s.LayerTypes {
		switch {
		case kind == "full_attention":
			c.Windows[layer] = 0
		case kind != "sliding_attention":
			return fmt.Errorf("the layer type %q is not supported; only full_attention and sliding_attention are", kind)
		case s.Window == nil:
			return fmt.Errorf("layer %d is sliding_attention, and the model has no window; set sliding_window and use_sliding_window", layer)
		}
	}
	return nil
}

// lastOfEvery marks the layers that end each period.
func lastOfEvery(period, layers int) []bool {
	marked := make([]bool, layers)
	for layer := range marked {
		marked[layer] = period > 0 && (layer+1)%period == 0
	}
	return marked
}

// layerTypes names each layer: the marked ones by the first type, and the rest by the second.
func layerTypes(marked []bool, first, second string) (types []string) {
	for _, isMarked := range marked {
		if isMarked {
			types = append(types, first)
		} else {
			types = append(types, second)
		}
	}
	return types
}

// setRecurrent marks the layers of the given type. The others must have full attention.
func setRecurrent(c *checkpoint.Config, types []string, recurrent string) error {
	c.Recurrent = make([]bool, len(types))
	for layer, kind := range types {
		if kind != recurrent && kind != "full_attention" {
			return fmt.Errorf("the layer type %q is not supported; only full_attention and %s are", kind, recurrent)
		}
		c.Recurrent[layer] = kind == recurrent
	}
	return nil
}
