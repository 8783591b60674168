package decoder

import "github.com/sapwood/sapwood/internal/checkpoint"

// frequencies returns a layer's for [op.Rope]. The pairs that are not rotated get zero.
func frequencies(c checkpoint.Config, layer int) []float32 {
	if c.Unrotated != nil && c.Unrotated[layer] {
		return nil
	}
	padded := make([]float32, c.HeadSize/2)
	if c.Windows[layer] > 0 && c.WindowFrequencies != nil {
		copy(padded, c.WindowFrequencies)
	} else {
		copy(padded, c.RopeFrequencies)
	}
	return padded
}

// ropeOrder says where a head of queries or keys stores its i'th value. A partial rope pairs the
// halves of the head's start, and [op.Rope] pairs the halves of the whole head, so the second values
// of the pairs move to the middle. With two pairs in eight values, the order is 0 1 4 5 2 3 6 7.
// Queries and keys move alike, so their products stay the same.
func ropeOrder(c checkpoint.Config, i int) int {
	pairs, half := len(c.RopeFrequencies), c.HeadSize/2
	switch {
	case i < pairs || i >= half+pairs:
		return i
	case i < half:
		return i + pairs
	}
	return i - half + pairs
}
