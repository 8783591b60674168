package btxml

import (
	"cmp"
	"fmt"
	"io"
	"slices"

	"github.com/sapwood/sapwood/tree/internal/drawing"
	"github.com/sapwood/sapwood/tree/internal/port"
)

// Draw writes a tree, with its subtrees expanded, as "text", "mermaid" or "svg". The
// ID is as for [Registry.Build]. Unknown nodes and wrong ports are drawn as they stand.
func (r *Registry) Draw(w io.Writer, d *Document, id, format string) error {
	d = r.complete(d)
	main, err := d.measuredMain(id)
	if err != nil {
		return err
	}
	return draw(w, d, r.known(d.models), main, format)
}

var (
	formats = map[string]func(io.Writer, *drawing.Node) error{"text": drawing.Text, "mermaid": drawing.Mermaid, "svg": drawing.SVG}
	styles  = [...]drawing.Style{Action: drawing.Action, Condition: drawing.Condition, Decorator: drawing.Decorator, Control: drawing.Control}
)

func draw(w io.Writer, d *Document, models map[string]Model, main *tag, format string) error {
	if formats[format] == nil {
		return fmt.Errorf("there is no drawing format %q; use text, mermaid or svg", format)
	}
	return formats[format](w, sketch(d, models, main.children[0]))
}

func isLanguageModel(service port.Spec) bool {
	return slices.Contains([]string{"Chooser", "Generator", "Scorer", "TextScorer"}, service.Name)
}

func sketch(d *Document, models map[string]Model, t *tag) *drawing.Node {
	node := &drawing.Node{Kind: t.id(), Name: t.get("name"), Style: styles[guessCategory(t)]}
	switch model, known := models[t.id()]; {
	case t.name == subTree:
		node.Kind = subTree + " " + t.get("ID")
		node.Style = drawing.SubTree
	case slices.ContainsFunc(model.Traits.Needs, isLanguageModel):
		node.Style = drawing.Model
	case known:
		node.Style = styles[min(max(model.Category, Action), Control)]
	}
	if node.Name == t.id() {
		node.Name = ""
	}
	for _, a := range t.parameters() {
		node.Ports = append(node.Ports, drawing.Port{Name: a.name, Value: a.value})
	}
	for _, child := range cmp.Or(d.subTreeOf(t), t).children {
		node.Children = append(node.Children, sketch(d, models, child))
	}
	return node
}
