package btxml

import (
	"fmt"
	"io"

	"github.com/sapwood/sapwood/tree/internal/drawing"
)

// Draw writes a tree, with its subtrees expanded, as "text", "mermaid" or "svg". The
// ID is as for [Registry.Build]. Unknown nodes and wrong ports are drawn as they stand.
func (r *Registry) Draw(w io.Writer, d *Document, id, format string) error {
	draw := map[string]func(io.Writer, *drawing.Node) error{"text": drawing.Text, "mermaid": drawing.Mermaid, "svg": drawing.SVG}[format]
	if draw == nil {
		return fmt.Errorf("there is no drawing format %q; use text, mermaid or svg", format)
	}
	d = r.complete(d)
	main, err := d.main(id)
	if err != nil {
		return err
	} else if _, err := d.measurer().tree(main); err != nil {
		return err
	}
	return draw(w, sketch(d, r.known(d.models), main.children[0]))
}

var (
	styles       = [...]drawing.Style{Action: drawing.Action, Condition: drawing.Condition, Decorator: drawing.Decorator, Control: drawing.Control}
	askingModels = map[string]bool{
		"Ask": true, "CompletionCondition": true, "Select": true, "Generate": true, "LogLikelihood": true,
		"RollingLogLikelihood": true, "ChatFarewell": true, "ChatReply": true, "VoiceChat": true,
	}
)

func sketch(d *Document, models map[string]Model, t *tag) *drawing.Node {
	node := &drawing.Node{Kind: t.id(), Name: t.get("name"), Style: styles[guessCategory(t)]}
	switch model, known := models[t.id()]; {
	case t.name == subTree:
		node.Kind, node.Style = subTree+" "+t.get("ID"), drawing.SubTree
	case model.origin == fromSapwood && askingModels[model.ID]:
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
	if inner := d.subTreeOf(t); inner != nil {
		t = inner
	}
	for _, child := range t.children {
		node.Children = append(node.Children, sketch(d, models, child))
	}
	return node
}
