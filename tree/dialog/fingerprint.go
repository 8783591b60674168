package dialog

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/sapwood/sapwood/tree"
)

// fingerprints tell whether a path still means the node that was saved under it. They
// cover what a node shows of itself: not the code of a function. They are kept by place,
// since a tree never changes.
type fingerprints struct {
	own, wholes map[*tree.Place]string
	properties  map[string]any
}

// contentKey is for the templates of a Tell or a Question.
type contentKey struct{}

// of covers a node without its children, and its index among its siblings. The order of
// routes and skills does not count.
func (f *fingerprints) of(place *tree.Place) string {
	if f.own[place] == "" {
		index := -1
		if !isPicked(place.Node()) {
			index = slices.Index(place.Parent().Children(), place)
		}
		f.own[place] = digest(index, describe(place.Node())+f.propertiesRead(place.Node()))
	}
	return f.own[place]
}

var propertyName = regexp.MustCompile(`\btree\b\W+(\w+)`)

// propertiesRead gives the values of the properties that steer the tree at a node. Others do
// not count: a new key in a request's header is no reason to send it again.
func (f *fingerprints) propertiesRead(node tree.Node) string {
	if node.Kind() != "Compare" && node.Kind() != "SetField" {
		return ""
	}
	var values strings.Builder
	for _, expression := range node.Ports() {
		for _, match := range propertyName.FindAllStringSubmatch(expression, -1) {
			value, _ := json.Marshal(f.properties[match[1]]) // what JSON cannot hold counts as unchanged
			values.Write(value)
		}
	}
	return values.String()
}

// whole covers a node and all below it.
func (f *fingerprints) whole(place *tree.Place) string {
	if f.wholes[place] == "" {
		var children []string
		for _, child := range place.Children() {
			children = append(children, f.whole(child))
		}
		f.wholes[place] = digest(f.of(place), children)
	}
	return f.wholes[place]
}

// describe leaves out the spacing of a node's ports.
func describe(node tree.Node) string {
	var ports []string
	for name, text := range node.Ports() {
		ports = append(ports, name+"="+strings.Join(strings.Fields(text), " "))
	}
	slices.Sort(ports)
	return fmt.Sprintf("%q %q %q", node.Kind(), node.Name(), ports)
}

func digest(parts ...any) string {
	sum := sha256.Sum256(fmt.Appendf(nil, "%#v", parts))
	return hex.EncodeToString(sum[:8])
}

func entityNames(entities []Entity) (names []string) {
	for _, e := range entities {
		names = append(names, e.name)
	}
	return names
}

// answersOf returns the fields that the routes at and below a node fill.
func answersOf(node tree.Node) []string {
	names := entityNames(entitiesOf(node))
	slices.Sort(names)
	return slices.Compact(names)
}
