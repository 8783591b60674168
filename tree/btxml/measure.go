package btxml

import (
	"slices"
	"strings"
)

// A measurer finds how large trees are with their subtrees expanded, without
// expanding them: a few lines can stand for more nodes than memory holds.
type measurer struct {
	document *Document
	sizes    map[*tag]size // of each <BehaviorTree>
	chain    []string      // the trees being measured, outermost first
}

type size struct{ nodes, depth, bytes int }

func (d *Document) measurer() *measurer { return &measurer{document: d, sizes: map[*tag]size{}} }

// measuredMain is main, for a tree that is about to be expanded.
func (d *Document) measuredMain(id string) (*tag, error) {
	main, err := d.main(id)
	if err == nil {
		_, err = d.measurer().tree(main)
	}
	return main, err
}

func (m *measurer) tree(t *tag) (size, error) {
	if known, ok := m.sizes[t]; ok {
		return known, nil
	}
	if len(t.children) != 1 {
		return size{}, t.errorf("a <BehaviorTree> holds one node, and this has %d; a Sequence can hold several", len(t.children))
	}
	m.chain = append(m.chain, t.get("ID"))
	result, err := m.node(t.children[0])
	m.sizes[t] = result
	m.chain = m.chain[:len(m.chain)-1]
	return result, err
}

func (m *measurer) node(t *tag) (total size, err error) {
	if inner := m.document.subTreeOf(t); inner != nil {
		if start := slices.Index(m.chain, t.get("ID")); start >= 0 {
			return total, t.errorf("the subtrees go in a circle: %s → %s", strings.Join(m.chain[start:], " → "), t.get("ID"))
		}
		if len(m.chain) > maxDepth {
			total.depth = maxDepth
		} else if total, err = m.tree(inner); err != nil {
			return total, err
		}
	}
	for _, child := range t.children {
		below, err := m.node(child)
		if err != nil {
			return total, err
		}
		total = size{total.nodes + below.nodes, max(total.depth, below.depth), total.bytes + below.bytes}
	}
	for _, a := range t.attributes {
		total.bytes += len(a.name) + len(a.value) + len(` =""`)
	}
	total.nodes++
	total.depth++
	switch {
	case total.bytes > maxBytes:
		err = t.errorf("with its subtrees expanded, this is larger than the limit of %d MiB", maxBytes>>20)
	case total.nodes > maxNodes:
		err = t.errorf("with its subtrees expanded, this has more than the limit of %d nodes", maxNodes)
	case total.depth > maxDepth:
		err = t.errorf("with its subtrees expanded, this nests deeper than the limit of %d", maxDepth)
	}
	return total, err
}

// subTreeOf returns the <BehaviorTree> that a tag stands for, if it is a <SubTree>.
func (d *Document) subTreeOf(t *tag) *tag {
	if id := t.get("ID"); t.name == subTree && id != "" {
		return d.byID[id]
	}
	return nil
}
