package tree

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/sapwood/sapwood/tree/internal/port"
)

var (
	ifThenElseModel  = branching("IfThenElse", "Runs the second child if the first succeeds, or else the third.", resumeBranch)
	whileDoElseModel = branching("WhileDoElse", "An IfThenElse that asks its first child on every tick.", tickBranch)
)

// IfThenElse has two or three children. It runs the first, and then the second if
// that succeeded, or else the third. With no third it fails. The first is not asked
// again while a branch runs, and if it is skipped, so is the whole.
func IfThenElse(name string, children ...Node) Node { return ifThenElseModel.New(name, children) }

// WhileDoElse is an [IfThenElse] that asks its first child on every tick, and
// halts one branch before it starts the other. While the first child is running,
// a branch is neither ticked nor halted.
func WhileDoElse(name string, children ...Node) Node { return whileDoElseModel.New(name, children) }

func branching(id, description string, tick action) *Model {
	return builtIn.Declare(ControlNode, id, description, func(e *Element) Node {
		e.NeedChildren(2, 3)
		return e.stateless(tick)
	})
}

func resumeBranch(place *Place) (Status, error) {
	for _, branch := range place.children[1:] {
		if branch.status == Running {
			return branch.Tick()
		}
	}
	return tickBranch(place)
}

func tickBranch(place *Place) (Status, error) {
	status, err := place.children[0].Tick()
	switch {
	case status == Success:
		return tickOnly(place, 1)
	case status == Failure && len(place.children) == 3:
		return tickOnly(place, 2)
	}
	return status, err
}

// tickOnly halts the other children, and then ticks one.
func tickOnly(place *Place, index int) (Status, error) {
	place.haltChildrenBut(place.children[index])
	return place.children[index].Tick()
}

var (
	switchVariable = Parameter[any]("variable", "What to compare with the cases.")
	// A file's cases are compared as its scripts compare.
	switchMatcher = Port[func(variable, label any) bool]{port.Spec{Name: "Matcher", Direction: port.Service}}
	switchModels  = map[int]*Model{2: switchModel(2), 3: switchModel(3), 4: switchModel(4), 5: switchModel(5), 6: switchModel(6)}
)

func switchCase(i int) Port[any] {
	return Parameter[any](fmt.Sprint("case_", i+1), fmt.Sprintf("The value for child %d.", i+1)).Default("")
}

func switchModel(cases int) *Model {
	ports := []AnyPort{switchMatcher, format3, switchVariable}
	for i := range cases {
		ports = append(ports, switchCase(i))
	}
	return builtIn.Declare(ControlNode, fmt.Sprint("Switch", cases), "Runs the child whose case matches, or else the last.", func(e *Element) Node {
		e.NeedChildren(cases+1, cases+1)
		readVariable := switchVariable.Reader(e)
		matches := switchMatcher.Value(e)
		if format3.Value(e) {
			matches = exactForTexts(matches)
		}
		var labels []func(*Place) (any, error)
		for i := range cases {
			labels = append(labels, switchCase(i).Reader(e))
		}
		// An entry with no value matches nothing, and is no error.
		return e.stateless(switching(func(place *Place) (int, error) {
			variable, variableErr := readVariable(place)
			return slices.IndexFunc(labels, func(readLabel func(*Place) (any, error)) bool {
				label, err := readLabel(place)
				return variableErr == nil && err == nil && label != nil && matches(variable, label)
			}), nil
		}))
	}, ports...)
}

// exactForTexts returns a matcher for which the texts "1" and "1.0" differ.
func exactForTexts(matches func(variable, label any) bool) func(variable, label any) bool {
	return func(variable, label any) bool {
		_, variableIsText := variable.(string)
		_, labelIsText := label.(string)
		if variableIsText && labelIsText {
			return variable == label
		}
		return matches(variable, label)
	}
}

// Switch ticks the child of an index, which it reads on every tick. The last child
// is the default, for an index out of range. When the index changes, Switch halts
// the old child before it ticks the new one. [Cases] makes an index of any entry.
func Switch[I Count | Index](name string, index I, children ...Node) Node {
	cases := max(len(children)-1, 0)
	chosen, hasLabels := any(index).(Index)
	if !hasLabels {
		chosen = Index{find: reader[int](index), arguments: []Argument{switchVariable.Is(index)}}
		for i := range cases {
			chosen.arguments = append(chosen.arguments, switchCase(i).Is(i))
		}
	}
	node := stateless(fmt.Sprint("Switch", cases), name, switching(chosen.find), children...)
	if len(children) == 0 {
		node.mistake = errors.New("a switch has no children; give it at least the default")
	}
	if model := switchModels[cases]; model != nil {
		return model.Label(name, node, chosen.arguments...)
	}
	return node
}

func switching(find func(*Place) (int, error)) action {
	return func(place *Place) (Status, error) {
		index, err := find(place)
		if err != nil {
			return Idle, err
		}
		if index < 0 || index >= len(place.children) {
			index = len(place.children) - 1
		}
		return tickOnly(place, index)
	}
}

// An Index picks the child of a [Switch] by the value of an entry.
type Index struct {
	find      func(*Place) (int, error)
	arguments []Argument
}

// Cases returns the index of the first case that equals an entry's value. If none
// does, or the entry has no value, the switch takes its default.
func Cases[T comparable](variable Key[T], cases ...T) Index {
	cases = slices.Clone(cases)
	arguments := []Argument{switchVariable.Is(variable)}
	for i, label := range cases {
		arguments = append(arguments, switchCase(i).Is(label))
	}
	return Index{arguments: arguments, find: func(place *Place) (int, error) {
		if value, writes := variable.Read(place.board); writes > 0 {
			return slices.Index(cases, value), nil
		}
		return -1, nil
	}}
}

var catchOnHalt = Parameter[bool]("catch_on_halt", "Whether a halt ticks the last child too.").Default("false")

var tryCatchModel = builtIn.Declare(ControlNode, "TryCatch", "A Sequence whose last child runs only to clean up after a failure.", func(e *Element) Node {
	e.NeedChildren(2, math.MaxInt)
	initial := tryCatch{catchOnHalt: catchOnHalt.Reader(e), try: series{passes: Success}}
	return e.Define(func() Behavior { return new(initial) })
}, catchOnHalt)

// TryCatch runs all but its last child as a [Sequence]. If that fails, it runs the
// last child to clean up, and then fails whatever that gives. With onHalt,
// halting the sequence gives the last child one tick as well.
func TryCatch[F Flag](name string, onHalt F, children ...Node) Node {
	return tryCatchModel.New(name, children, catchOnHalt.Is(onHalt))
}

type tryCatch struct {
	catchOnHalt func(*Place) (bool, error)
	try         series
	catching    bool
}

func (t *tryCatch) Tick(place *Place) (Status, error) {
	last := len(place.children) - 1
	t.catching = place.children[last].status == Running
	if !t.catching {
		if status, err := t.try.tick(place, place.children[:last]); status != Failure {
			return status, err
		}
		t.catching = true
	}
	if status, err := place.children[last].Tick(); err != nil || status == Running {
		return status, err
	}
	return Failure, nil
}

func (t *tryCatch) Halt(place *Place) {
	catches, err := t.catchOnHalt(place)
	if catches && !t.catching {
		_, err = place.children[len(place.children)-1].Tick()
	}
	place.setAside(err)
}
