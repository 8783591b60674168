package tree

import "reflect"

var ifEmpty = statusPort("if_empty", "The status after the last item.").Default("SUCCESS")

func loopQueue[T any]() Port[[]T] {
	queue := InOut[[]T]("queue", "Items between semicolons, or an entry, which it empties.").Default("")
	queue.Inline = true
	queue.Blank = true
	return queue
}

func loopItem[T any]() Port[T] { return Output[T]("value", "The current item.") }

// loopModels has a model for each type of item that files can loop over.
var loopModels = map[reflect.Type]*Model{
	reflect.TypeFor[int]():     loopModel[int]("LoopInt"),
	reflect.TypeFor[bool]():    loopModel[bool]("LoopBool"),
	reflect.TypeFor[float64](): loopModel[float64]("LoopDouble"),
	reflect.TypeFor[string]():  loopModel[string]("LoopString"),
}

func loopModel[T any](id string) *Model {
	return builtIn.Declare(DecoratorNode, id, "Runs its child for each item of a queue.", buildLoop[T], loopQueue[T](), loopItem[T](), ifEmpty)
}

// Loop runs its child once for each item of a list, one a tick, having written the
// item to value. It fails as soon as the child does, and on the tick after the last
// item gives the status whenEmpty. It reads the list when it starts.
func Loop[T any, L List[T], O Outcome](name string, list L, value Key[T], whenEmpty O, child Node) Node {
	if key, isKey := any(list).(Key[[]T]); isKey { // which, given as it is, would be emptied
		return newLoop(name, key.require, value, whenEmpty, child)
	}
	return newLoop(name, list, value, whenEmpty, child)
}

// Consume is a [Loop] that takes each item off the front of a queue as it starts
// on it. Any goroutine may append to the queue meanwhile, with [Key.Update].
func Consume[T any, O Outcome](name string, queue Key[[]T], value Key[T], whenEmpty O, child Node) Node {
	node := newLoop(name, queue, value, whenEmpty, child)
	node.kind = "Consume"
	return node
}

func newLoop[T any](name string, queue any, value Key[T], whenEmpty any, child Node) Node {
	arguments := []Argument{loopQueue[T]().Is(queue), loopItem[T]().Is(value), ifEmpty.Is(whenEmpty)}
	if model := loopModels[reflect.TypeFor[T]()]; model != nil {
		return model.New(name, []Node{child}, arguments...)
	}
	return (&Model{ID: "Loop", Build: buildLoop[T]}).New(name, []Node{child}, arguments...).altered()
}

func buildLoop[T any](e *Element) Node {
	queue := loopQueue[T]()
	initial := loop[T]{queue: queue.Key(e), list: queue.Reader(e), item: loopItem[T]().Key(e), whenEmpty: ifEmpty.Reader(e)}
	return e.Define(func() Behavior { return new(initial) })
}

type loop[T any] struct {
	queue     Key[[]T] // if it names an entry, list is not used
	list      func(*Place) ([]T, error)
	item      Key[T]
	whenEmpty func(*Place) (Status, error)
	rest      []T // of the list
}

func (l *loop[T]) Tick(place *Place) (Status, error) {
	child := place.children[0]
	if child.status != Running {
		if err := l.refill(place); err != nil {
			return Idle, err
		}
		if len(l.rest) == 0 {
			return l.whenEmpty(place)
		}
		l.item.Set(place.board, l.rest[0])
		l.rest = l.rest[1:]
	}
	if status, err := child.Tick(); err != nil || status == Failure {
		return status, err
	}
	return Running, nil
}

// refill reads the list at the start, or takes one item off the queue.
func (l *loop[T]) refill(place *Place) (err error) {
	switch {
	case l.queue.name == "" && place.status != Running:
		l.rest, err = l.list(place)
	case len(l.queue.Get(place.board)) > 0: // or else an idle queue would count a write
		l.queue.Update(place.board, func(items []T) []T {
			l.rest = items[:min(len(items), 1)]
			return items[len(l.rest):]
		})
	}
	return err
}

func (*loop[T]) Halt(*Place) {}
