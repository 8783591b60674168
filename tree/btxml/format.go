package btxml

import (
	"cmp"
	"slices"
	"strings"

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
	case includer == 0 && root.holds(remapsInBraces) && !root.holds(remapsBare):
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

func remapsInBraces(t *tag) bool {
	return t.name == subTree && slices.ContainsFunc(t.parameters(), func(a attribute) bool { return port.Entry(a.name, a.value) != "" })
}

func remapsBare(t *tag) bool {
	return t.name == subTree && slices.ContainsFunc(t.parameters(), func(a attribute) bool { return port.Entry(a.name, a.value) == "" })
}
