package config

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/sapwood/sapwood/internal/checkpoint"
	"github.com/sapwood/sapwood/internal/op"
)

// CheckSizes refuses sizes that no model has, by their names in config.json. It comes
// before anything is made in those sizes.
func CheckSizes(c *checkpoint.Config) error {
	err := checkRanges([]size{
		{"num_hidden_layers", c.Layers, 1 << 10},
		{"hidden_size", c.Width, 1 << 16},
		{"intermediate_size", c.Hidden, 1 << 18},
		{"num_attention_heads", c.Heads, 1 << 10},
		{"num_key_value_heads", c.KVHeads, 1 << 10},
		{"head_dim", c.HeadSize, 1 << 10},
		{"vocab_size", c.Vocabulary, 1 << 22},
		{"max_position_embeddings", c.Context, 1 << 24},
	})
	switch {
	case err != nil:
		return err
	case c.Heads%c.KVHeads != 0:
		return fmt.Errorf("num_key_value_heads is %d, and must divide num_attention_heads, which is %d", c.KVHeads, c.Heads)
	case c.HeadSize%2 != 0:
		return fmt.Errorf("head_dim is %d, and must be even", c.HeadSize)
	case !(c.NormEpsilon > 0 && c.NormEpsilon < 1):
		return errors.New("rms_norm_eps must be between 0 and 1")
	}
	return nil
}

// Check holds a whole config, from a file of any format, to what the decoder relies on.
func Check(c *checkpoint.Config) error {
	if err := CheckSizes(c); err != nil {
		return err
	}
	pairs := c.HeadSize / 2
	switch {
	case len(c.RopeFrequencies) < 1, len(c.RopeFrequencies) > pairs, len(c.Windows) != c.Layers,
		c.WindowFrequencies != nil && len(c.WindowFrequencies) != len(c.RopeFrequencies),
		c.Unrotated != nil && len(c.Unrotated) != c.Layers:
		return errors.New("its rope or its windows do not fit its layers")
	case slices.ContainsFunc(slices.Concat(c.RopeFrequencies, c.WindowFrequencies), impossibleAngle):
		return errors.New("the rope's base or scaling is impossible")
	case slices.Min(c.Windows) < 0, slices.Max(c.Windows) > math.MaxInt32:
		return errors.New("it has an impossible window")
	case c.Recurrent == nil:
		return nil
	case len(c.Recurrent) != c.Layers:
		return fmt.Errorf("it gives the types of %d layers, and has %d", len(c.Recurrent), c.Layers)
	case !slices.Contains(c.Recurrent, false):
		return errors.New("a model with no layer of full_attention is not supported")
	}
	return checkRecurrent(c)
}

func impossibleAngle(radians float32) bool { return !(radians >= 0 && radians <= math.Pi) }

func checkRecurrent(c *checkpoint.Config) error {
	if c.Delta == (op.DeltaShape{}) {
		return checkRanges([]size{{"conv_L_cache", c.Taps, op.MaxTaps}})
	}
	d := c.Delta
	err := checkRanges([]size{
		{"linear_conv_kernel_dim", c.Taps, op.MaxTaps},
		{"linear_num_key_heads", d.KeyHeads, 1 << 10},
		{"linear_num_value_heads", d.ValueHeads, 1 << 10},
		{"linear_key_head_dim", d.KeySize, op.MaxDeltaSize},
		{"linear_value_head_dim", d.ValueSize, op.MaxDeltaSize},
	})
	if err == nil && d.ValueHeads%d.KeyHeads != 0 {
		return fmt.Errorf("linear_num_key_heads is %d, and must divide linear_num_value_heads, which is %d", d.KeyHeads, d.ValueHeads)
	}
	return err
}

// A size is a key's value, which must be from 1 to a limit.
type size struct {
	key          string
	value, limit int
}

func checkRanges(sizes []size) error {
	for _, size := range sizes {
		if size.value < 1 || size.value > size.limit {
			return fmt.Errorf("%s is %d, and must be from 1 to %d", size.key, size.value, size.limit)
		}
	}
	return nil
}
