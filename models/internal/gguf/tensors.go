package gguf

// This file undoes what llama.cpp's converter does to a model's tensors.

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"

	"github.com/sapwood/sapwood/internal/checkpoint"
	"github.com/sapwood/sapwood/models/internal/config"
)

// tensorNames maps the name in [checkpoint.Tensors] of each tensor that a model has to its name in GGUF.
func tensorNames(family *config.Family, c *checkpoint.Config) map[string]string {
	names := map[string]string{
		"model.embed_tokens.weight": "token_embd.weight",
		"model.norm.weight":         cmp.Or(family.FinalNorm, "output_norm") + ".weight",
		"lm_head.weight":            "output.weight",
	}
	for layer := range c.Layers {
		ours, theirs := prefixes(layer)
		for _, module := range family.Modules(c, layer) {
			names[ours+module.Name+".weight"] = theirs + module.GGUF + ".weight"
			if module.Bias {
				names[ours+module.Name+".bias"] = theirs + module.GGUF + ".bias"
			}
		}
	}
	return names
}

func prefixes(layer int) (ours, theirs string) {
	return fmt.Sprintf("model.layers.%d.", layer), fmt.Sprintf("blk.%d.", layer)
}

// draftingLayers is the key that counts the last layers, which only draft tokens for the model to verify.
const draftingLayers = "nextn_predict_layers"

func (f *File) dropDrafting(c *checkpoint.Config) {
	end := c.Layers + f.integer(c.Family+"."+draftingLayers, 0)
	maps.DeleteFunc(f.tensors, func(name string, _ *tensor) bool {
		var layer int
		_, err := fmt.Sscanf(name, "blk.%d.", &layer)
		return err == nil && layer >= c.Layers && layer < end
	})
}

// restoreRope has each head of queries and keys read as two halves, and not as neighbouring pairs.
func (w *weights) restoreRope(layer, headSize int) {
	_, at := prefixes(layer)
	for _, name := range []string{"attn_q.weight", "attn_q.bias", "attn_k.weight", "attn_k.bias"} {
		if t := w.tensors[at+name]; t != nil && t.shape[0]%headSize == 0 {
			t.storedRow = func(row int) int {
				within, half := row%headSize, headSize/2
				return row - within + 2*(within%half) + within/half
			}
		}
	}
}

// restoreDelta is for a layer with a gated delta rule. A tensor of the wrong shape is left for Check to find.
func (w *weights) restoreDelta(layer int, c *checkpoint.Config) {
	d := c.Delta
	ours, at := prefixes(layer)
	w.names[ours+"linear_attn.dt_bias"] = at + "ssm_dt.bias"
	w.names[ours+"linear_attn.A_log"] = at + "ssm_a"
	if t := w.tensors[at+"ssm_a"]; t != nil {
		t.restore = func(a float32) float32 { return float32(math.Log(float64(-a))) }
	}
	w.split(at+"attn_qkv_gate.weight", at+"attn_qkv.weight", at+"attn_gate.weight", d.Channels())
	w.split(at+"ssm_beta_alpha.weight", at+"ssm_beta.weight", at+"ssm_alpha.weight", d.ValueHeads)

	// transformers has the value heads of one key head together. llama.cpp has the first of each, and then the second.
	shared := d.ValueHeads / d.KeyHeads
	storedHead := func(head int) int { return head%shared*d.KeyHeads + head/shared }
	values := d.Channels() - d.OutWidth()
	for name, heads := range map[string]struct{ firstRow, size int }{
		"attn_qkv.weight": {values, d.ValueSize}, "ssm_conv1d.weight": {values, d.ValueSize}, "attn_gate.weight": {0, d.ValueSize},
		"ssm_beta.weight": {0, 1}, "ssm_alpha.weight": {0, 1}, "ssm_dt.bias": {0, 1}, "ssm_a": {0, 1},
	} {
		if t := w.tensors[at+name]; t != nil && t.shape[0] == heads.firstRow+d.ValueHeads*heads.size {
			t.storedRow = func(row int) int {
				if row < heads.firstRow {
					return row
				}
				head := (row - heads.firstRow) / heads.size
				return row + (storedHead(head)-head)*heads.size
			}
		}
	}
	if t := w.tensors[at+"ssm_out.weight"]; t != nil && slices.Equal(t.shape, []int{c.Width, d.OutWidth()}) {
		t.storedHead, t.headSize = storedHead, d.ValueSize
	}
}

// split makes two matrices of one that newer converters join, if the file has it. The first gets so many rows.
func (w *weights) split(joined, first, second string, rows int) {
	t := w.tensors[joined]
	if t == nil || len(t.shape) != 2 || t.shape[0] <= rows {
		return
	}
	top, bottom := *t, *t
	top.shape = []int{rows, t.shape[1]}
	top.values = int64(rows * t.shape[1])
	bottom.shape = []int{t.shape[0] - rows, t.shape[1]}
	bottom.values -= top.values
	bottom.start += top.values / int64(t.format.values) * int64(t.format.size)
	w.tensors[first], w.tensors[second] = &top, &bottom
	delete(w.tensors, joined)
}
