package vision

import (
	"fmt"
	"iter"
	"strings"

	"github.com/sapwood/sapwood/internal/checkpoint"
	"github.com/sapwood/sapwood/internal/picture"
)

const channels = 3

// MaxDetail is the most tiles along an image's side. The models were trained on no more.
const MaxDetail = 4

// A Grid is the tiles that an image is cut into, besides the one that shows all of it.
// It is zero for an image that has only that one.
type Grid struct{ Rows, Cols int }

// Tiles counts them all.
func (g Grid) Tiles() int { return g.Rows*g.Cols + 1 }

// gridOf has so many tiles along the image's longer side.
func gridOf(width, height, detail, tileSize int) Grid {
	width, height = scaled(width, height, detail*tileSize)
	return Grid{Rows: (height + tileSize - 1) / tileSize, Cols: (width + tileSize - 1) / tileSize}
}

// scaled gives the longer side a length, and rounds the other as transformers does.
func scaled(width, height, longest int) (int, int) {
	even := func(length float64) int { return max(1, int(length)+int(length)%2) }
	aspect := float64(width) / float64(height)
	if width >= height {
		return longest, even(float64(longest) / aspect)
	}
	return even(float64(longest) * aspect), longest
}

// Layout is the text that stands for an image in a prompt, with one <image> for each tile.
func (g Grid) Layout() string {
	const edge = "<fake_token_around_image>"
	var text strings.Builder
	for row := range g.Rows {
		for col := range g.Cols {
			fmt.Fprintf(&text, "%s<row_%d_col_%d><image>", edge, row+1, col+1)
		}
		text.WriteString("\n")
	}
	if g.Rows > 0 {
		text.WriteString("\n")
	}
	return text.String() + edge + "<global-img><image>" + edge
}

// tiles gives each tile of a picture as the tower's input, which is good until the next.
func tiles(c *checkpoint.VisionConfig, whole *picture.RGB, grid Grid) iter.Seq[[]float32] {
	return func(yield func([]float32) bool) {
		size := c.TileSize
		detail := max(grid.Rows, grid.Cols)
		if detail > 0 {
			whole = whole.Resize(scaled(whole.Width, whole.Height, detail*size))
			whole = whole.Resize(grid.Cols*size, grid.Rows*size)
		}
		input := make([]float32, 0, c.Patches()*channels*c.PatchSize*c.PatchSize)
		for tile := range grid.Rows * grid.Cols {
			if !yield(appendPatches(input, c, whole, tile%grid.Cols*size, tile/grid.Cols*size)) {
				return
			}
		}
		yield(appendPatches(input, c, whole.Resize(size, size), 0, 0))
	}
}

// appendPatches appends the tile with that top left corner as [patch][channel][y][x], from −1 to 1.
func appendPatches(input []float32, c *checkpoint.VisionConfig, p *picture.RGB, left, top int) []float32 {
	side, size := c.Side(), c.PatchSize
	for patch := range side * side {
		corner := (top+patch/side*size)*p.Width + left + patch%side*size
		for channel := range channels {
			for y := range size {
				line := p.Pix[(corner+y*p.Width)*channels:]
				for x := range size {
					input = append(input, float32(line[x*channels+channel])*(2.0/255)-1)
				}
			}
		}
	}
	return input
}
