package config

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"math"

	"github.com/sapwood/sapwood/internal/checkpoint"
)

type ropeSettings struct {
	Theta      float32                    `json:"rope_theta"`
	Fraction   float32                    `json:"partial_rotary_factor"`
	Scaling    map[string]json.RawMessage `json:"rope_scaling"`    // transformers 4
	Parameters map[string]json.RawMessage `json:"rope_parameters"` // transformers 5
}

// rope is what either of those objects holds.
type rope struct {
	Type     string  `json:"rope_type"`
	OldType  string  `json:"type"`
	Theta    float32 `json:"rope_theta"`
	Fraction float32 `json:"partial_rotary_factor"`
	Factor   float32 `json:"factor"`
	// For llama3: waves that fit the Original context fewer than Low times are
	// slowed by Factor, and those that fit more than High times are left alone.
	Low      float32 `json:"low_freq_factor"`
	High     float32 `json:"high_freq_factor"`
	Original float32 `json:"original_max_position_embeddings"`
}

func (s *ropeSettings) rope(context int) (rope, error) {
	r := rope{Theta: s.Theta, Fraction: s.Fraction, Original: float32(context)}
	given := s.Scaling
	if len(given) == 0 {
		given = s.Parameters
	}
	if given["full_attention"] != nil || given["sliding_attention"] != nil {
		return r, errors.New("rope_parameters that differ by layer type are not supported")
	}
	text, err := json.Marshal(given)
	if err == nil {
		err = json.Unmarshal(text, &r)
	}
	switch {
	case err != nil:
		return r, fmt.Errorf("rope_scaling or rope_parameters: %w", err)
	case r.Theta < 1:
		return r, fmt.Errorf("rope_theta is %g, and must be at least 1", r.Theta)
	case r.Fraction <= 0 || r.Fraction > 1:
		return r, fmt.Errorf("partial_rotary_factor is %g, and must be above 0 and at most 1", r.Fraction)
	}
	return r, nil
}

func (s *ropeSettings) frequencies(c *checkpoint.Config, partial bool) ([]float32, error) {
	r, err := s.rope(c.Context)
	if err != nil {
		return nil, err
	}
	rotated := int(float32(c.HeadSize) * r.Fraction)
	if rotated%2 != 0 || r.Fraction != 1 && !partial {
		return nil, fmt.Errorf("partial_rotary_factor %g is not supported in this model", r.Fraction)
	}
	scale, err := r.scaling()
	if err != nil {
		return nil, err
	}
	frequencies := PlainFrequencies(r.Theta, rotated)
	for i, plain := range frequencies {
		frequencies[i] = scale(plain)
	}
	return frequencies, nil
}

// PlainFrequencies are rope's, before any scaling. They are rounded to float32
// wherever transformers does: the position multiplies any difference.
func PlainFrequencies(theta float32, headSize int) []float32 {
	frequencies := make([]float32, headSize/2)
	for i := range frequencies {
		exponent := float32(2*i) / float32(headSize)
		frequencies[i] = 1 / float32(math.Pow(float64(theta), float64(exponent)))
	}
	return frequencies
}

func (r *rope) scaling() (func(frequency float32) float32, error) {
	switch kind := cmp.Or(r.Type, r.OldType, "default"); {
	case kind == "default":
		return func(frequency float32) float32 { return frequency }, nil
	case kind != "linear" && kind != "llama3":
		return nil, fmt.Errorf("the rope type %q is not supported; only default, linear and llama3 are", kind)
	case r.Factor < 1:
		return nil, fmt.Errorf("%s rope scaling needs a factor of at least 1", kind)
	case kind == "linear":
		return func(frequency float32) float32 { return frequency / r.Factor }, nil
	case r.Low <= 0 || r.High < r.Low || r.Original < 1:
		return nil, errors.New("llama3 rope scaling needs 0 < low_freq_factor <= high_freq_factor, and a positive original_max_position_embeddings")
	}
	return r.llama3, nil
}

func (r *rope) llama3(frequency float32) float32 {
	waves := r.Original / (2 * math.Pi / frequency)
	switch {
	case waves >= r.High:
		return frequency
	case waves <= r.Low:
		return frequency / r.Factor
	}
	blend := (waves - r.Low) / (r.High - r.Low)
	// The conversion forbids a fused multiply-add, so every CPU agrees.
	return (1-blend)*frequency/r.Factor + float32(blend*frequency)
}
