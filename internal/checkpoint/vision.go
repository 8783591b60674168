package checkpoint

// Vision is the tower of a language model that can see. Its tensors are closed with the model's.
type Vision struct {
	Weights
	Config VisionConfig
}

// VisionConfig is the shape of a SigLIP tower and its connector, as Idefics3 and SmolVLM have them.
type VisionConfig struct {
	Layers, Width, Hidden, Heads int
	NormEpsilon                  float32

	TileSize  int // pixels along the side of what the tower sees at once
	PatchSize int // likewise, of what is one row to the tower
	Shuffle   int // patches along the side of the square that becomes one token

	ImageToken int32 // what the chat template writes for an image
}

// Side is the number of patches along a tile's side. Any pixels left over are not seen.
func (c *VisionConfig) Side() int { return c.TileSize / c.PatchSize }

// Patches is the number of patches in a tile.
func (c *VisionConfig) Patches() int { return c.Side() * c.Side() }

// Tokens is the number of the language model's tokens for a tile.
func (c *VisionConfig) Tokens() int { return c.Patches() / (c.Shuffle * c.Shuffle) }
