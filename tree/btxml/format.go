package btxml

import (
	"cmp"
	"slices"
	"strings"
	"sync"

	"github.com/sapwood/sapwood/tree"
	"github.com/sapwood/sapwood/tree/internal/port"
)

// What only format 3 has, with the nodes that take its place in format 4.
var (
	oldNodes = map[string]string{
		"SequenceStar": "SequenceWithMemory", "FallbackStar": "Fallback", "SubTreePlus": subTree,
		"RetryUntilSuccesful": "RetryUntilSuccessful",
		"BlackboardCheckInt":  "Switch2", "BlackboardCheckDouble": "Switch2",
		"BlackboardCheckString": "Switch2", "BlackboardCheckBool": "Switch2",
	}
	oldAttributes = []string{"__shared_blackboard", "__autoremap", "success_threshold", "failure_threshold", "threshold"}
)

// What only format 4 has. Older robots have their own nodes of these names, so each comes
// with the port that tells BehaviorTree.CPP's from theirs, if it must have one.
var (
	newNodes = map[string]string{
		"Script": "code", "ScriptCondition": "code", "Precondition": "if", "Sleep": "msec", "UnsetBlackboard": "key",
		"LoopInt": "queue", "LoopBool": "queue", "LoopDouble": "queue", "LoopString": "queue",
		"WasEntryUpdated": "entry", "SkipUnlessUpdated": "entry", "WaitValueUpdate": "entry",
		"SequenceWithMemory": "", "AsyncSequence": "", "AsyncFallback": "", "ParallelAll": "", "RunOnce": "", "TryCatch": "",
	}
	newAttributes = []string{"_autoremap", "success_count", "failure_count"}
)

// formatOf returns 3 or 4. A file that does not state its format, as format 3 never had to,
// is judged by what it holds, or else has the format of the file that includes it, if any.
func formatOf(root *tag, includer int) (int, error) {
	switch format, stated := root.find("BTCPP_format"); {
	case strings.HasPrefix(format.value, "4"):
		return 4, nil
	case strings.HasPrefix(format.value, "3"):
		return 3, nil
	case stated:
		return 0, format.errorf("BTCPP_format is %q, and only formats 3 and 4 are known", format.value)
	}
	switch {
	case root.holds(isOnlyInFormat3):
		return 3, nil
	case root.holds(isOnlyInFormat4):
		return 4, nil
	case includer == 0 && root.holds(suggestsFormat4) && !root.holds(remapsBare):
		return 4, nil
	}
	return cmp.Or(includer, 3), nil
}

func (t *tag) holds(test func(*tag) bool) bool {
	return test(t) || slices.ContainsFunc(t.children, func(child *tag) bool { return child.holds(test) })
}

func (t *tag) hasAny(names ...string) bool {
	return slices.ContainsFunc(t.attributes, func(a attribute) bool { return slices.Contains(names, a.name) })
}

func isOnlyInFormat3(t *tag) bool {
	return oldNodes[t.id()] != "" || (t.name == subTree || t.id() == "Parallel") && t.hasAny(oldAttributes...)
}

func isOnlyInFormat4(t *tag) bool {
	if telling, isNew := newNodes[t.id()]; isNew && (telling == "" || t.hasAny(telling)) {
		return true
	}
	return t.hasAny(hookNames...) || (t.name == subTree || t.id() == "Parallel") && t.hasAny(newAttributes...)
}

// suggestsFormat4 reports whether a tag would be of no use in format 3, or was written for Sapwood.
func suggestsFormat4(t *tag) bool {
	isEntry := func(a attribute) bool { return port.Entry(a.name, a.value) != "" }
	isNewEntry := func(a attribute) bool { return a.value == "{=}" || strings.HasPrefix(a.value, "{@") }
	hasDefault := func(p *tag) bool { return p.get("default") != "" }
	switch model, isOurs := ourNodes()[t.id()]; {
	case t.name == subTree:
		isFromGroot1 := slices.ContainsFunc(t.children, func(p *tag) bool { return p.get("name") == "__shared_blackboard" })
		return slices.ContainsFunc(t.parameters(), isEntry) || slices.ContainsFunc(t.children, hasDefault) && !isFromGroot1
	case t.name == "Parallel": // which in format 3 must have a threshold
		return true
	case isOurs && fits(t, model):
		return true
	}
	return slices.ContainsFunc(t.attributes, isNewEntry)
}

// ourNodes are those that neither BehaviorTree.CPP nor Nav2 has.
var ourNodes = sync.OnceValue(func() map[string]Model {
	ours := map[string]Model{}
	for _, model := range slices.Concat(tree.Models(), Agent{}.Models()) {
		if model.Traits.Origin == port.Sapwood {
			ours[model.ID] = model
		}
	}
	return ours
})

func remapsBare(t *tag) bool {
	return t.name == subTree && slices.ContainsFunc(t.parameters(), func(a attribute) bool { return port.Entry(a.name, a.value) == "" })
}
