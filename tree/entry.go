package tree

import (
	"cmp"
	"strings"
)

var (
	setValue  = Port[any]{Parameter[any]("value", "A literal, or an entry to copy.").Default("").MayBeBlank()}
	setTarget = Parameter[any]("output_key", "The entry to write.")
	unsetKey  = Parameter[any]("key", "The entry to unset.")
	watchKey  = Parameter[any]("entry", "The entry to watch.")
)

// entryOf is for a port that names an entry, with braces or without.
func entryOf(e *Element, p Port[any]) string {
	bare, _ := p.Value(e).(string)
	return cmp.Or(p.Key(e).name, strings.TrimSpace(bare))
}

var setModel = builtIn.Declare(ActionNode, "SetBlackboard", "Writes an entry, or fails if the one to copy has no value.", func(e *Element) Node {
	read := setValue.Reader(e)
	target := entryOf(e, setTarget)
	copiesNothing := format3.Value(e)
	return e.stateless(func(place *Place) (Status, error) {
		value, err := read(place)
		if err != nil && copiesNothing {
			place.board.Unset(target)
			return Success, nil
		}
		if err != nil {
			return Failure, nil
		}
		return Success, place.board.Assign(target, value)
	})
}, setValue, setTarget, format3)

// SetBlackboard returns a leaf that writes a value and succeeds.
func SetBlackboard[T any](name string, key Key[T], value T) Node {
	node := Action(name, key.Finish(value))
	return setModel.Label(name, node, setValue.Is(value), setTarget.Is(key))
}

var unsetModel = builtIn.Declare(ActionNode, "UnsetBlackboard", "Unsets an entry.", func(e *Element) Node {
	entry := entryOf(e, unsetKey)
	return e.stateless(func(place *Place) (Status, error) {
		place.board.Unset(entry)
		return Success, nil
	})
}, unsetKey)

// UnsetBlackboard returns a leaf that unsets an entry and succeeds.
func UnsetBlackboard[T any](name string, key Key[T]) Node {
	return unsetModel.New(name, nil, unsetKey.Is(key))
}

var (
	wasUpdatedModel = builtIn.Declare(ActionNode, "WasEntryUpdated", "Succeeds if an entry has been written since it last looked.", whenUpdated(Failure), watchKey)
	skipUnlessModel = builtIn.Declare(DecoratorNode, "SkipUnlessUpdated", "Is skipped unless an entry has been written since it last looked.", whenUpdated(Skipped), watchKey)
	waitUpdateModel = builtIn.Declare(DecoratorNode, "WaitValueUpdate", "Waits for an entry to be written, and then runs its child.", whenUpdated(Running), watchKey)
)

// WasEntryUpdated returns a leaf that succeeds if an entry has been written since
// the leaf last looked, even with an equal value, and otherwise fails.
func WasEntryUpdated[T any](name string, entry Key[T]) Node {
	return wasUpdatedModel.New(name, nil, watchKey.Is(entry))
}

// SkipUnlessUpdated starts its child if an entry has been written since the node
// last looked, and is otherwise Skipped.
func SkipUnlessUpdated[T any](name string, entry Key[T], child Node) Node {
	return skipUnlessModel.New(name, []Node{child}, watchKey.Is(entry))
}

// WaitValueUpdate is Running until an entry has been written since the node last
// looked, and then runs its child.
func WaitValueUpdate[T any](name string, entry Key[T], child Node) Node {
	return waitUpdateModel.New(name, []Node{child}, watchKey.Is(entry))
}

func whenUpdated(otherwise Status) func(*Element) Node {
	return func(e *Element) Node {
		entry := NewKey[any](entryOf(e, watchKey), "")
		return e.Define(func() Behavior {
			var seen uint64
			return action(func(place *Place) (Status, error) {
				if len(place.children) > 0 && place.children[0].status == Running {
					return place.children[0].Tick()
				}
				writes := entry.Writes(place.board)
				if writes <= seen {
					return otherwise, nil
				}
				seen = writes
				if len(place.children) == 0 {
					return Success, nil
				}
				return place.children[0].Tick()
			})
		})
	}
}
