// Package drawing draws a behavior tree as text, Mermaid or SVG. Whatever a node's
// texts hold, they stay text in each.
package drawing

import (
	"fmt"
	"io"
	"strconv"
	"strings"
	"unicode"
)

// A Node is a box, and all below it.
type Node struct {
	Kind, Name string
	Style      Style
	Ports      []Port
	Children   []*Node
}

// A Port is a line of detail.
type Port struct{ Name, Value string }

// A Style is a node's colour and shape.
type Style int

// The styles. Model is for a node that asks a language model.
const (
	Action Style = iota
	Condition
	Decorator
	Control
	SubTree
	Model
)

var styles = [...]struct{ class, fill, stroke string }{
	Action:    {"action", "#e8f5e9", "#43934a"},
	Condition: {"condition", "#fff6dd", "#c99310"},
	Decorator: {"decorator", "#f1f3f5", "#7b8794"},
	Control:   {"control", "#e5f0fc", "#3779c5"},
	SubTree:   {"subtree", "#ffffff", "#52606d"},
	Model:     {"model", "#f4eafc", "#8e4ec6"},
}

// Text draws one node a line.
func Text(w io.Writer, root *Node) error {
	out := &strings.Builder{}
	writeText(out, root, "", "")
	_, err := io.WriteString(w, out.String())
	return err
}

func writeText(out *strings.Builder, node *Node, branch, indent string) {
	const longest = 200
	out.WriteString(branch + oneLine(node.Kind, longest))
	if node.Name != "" {
		fmt.Fprintf(out, " %q", oneLine(node.Name, longest))
	}
	for _, port := range node.Ports {
		value := oneLine(port.Value, longest)
		if strings.ContainsAny(value, ` "`) {
			value = strconv.Quote(value)
		}
		fmt.Fprintf(out, " %s=%s", oneLine(port.Name, longest), value)
	}
	out.WriteByte('\n')
	for i, child := range node.Children {
		if i < len(node.Children)-1 {
			writeText(out, child, indent+"├─ ", indent+"│  ")
		} else {
			writeText(out, child, indent+"└─ ", indent+"   ")
		}
	}
}

// oneLine returns at most that many characters, none of which steers a terminal.
func oneLine(text string, most int) string {
	var line []rune
	for word := range strings.FieldsSeq(text) {
		for _, r := range " " + word[:min(len(word), 4*(most+1))] {
			if !unicode.IsGraphic(r) {
				r = unicode.ReplacementChar
			}
			if line = append(line, r); len(line) > most+1 {
				return string(line[1:most]) + "…"
			}
		}
	}
	return string(line[min(len(line), 1):])
}

// What a box has room for.
const (
	boxColumns = 40
	boxPorts   = 4
)

// lines returns a box's kind, its name if it has one, and its first ports.
func (n *Node) lines() []string {
	lines := []string{oneLine(n.Kind, boxColumns)}
	if n.Name != "" {
		lines = append(lines, oneLine(n.Name, boxColumns))
	}
	for i, port := range n.Ports {
		if i == boxPorts-1 && len(n.Ports) > boxPorts {
			return append(lines, fmt.Sprintf("and %d more", len(n.Ports)-i))
		}
		lines = append(lines, port.line(boxColumns))
	}
	return lines
}

func (p Port) line(most int) string {
	return oneLine(oneLine(p.Name, most)+" = "+oneLine(p.Value, most), most)
}
