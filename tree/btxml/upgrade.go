package btxml

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/sapwood/sapwood/tree/internal/port"
)

// formatMark is the attribute of a node that keeps the behavior it had in format 3, where
// format 4 has none like it. BehaviorTree.CPP 4 passes over it.
const formatMark = "_format"

func (t *tag) isFormat3() bool { return t.get(formatMark) == "3" }

// upgrade rewrites a file of format 3 in format 4, so that nothing else need know both.
func upgrade(root *tag) (err error) {
	for _, child := range root.children {
		switch child.name {
		case "BehaviorTree":
			child.walk(func(t *tag) { err = cmp.Or(err, upgradeNode(t)) })
		case "TreeNodesModel":
			// Format 4 would enforce a subtree's model, which in format 3 was only for the editor.
			child.children = slices.DeleteFunc(child.children, func(t *tag) bool {
				return t.name == subTree || oldNodes[t.id()] != "" || t.id() == "Parallel"
			})
		}
	}
	return err
}

func upgradeNode(t *tag) error {
	id := t.id()
	// Groot saves a blank name, which format 4 refuses to two subtrees.
	t.attributes = slices.DeleteFunc(t.attributes, func(a attribute) bool { return a.name == "name" && a.value == "" })
	if t.name == subTree {
		return upgradeSubTree(t)
	}
	for i, a := range t.attributes {
		switch {
		case !isPortName(a.name):
		case strings.HasPrefix(a.value, "${") && strings.HasSuffix(a.value, "}"):
			t.attributes[i].value = a.value[1:]
		case a.value == "=" && id != "SubTreePlus":
			t.attributes[i].value = "{=}"
		}
	}
	if strings.HasPrefix(id, "BlackboardCheck") && oldNodes[id] != "" {
		return upgradeCheck(t)
	}
	switch id {
	case "SubTreePlus":
		t.rename("__autoremap", "_autoremap")
		t.mark()
	case "Parallel":
		if t.hasAny("threshold") { // before 3.5.2, it failed only once it could not succeed
			t.rename("threshold", "success_threshold")
			t.setDefault("failure_threshold", "-1")
		}
		t.rename("success_threshold", "success_count")
		t.rename("failure_threshold", "failure_count")
		t.mark()
	case "SequenceStar", "Repeat", "RetryUntilSuccessful", "RetryUntilSuccesful", "Switch2", "Switch3", "Switch4", "Switch5", "Switch6":
		t.mark()
	case "SetBlackboard":
		if port.Entry("value", t.get("value")) != "" {
			t.mark()
		}
	case "ReactiveSequence": // in which BehaviorTree.CPP 4.10 refuses <Action ID="...">
		for _, child := range t.children {
			child.become(child.id())
		}
	case "RoundRobin": // Nav2's always did, for as long as it used format 3
		t.setDefault("wrap_around", "true")
	}
	if successor := oldNodes[id]; successor != "" {
		t.become(successor)
	}
	return nil
}

// upgradeSubTree takes each attribute for the name of an entry, since a <SubTree> had no literals.
func upgradeSubTree(t *tag) error {
	a, _ := t.find("__shared_blackboard")
	shares, err := strconv.ParseBool(cmp.Or(a.value, "false"))
	if err != nil {
		return a.errorf("__shared_blackboard is %.40q, and not true or false", a.value)
	}
	t.attributes = slices.DeleteFunc(t.attributes, func(a attribute) bool {
		hasNoEffect := isPortName(a.name) && (shares || a.value == "")
		return hasNoEffect || a.name == "__shared_blackboard" || a.name == "__autoremap"
	})
	for i, a := range t.attributes {
		if isPortName(a.name) {
			t.attributes[i].value = "{" + a.value + "}"
		}
	}
	if shares {
		t.setDefault("_autoremap", "true")
		t.mark()
	}
	return nil
}

// upgradeCheck makes a switch of a BlackboardCheck. Unlike a Precondition, that compares on
// every tick, halts the child on a mismatch, and takes an entry with no value for one.
func upgradeCheck(t *tag) error {
	id := t.id()
	if err := childrenMistake(t, Model{ID: id, Category: Decorator}); err != nil {
		return err
	}
	result := t.get("return_on_mismatch")
	failure := &tag{position: t.position, name: "AlwaysFailure"}
	mismatch := failure
	if result == "SUCCESS" {
		mismatch = &tag{position: t.position, name: "AlwaysSuccess"}
	} else if result == "RUNNING" || port.Entry("return_on_mismatch", result) != "" {
		mismatch = &tag{position: t.position, name: "Precondition", children: []*tag{failure}}
		mismatch.set("if", "false").set("else", result)
	}
	t.children = append(t.children, failure, mismatch) // the second case is never given
	t.attributes = slices.DeleteFunc(t.attributes, func(a attribute) bool { return a.name == "return_on_mismatch" })
	t.rename("value_A", "variable")
	t.rename("value_B", "case_1")
	t.setDefault("name", id)
	if id == "BlackboardCheckString" {
		t.mark()
	}
	t.become(oldNodes[id])
	return nil
}

func (t *tag) mark() { t.setDefault(formatMark, "3") }

func (t *tag) setDefault(name, value string) {
	if !t.hasAny(name) {
		t.set(name, value)
	}
}

func (t *tag) rename(from, to string) {
	for i, a := range t.attributes {
		if a.name == from && !t.hasAny(to) {
			t.attributes[i].name = to
		}
	}
}

// become gives a tag a kind of node, as <Drive> and not <Action ID="Drive">, where XML allows that.
func (t *tag) become(id string) {
	if !xmlName.MatchString(id) || slices.Contains(categories, id) {
		return
	}
	if slices.Contains(categories, t.name) {
		t.attributes = slices.DeleteFunc(t.attributes, func(a attribute) bool { return a.name == "ID" })
	}
	t.name = id
}
