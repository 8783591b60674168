package drawing

import (
	"fmt"
	"io"
	"slices"
	"strings"
	"unicode"
)

// Mermaid draws a flowchart, for Markdown that renders them.
func Mermaid(w io.Writer, root *Node) error {
	placed, down, _ := arrange(root)
	out := &strings.Builder{}
	fmt.Fprintln(out, "flowchart", [...]string{"LR", "TD"}[down])
	count := 0
	writeChart(out, placed, &count)
	for _, style := range styles {
		fmt.Fprintf(out, "  classDef %s fill:%s,stroke:%s,color:#1f2933\n", style.class, style.fill, style.stroke)
	}
	_, err := io.WriteString(w, out.String())
	return err
}

func writeChart(out *strings.Builder, b *box, count *int) {
	label := "<b>" + mermaidText(b.lines[0]) + "</b>"
	for i, line := range b.lines[1:] {
		if i == 0 && b.Name != "" {
			label += "<br/><i>" + mermaidText(line) + "</i>"
		} else {
			label += "<br/><small>" + mermaidText(line) + "</small>"
		}
	}
	shape := `["%s"]`
	switch b.Style {
	case Condition:
		shape = `(["%s"])`
	case SubTree:
		shape = `[["%s"]]`
	}
	id := *count
	*count++
	fmt.Fprintf(out, "  n%d"+shape+":::%s\n", id, label, styles[b.Style].class)
	for i, child := range b.children {
		order := "" // Mermaid may shuffle siblings, and their order is the tree's meaning
		if len(b.children) > 1 {
			order = fmt.Sprintf("|%d|", i+1)
		}
		fmt.Fprintf(out, "  n%d ---%s n%d\n", id, order, *count)
		writeChart(out, child, count)
	}
}

const wordJoiner = "#8288;" // shows as nothing

// mermaidText spells punctuation as entity codes, since a label is read as Mermaid,
// as Markdown and as HTML in turn.
func mermaidText(text string) string {
	var out strings.Builder
	runes := []rune(text)
	isWord := func(i int) bool {
		return i >= 0 && i < len(runes) && (unicode.IsLetter(runes[i]) || unicode.IsDigit(runes[i]))
	}
	for i, r := range runes {
		// "direction LR" is a statement wherever it stands in a line.
		space := r == ' ' && !strings.HasSuffix(strings.ToLower(string(runes[:i])), "direction")
		if isWord(i) || space || strings.ContainsRune("=,/-…", r) || r == '_' && isWord(i-1) && isWord(i+1) {
			out.WriteRune(r)
		} else {
			fmt.Fprintf(&out, "#%d;", r)
		}
		// Mermaid looks for $$formulas$$, \n and fa:icons once the codes are read.
		if i+1 < len(runes) && slices.Contains([]string{"$$", `\n`, ":f"}, string(runes[i:i+2])) {
			out.WriteString(wordJoiner)
		}
	}
	return out.String()
}
