package drawing

import "golang.org/x/text/width"

// Lengths are in pixels. The font is monospaced, so widths need no font's metrics.
const (
	titleSize, detailSize = 13, 11
	advance               = 0.61 // of a character, as a share of the font's size
	lineHeight            = 15
	padX, padY            = 11, 7
	siblingGap, levelGap  = 12, 34
	margin                = 16
	widestUpright         = 1500 // beyond this, a tree is easier to read on its side
)

// A box is a node in its place. Index 0 of a pair is x, and 1 is y.
type box struct {
	*Node
	lines    []string
	at, size [2]float64
	span     float64 // across the siblings, of the box and all below it
	children []*box
}

// arrange lays a tree out from the top down if that fits a screen, and otherwise from
// left to right. Down is the axis along which it grows.
func arrange(root *Node) (placed *box, down int, size [2]float64) {
	placed, down = measure(root), 1
	if placed.spread(0) > widestUpright {
		down = 0
		placed.spread(1)
	}
	size[down] = placed.place(down, margin, margin) + margin
	size[1-down] = placed.span + 2*margin
	return placed, down, size
}

func measure(node *Node) *box {
	b := &box{Node: node, lines: node.lines()}
	for i, line := range b.lines {
		size := float64(detailSize)
		if i == 0 {
			size = titleSize
		}
		b.size[0] = max(b.size[0], float64(int(columns(line)*size*advance))+2*padX)
	}
	b.size[1] = float64(len(b.lines)*lineHeight + 2*padY)
	for _, child := range node.Children {
		b.children = append(b.children, measure(child))
	}
	return b
}

func columns(text string) (count float64) {
	for _, r := range text {
		count++
		if kind := width.LookupRune(r).Kind(); kind == width.EastAsianWide || kind == width.EastAsianFullwidth {
			count++
		}
	}
	return count
}

func (b *box) spread(across int) float64 {
	b.span = -siblingGap
	for _, child := range b.children {
		b.span += child.spread(across) + siblingGap
	}
	b.span = max(b.span, b.size[across])
	return b.span
}

// place puts a box above the middle of its children, or beside the first, so that a
// long picture reads from the top like an outline. It returns how far the tree reaches.
func (b *box) place(down int, level, start float64) (reach float64) {
	across := 1 - down
	reach = level + b.size[down]
	next, middle := start+(b.span+siblingGap)/2, start+b.span/2
	for _, child := range b.children {
		next -= (child.span + siblingGap) / 2
	}
	for _, child := range b.children {
		reach = max(reach, child.place(down, level+b.size[down]+levelGap, next))
		next += child.span + siblingGap
	}
	if count := len(b.children); count > 0 && down == 0 {
		middle = b.children[0].middle(across)
	} else if count > 0 {
		middle = (b.children[0].middle(across) + b.children[count-1].middle(across)) / 2
	}
	b.at[down] = level
	b.at[across] = min(max(middle-b.size[across]/2, start), start+b.span-b.size[across])
	return reach
}

func (b *box) middle(axis int) float64 { return b.at[axis] + b.size[axis]/2 }
