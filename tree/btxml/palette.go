package btxml

import (
	"bytes"
	"cmp"
	"io"
	"reflect"
	"slices"
	"strings"

	"github.com/sapwood/sapwood/tree/internal/port"
)

// WritePalette writes the models for Groot2 to import, less those that are built
// into BehaviorTree.CPP, which it has already.
func (r *Registry) WritePalette(w io.Writer) error {
	palette := &tag{name: "TreeNodesModel"}
	for _, model := range r.Models() {
		if model.Traits.Origin != port.BehaviorTreeCPP {
			palette.children = append(palette.children, modelTag(model))
		}
	}
	return writeFile(w, (&tag{name: "root", children: []*tag{palette}}).set("BTCPP_format", "4"))
}

func modelTag(model Model) *tag {
	t := (&tag{name: model.Category.String()}).set("ID", model.ID)
	if model.Description != "" {
		t.before = []string{" " + spaceHyphens(model.Description) + " "}
	}
	for _, p := range model.Ports {
		p := p.Untyped()
		child := (&tag{name: string(p.Direction), text: []byte(p.Description)}).set("name", p.Name)
		if p.TypeName != "" {
			child.set("type", p.TypeName)
		}
		if p.Fallback != "" {
			child.set("default", p.Fallback)
		}
		t.children = append(t.children, child)
	}
	return t
}

// readModel returns false for a subtree's model, which describes no kind of node.
func readModel(t *tag) (Model, bool) {
	category := slices.Index(categories, t.name)
	return Model{ID: t.get("ID"), Category: Category(category), Ports: readPorts(t), Traits: port.Traits{Origin: port.File}}, category >= 0
}

func readPorts(model *tag) (ports []AnyPort) {
	for _, t := range model.children {
		direction := port.Direction(strings.Replace(t.name, "bidirectional_port", string(port.InOut), 1))
		if direction == port.Input || direction == port.Output || direction == port.InOut {
			ports = append(ports, port.Spec{
				Name: t.get("name"), Direction: direction, Fallback: t.get("default"), Inline: true,
				Description: cmp.Or(string(bytes.Join(bytes.Fields(t.text), []byte(" "))), t.get("description")),
				TypeName:    t.get("type"), Type: goType(t.get("type")),
			})
		}
	}
	return ports
}

// goType returns any for a C++ type whose literals we cannot judge.
func goType(name string) reflect.Type {
	switch strings.TrimSuffix(strings.TrimPrefix(name, "std::"), "_t") {
	case "bool":
		return reflect.TypeFor[bool]()
	case "double", "float":
		return reflect.TypeFor[float64]()
	case "int", "short", "long", "int8", "int16", "int32", "int64",
		"unsigned", "unsigned int", "unsigned short", "unsigned long", "size", "uint8", "uint16", "uint32", "uint64":
		return reflect.TypeFor[int]()
	case "string":
		return reflect.TypeFor[string]()
	}
	return reflect.TypeFor[any]()
}
