package btxml

import (
	"encoding/xml"
	"errors"
	"io"
	"slices"
	"strings"
	"unicode/utf8"
)

// A tag is an XML element as it stands in a file.
type tag struct {
	position
	name          string
	attributes    []attribute
	children      []*tag
	text          []byte
	before, after []string // the comments above it, and those after its last child
}

type attribute struct {
	position
	name, value string
}

func (t *tag) find(name string) (attribute, bool) {
	i := slices.IndexFunc(t.attributes, func(a attribute) bool { return a.name == name })
	if i < 0 {
		return attribute{position: t.position, name: name}, false
	}
	return t.attributes[i], true
}

func (t *tag) get(name string) string {
	found, _ := t.find(name)
	return found.value
}

func (t *tag) set(name, value string) *tag {
	t.attributes = append(t.attributes, attribute{t.position, name, value})
	return t
}

// id returns the kind of node, from either <Drive/> or <Action ID="Drive"/>.
func (t *tag) id() string {
	if slices.Contains(categories, t.name) {
		return t.get("ID")
	}
	return t.name
}

// parseTags returns a file's root element.
func parseTags(file string, data []byte) (*tag, error) {
	text, err := decode(data)
	if err != nil {
		return nil, position{file, 1}.errorf("%v", err)
	}
	for number, line := range strings.Split(text, "\n") {
		if !utf8.ValidString(line) || strings.ContainsRune(line, 0) {
			return nil, position{file, number + 1}.errorf(`this is not UTF-8; save the file as UTF-8, or declare its encoding, as in <?xml version="1.0" encoding="ISO-8859-1"?>`)
		}
	}
	text = wellFormed(text)
	decoder := xml.NewDecoder(strings.NewReader(text))
	open := []*tag{{}} // the file, and the elements around this point
	for {
		line, _ := decoder.InputPos()
		at := position{file, line}
		start := decoder.InputOffset()
		parent := open[len(open)-1]
		token, err := decoder.RawToken()
		if errors.Is(err, io.EOF) {
			return onlyRoot(file, open)
		}
		if syntax, ok := errors.AsType[*xml.SyntaxError](err); ok {
			return nil, at.errorf("malformed XML: %s; look for a missing quote or bracket", syntax.Msg)
		}
		if err != nil {
			return nil, at.errorf("%v", err)
		}
		switch token := token.(type) {
		case xml.StartElement:
			if len(open) > maxDepth+2 { // <root> and <BehaviorTree> are no nodes
				return nil, at.errorf("elements nest deeper than the limit of %d", maxDepth)
			}
			child, err := newTag(at, token, text[start:decoder.InputOffset()])
			if err != nil {
				return nil, err
			}
			child.before = parent.after
			parent.after = nil
			parent.children = append(parent.children, child)
			open = append(open, child)
		case xml.EndElement:
			name := fullName(token.Name)
			if len(open) == 1 {
				return nil, at.errorf("</%s> closes nothing", name)
			}
			if name != parent.name {
				return nil, at.errorf("</%s> comes while the <%s> of line %d is still open", name, parent.name, parent.line)
			}
			open = open[:len(open)-1]
		case xml.CharData:
			if before, _, found := strings.Cut(string(token), "/>"); found && len(open) > 2 && open[2].name == "BehaviorTree" {
				at.line += strings.Count(before, "\n")
				return nil, at.errorf("/> ends no element; look for a missing <")
			}
			parent.text = append(parent.text, token...)
		case xml.Comment:
			parent.after = append(parent.after, string(token))
		}
	}
}

func newTag(at position, start xml.StartElement, source string) (*tag, error) {
	t := &tag{position: at, name: fullName(start.Name)}
	if len(start.Attr) > maxAttributes {
		return nil, at.errorf("<%s> has more than the limit of %d attributes", t.name, maxAttributes)
	}
	for _, a := range start.Attr {
		opening := strings.IndexAny(source, `"'`)
		at.line += strings.Count(source[:opening], "\n")
		name := fullName(a.Name)
		if _, twice := t.find(name); twice {
			return nil, at.errorf("<%s> has the attribute %s twice", t.name, name)
		}
		t.attributes = append(t.attributes, attribute{at, name, a.Value})
		quoted, rest, _ := strings.Cut(source[opening+1:], source[opening:opening+1])
		at.line = at.line + strings.Count(quoted, "\n")
		source = rest
	}
	return t, nil
}

func onlyRoot(file string, open []*tag) (*tag, error) {
	switch last := open[len(open)-1]; {
	case len(open) > 1:
		return nil, last.errorf("<%s> is never closed", last.name)
	case len(last.children) == 0:
		return nil, position{file, 1}.errorf(`there is no XML here; a tree's file starts with <root BTCPP_format="4">`)
	case last.children[0].name != "root":
		return nil, last.children[0].errorf(`the outermost element is <%s>; a tree's file has <root BTCPP_format="4">`, last.children[0].name)
	case len(last.children) > 1:
		return nil, last.children[1].errorf("<%s> stands after the end of <root>", last.children[1].name)
	}
	root := open[0].children[0]
	root.after = append(root.after, open[0].after...)
	return root, nil
}

func fullName(name xml.Name) string { return strings.TrimPrefix(name.Space+":"+name.Local, ":") }
