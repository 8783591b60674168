package btxml

import (
	"bytes"
	"io"
	"slices"
	"strings"
)

// Write writes the document in UTF-8 and format 4 as one file, with what it included and with
// its comments.
func (d *Document) Write(w io.Writer) error {
	root := *d.root
	if !strings.HasPrefix(root.get("BTCPP_format"), "4") {
		others := slices.DeleteFunc(slices.Clone(root.attributes), func(a attribute) bool { return a.name == "BTCPP_format" })
		root.attributes = append([]attribute{{name: "BTCPP_format", value: "4"}}, others...)
	}
	// BehaviorTree.CPP allows only one <TreeNodesModel>.
	models := &tag{name: "TreeNodesModel", children: d.models}
	root.children = nil
	for _, child := range d.root.children {
		if child.name == models.name {
			models.before, models.after = append(models.before, child.before...), append(models.after, child.after...)
		} else {
			root.children = append(root.children, child)
		}
	}
	if len(root.children) < len(d.root.children) {
		root.children = append(root.children, models)
	}
	// With included trees beside it, the only tree is no longer the only one.
	if main, err := d.main(""); err == nil && len(d.trees) > 1 {
		if _, named := root.find("main_tree_to_execute"); !named {
			root.attributes = append(root.attributes[:len(root.attributes):len(root.attributes)], attribute{name: "main_tree_to_execute", value: main.get("ID")})
		}
	}
	return writeFile(w, &root)
}

func writeFile(w io.Writer, root *tag) error {
	out := &strings.Builder{}
	out.WriteString(`<?xml version="1.0" encoding="UTF-8"?>` + "\n")
	root.write(out, "")
	_, err := io.WriteString(w, out.String())
	return err
}

// Unlike encoding/xml, these leave alone the apostrophes that scripts are full of.
var (
	textEscapes      = strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;", "\r", "&#13;")
	attributeEscapes = strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;", "\r", "&#13;", `"`, "&quot;", "\n", "&#10;", "\t", "&#9;")
)

func (t *tag) write(out *strings.Builder, indent string) {
	writeComments(out, indent, t.before)
	out.WriteString(indent + "<" + t.name)
	for _, a := range t.attributes {
		out.WriteString(" " + a.name + `="` + attributeEscapes.Replace(a.value) + `"`)
	}
	text := textEscapes.Replace(string(bytes.TrimSpace(t.text)))
	switch {
	case len(t.children)+len(t.after) > 0:
		out.WriteString(">" + text + "\n")
		for _, child := range t.children {
			child.write(out, indent+"  ")
		}
		writeComments(out, indent+"  ", t.after)
		out.WriteString(indent + "</" + t.name + ">\n")
	case text != "":
		out.WriteString(">" + text + "</" + t.name + ">\n")
	default:
		out.WriteString("/>\n")
	}
}

func writeComments(out *strings.Builder, indent string, comments []string) {
	for _, comment := range comments {
		out.WriteString(indent + "<!--" + comment + "-->\n")
	}
}
