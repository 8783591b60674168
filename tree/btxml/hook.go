package btxml

import (
	"slices"
	"strings"

	"github.com/sapwood/sapwood/tree"
	"github.com/sapwood/sapwood/tree/btxml/internal/script"
)

// hooks are a node's pre- and post-conditions, by attribute.
type hooks map[string]*script.Script

var (
	hookNames = []string{"_failureIf", "_successIf", "_skipIf", "_while", "_onSuccess", "_onFailure", "_onHalted", "_post"}
	verdicts  = []tree.Status{tree.Failure, tree.Success, tree.Skipped} // of the first three
	endings   = map[tree.Status][]string{
		tree.Success: {"_onSuccess", "_post"},
		tree.Failure: {"_onFailure", "_post"},
		tree.Idle:    {"_onHalted"},
	}
)

func (b *builder) compileHooks(t *tag) (compiled hooks) {
	for _, a := range t.attributes {
		switch {
		case !strings.HasPrefix(a.name, "_"), a.name == "_autoremap", a.name == formatMark, strings.TrimSpace(a.value) == "":
		case slices.Contains(hookNames, a.name):
			if compiled == nil {
				compiled = hooks{}
			}
			compiled[a.name] = b.compile(a)
		case a.name == "__shared_blackboard" && a.value != "false":
			b.mistakes.add(a.errorf(`__shared_blackboard is format 3's, and format 4 has _autoremap="true"`))
		default:
			// Editors keep their own notes in such attributes, but a misspelt guard must not vanish.
			if meant := nearest(a.name, append(hookNames, "_autoremap")); meant != "" {
				b.mistakes.add(a.errorf("unknown attribute %s; did you mean %s?", a.name, meant))
			}
		}
	}
	return compiled
}

func (b *builder) compile(a attribute) *script.Script {
	if b.scripts[a.value] == nil {
		compiled, err := script.Compile(a.value, b.registry.Enums)
		if err != nil {
			b.mistakes.add(a.errorf("script in %s: %v", a.name, err))
		}
		b.scripts[a.value] = compiled
	}
	return b.scripts[a.value]
}

func (h hooks) attach(node tree.Node) tree.Node {
	if h == nil {
		return node
	}
	return node.Guard(h.before).OnEnd(h.after)
}

func (h hooks) before(place *tree.Place) (tree.Status, error) {
	for i, verdict := range verdicts {
		if check := h[hookNames[i]]; check != nil && place.Status() != tree.Running {
			if holds, err := check.Holds(place); holds || err != nil {
				return verdict, err
			}
		}
	}
	if check := h["_while"]; check != nil {
		if holds, err := check.Holds(place); !holds {
			return tree.Skipped, err
		}
	}
	return tree.Idle, nil
}

func (h hooks) after(place *tree.Place, status tree.Status) error {
	for _, name := range endings[status] {
		if code := h[name]; code != nil {
			if _, err := code.Run(place.Board()); err != nil {
				return err
			}
		}
	}
	return nil
}
