package gguf

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/sapwood/sapwood/internal/checkpoint"
	"github.com/sapwood/sapwood/models/internal/config"
)

const ropeDivisors = "rope_freqs.weight"

// Model returns the model as transformers would have it. Closing its tensors closes
// the file.
func (f *File) Model() (checkpoint.Config, checkpoint.Tensors, error) {
	family, err := f.family()
	if err != nil {
		return checkpoint.Config{}, nil, err
	}
	c, err := f.config(family)
	if err != nil {
		return c, nil, err
	}
	f.dropDrafting(&c)
	w := &weights{Files: f.Files, tensors: f.tensors, names: tensorNames(family, &c)}
	for layer := range c.Layers {
		switch {
		case c.Mixer(layer) == checkpoint.Delta:
			w.restoreDelta(layer, &c)
		case family.InterleavedRope:
			w.restoreRope(layer, c.HeadSize)
		}
	}
	used := map[string]bool{ropeDivisors: true}
	for _, name := range w.names {
		used[name] = true
	}
	rounded := false
	for _, name := range slices.Sorted(maps.Keys(f.tensors)) {
		if !used[name] {
			return c, nil, fmt.Errorf("it holds the tensor %.100q, which a dense %s model of %d layers has no place for", name, c.Family, c.Layers)
		}
		rounded = rounded || f.tensors[name].format.values > 1
	}
	if rounded {
		return c, quantised{w}, nil
	}
	return c, w, nil
}

func (f *File) family() (*config.Family, error) {
	if f.text("general.architecture") == "clip" {
		return nil, errors.New("this is a vision tower (mmproj), which is not read from GGUF; to see, name the model's safetensors release")
	}
	if kind := f.text("general.type"); kind != "" && kind != "model" {
		return nil, fmt.Errorf("this file is of the type %.100q, not a model; name the model itself, with any adapter merged in", kind)
	}
	return config.FamilyInGGUF(f.text("general.architecture"))
}

func (f *File) config(family *config.Family) (c checkpoint.Config, err error) {
	c.Family = family.Architecture
	at := c.Family + "."
	if key := f.otherPurpose(at); key != "" {
		return c, fmt.Errorf("its key %.100q marks a model that embeds, ranks or classifies, and cannot write text; name a chat model", key)
	}
	if experts := f.integer(at+"expert_count", 0); experts > 1 {
		return c, fmt.Errorf("a mixture of %d experts is not supported; use a dense model", experts)
	}
	if _, rotated := f.values["prism.hadamard.version"]; rotated {
		return c, errors.New("weights under a Hadamard transform (prism.hadamard) are not supported; use a plain conversion")
	}
	embedding := f.tensors["token_embd.weight"]
	if embedding == nil {
		return c, errors.New("it has no tensor token_embd.weight, so it is not a whole model")
	}
	f.require(at, "block_count", "embedding_length", "feed_forward_length", "context_length", "attention.head_count", "attention.layer_norm_rms_epsilon")
	c.Layers = f.integer(at+"block_count", 0) - f.integer(at+draftingLayers, 0)
	c.Context = f.integer(at+"context_length", 0)
	c.Vocabulary = embedding.shape[0]
	c.Width = f.integer(at+"embedding_length", 0)
	c.Hidden = f.integer(at+"feed_forward_length", 0)
	c.Heads = f.integer(at+"attention.head_count", 0)
	c.KVHeads = f.kvHeads(at+"attention.head_count_kv", c.Heads)
	c.HeadSize = f.integer(at+"attention.key_length", c.Width/max(c.Heads, 1))
	c.NormEpsilon = float32(f.number(at+"attention.layer_norm_rms_epsilon", 0))

	has := func(name string) bool { return f.tensors[name] != nil }
	c.TiedHead = !has("output.weight")
	c.QKVBias = has("blk.0.attn_q.bias")
	c.OutputBias = has("blk.0.attn_output.bias")
	c.MLPBias = has("blk.0.ffn_up.bias")
	if f.err != nil {
		return c, f.err
	}
	if err := config.CheckSizes(&c); err != nil {
		return c, err
	}
	c.Windows = f.windows(at+"attention.sliding_window", c.Layers, family.WindowPeriod)
	if c.RopeFrequencies, err = f.frequencies(at+"rope.", c.HeadSize, family.PartialRope); err != nil {
		return c, err
	}
	if family.ConfigureGGUF != nil {
		if err := family.ConfigureGGUF(familyKeys{f, at}, &c); err != nil {
			return c, err
		}
	}
	family.SetTraits(&c)
	return c, cmp.Or(f.err, config.Check(&c))
}

// familyKeys implements [config.GGUFKeys].
type familyKeys struct {
	file *File
	at   string
}

func (k familyKeys) Number(key string, absent float64) float64 {
	return k.file.number(k.at+key, absent)
}
func (k familyKeys) Integer(key string, absent int) int { return k.file.integer(k.at+key, absent) }

func (k familyKeys) Zeros(key string) (zeros []bool) {
	if k.file.values[k.at+key].list {
		for _, number := range k.file.numbers(k.at + key) {
			zeros = append(zeros, number == 0)
		}
	}
	return zeros
}

// kvHeads reads one count for all layers, or one for each, which is zero where there is no attention.
func (f *File) kvHeads(key string, absent int) int {
	if !f.values[key].list {
		return f.integer(key, absent)
	}
	counts := slices.DeleteFunc(f.numbers(key), func(count float64) bool { return count == 0 })
	if len(slices.Compact(counts)) != 1 {
		f.fail("%s must be the same in every layer that has attention", key)
		return absent
	}
	return int(counts[0])
}

// otherPurpose returns a key that shows the model not to be one that predicts the
// next token, or "". Such a model has the same tensors, and would write nonsense.
func (f *File) otherPurpose(at string) string {
	const noPooling, unspecified = 0, math.MaxUint32 // which is -1 in llama.cpp
	if pooling := f.integer(at+"pooling_type", noPooling); pooling > noPooling && pooling != unspecified {
		return at + "pooling_type"
	}
	if !f.flag(at+"attention.causal", true) {
		return at + "attention.causal"
	}
	for _, key := range slices.Sorted(maps.Keys(f.values)) {
		if strings.HasPrefix(key, at+"classifier.") || strings.HasPrefix(key, at+"decision.") {
			return key
		}
	}
	return ""
}

func (f *File) windows(key string, layers, period int) []int {
	size := min(max(f.integer(key, 0), 0), math.MaxInt32)
	windows := make([]int, layers)
	for layer, slides := range f.slidingLayers(key+"_pattern", layers, period) {
		if slides {
			windows[layer] = size
		}
	}
	return windows
}

// slidingLayers reads which layers have the window. The pattern is a flag for each
// layer, one flag for all, or a period whose last layer has none. With a period of
// zero they all have it. The given period is for a file with no pattern.
func (f *File) slidingLayers(key string, layers, period int) []bool {
	slides := make([]bool, layers)
	switch pattern := f.values[key]; {
	case pattern.list:
		flags := f.numbers(key)
		if len(flags) != layers {
			f.fail("%s has %d entries, and there are %d layers", key, len(flags), layers)
			return nil
		}
		for layer, flag := range flags {
			slides[layer] = flag != 0
		}
	case pattern.kind == kindBool:
		return slices.Repeat([]bool{f.flag(key, true)}, layers)
	default:
		period = f.integer(key, period)
		for layer := range slides {
			slides[layer] = period <= 0 || layer%period != period-1
		}
	}
	return slides
}

func (f *File) frequencies(at string, headSize int, partial bool) ([]float32, error) {
	turned := f.integer(at+"dimension_count", headSize)
	isPart := partial && turned > 0 && turned < headSize && turned%2 == 0
	if turned != headSize && !isPart {
		return nil, fmt.Errorf("rope on %d of a head's %d values is not supported in this model", turned, headSize)
	}
	factor := float32(f.number(at+"scaling.factor", f.number(at+"scale_linear", 0)))
	switch kind := f.text(at + "scaling.type"); {
	case kind != "" && kind != "none" && kind != "linear":
		return nil, fmt.Errorf("the rope type %.100q is not supported; only none, linear and Llama 3's are", kind)
	case kind == "none", factor == 0:
		factor = 1
	}
	divisors := slices.Repeat([]float32{1}, turned/2) // Llama 3's scaling
	if t := f.tensors[ropeDivisors]; t != nil {
		if err := t.check(len(divisors)); err != nil {
			return nil, err
		}
		if err := read(t, 0, divisors, 1, t.format.decode); err != nil {
			return nil, err
		}
	}
	frequencies := config.PlainFrequencies(float32(f.number(at+"freq_base", 10000)), turned)
	for i := range frequencies {
		frequencies[i] /= factor * divisors[i]
	}
	return frequencies, nil
}
