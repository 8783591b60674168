package drawing

import (
	"fmt"
	"html"
	"io"
	"strings"
)

// SVG draws a picture that needs nothing else. A box's tooltip has all its ports.
func SVG(w io.Writer, root *Node) error {
	placed, down, size := arrange(root)
	out := &strings.Builder{}
	fmt.Fprintf(out, `<svg xmlns="http://www.w3.org/2000/svg" width="%.0f" height="%.0f" viewBox="0 0 %.0[1]f %.0[2]f"`, size[0], size[1])
	fmt.Fprintf(out, ` font-family="ui-monospace, Menlo, Consolas, 'DejaVu Sans Mono', monospace" font-size="%d">`+"\n", detailSize)
	out.WriteString(`<rect width="100%" height="100%" fill="#ffffff"/>` + "\n")
	writeBox(out, placed, down)
	out.WriteString("</svg>\n")
	_, err := io.WriteString(w, out.String())
	return err
}

func writeBox(out *strings.Builder, b *box, down int) {
	for _, child := range b.children {
		writeEdge(out, b, child, down)
	}
	const longest = 500
	tooltip := oneLine(b.Kind, longest) + " " + oneLine(b.Name, longest)
	for _, port := range b.Ports {
		tooltip += "\n" + port.line(longest)
	}
	style, radius, dashes := styles[b.Style], 5, ""
	switch b.Style {
	case Condition:
		radius = 14
	case SubTree:
		dashes = ` stroke-dasharray="5 3"`
	}
	fmt.Fprintf(out, `<g transform="translate(%.1f %.1f)"><title>%s</title>`, b.at[0], b.at[1], html.EscapeString(tooltip))
	fmt.Fprintf(out, `<rect width="%.0f" height="%.0f" rx="%d" fill="%s" stroke="%s" stroke-width="1.3"%s/>`, b.size[0], b.size[1], radius, style.fill, style.stroke, dashes)
	for i, line := range b.lines {
		look := `fill="#52606d"`
		if i == 0 {
			look = fmt.Sprintf(`fill="#1f2933" font-size="%d" font-weight="bold"`, titleSize)
		} else if i == 1 && b.Name != "" {
			look = `fill="#1f2933" font-style="italic"`
		}
		fmt.Fprintf(out, `<text x="%d" y="%d" %s>%s</text>`, padX, padY+(i+1)*lineHeight-3, look, html.EscapeString(line))
	}
	out.WriteString("</g>\n")
	for _, child := range b.children {
		writeBox(out, child, down)
	}
}

// writeEdge draws an elbow, which siblings share up to their own turning.
func writeEdge(out *strings.Builder, parent, child *box, down int) {
	across := 1 - down
	var from [2]float64
	from[down], from[across] = parent.at[down]+parent.size[down], parent.middle(across)
	fmt.Fprintf(out, `<path d="M%.1f %.1f%c%.1f%c%.1f%c%.1f" fill="none" stroke="#9aa5b1" stroke-width="1.3" stroke-linejoin="round"/>`+"\n",
		from[0], from[1], "HV"[down], from[down]+levelGap/2, "HV"[across], child.middle(across), "HV"[down], child.at[down])
}
