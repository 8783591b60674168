package tree

import (
	"fmt"
	"reflect"
)

// A Key names a blackboard entry of type T. Keys of one name are the same
// entry. Giving them different types is a mistake in the program, and panics as
// a wrong type assertion does. An interface type is no mistake where the values
// fit: a Key[any] reads every entry.
//
// The zero Key names nothing: it reads as never written, and discards writes.
// That is how a node's optional inputs and outputs are left out.
type Key[T any] struct{ name, description string }

// An anyKey is a Key of any type.
type anyKey interface {
	Name() string
	valueType() reflect.Type
}

func (Key[T]) valueType() reflect.Type { return reflect.TypeFor[T]() }

// NewKey returns a key. The description is shown when a blackboard is printed.
func NewKey[T any](name, description string) Key[T] { return Key[T]{name, description} }

// Name returns the name of the key's entry.
func (k Key[T]) Name() string { return k.name }

// Get returns the entry's value, or the zero T if it has none.
func (k Key[T]) Get(board *Blackboard) T {
	value, _ := k.Read(board)
	return value
}

// Read returns the entry's value, and how many times it has been written. The
// count tells news from an old value even where the two are equal. It is zero
// if the entry has no value.
func (k Key[T]) Read(board *Blackboard) (value T, writes uint64) {
	slot := board.find(k.name)
	if slot == nil {
		return value, 0
	}
	slot.mutex.Lock()
	defer slot.mutex.Unlock()
	if pointer, ok := slot.pointer.(*T); ok {
		return *pointer, slot.version()
	}
	return k.unbox(slot), slot.version()
}

// Writes returns the count of [Key.Read] alone.
func (k Key[T]) Writes(board *Blackboard) uint64 {
	slot := board.find(k.name)
	if slot == nil {
		return 0
	}
	slot.mutex.Lock()
	defer slot.mutex.Unlock()
	return slot.version()
}

// require reads an entry that must have a value.
func (k Key[T]) require(place *Place) (T, error) {
	value, writes := k.Read(place.board)
	if writes == 0 {
		return value, fmt.Errorf("blackboard entry %q has no value; write it before this node runs", k.name)
	}
	return value, nil
}

// Set writes the entry.
func (k Key[T]) Set(board *Blackboard, value T) {
	if k.name == "" {
		return
	}
	slot := board.open(k.name, k.description, reflect.TypeFor[T]())
	slot.mutex.Lock()
	defer slot.mutex.Unlock()
	k.write(slot, value)
}

// Update replaces the entry's value with change's result, with no other write
// in between. Change must be quick, and must not use the blackboard.
func (k Key[T]) Update(board *Blackboard, change func(T) T) {
	if k.name == "" {
		return
	}
	slot := board.open(k.name, k.description, reflect.TypeFor[T]())
	slot.mutex.Lock()
	defer slot.mutex.Unlock()
	if pointer, ok := slot.pointer.(*T); ok {
		k.write(slot, change(*pointer))
	} else {
		k.write(slot, change(k.unbox(slot)))
	}
}

func (k Key[T]) write(slot *slot, value T) {
	if pointer, ok := slot.pointer.(*T); ok {
		*pointer = value
		slot.wrote()
	} else if err := slot.store(value); err != nil {
		panic(err)
	}
}

// unbox reads a slot whose type is not T.
func (Key[T]) unbox(slot *slot) T {
	boxed := slot.value().Interface()
	value, ok := boxed.(T)
	if !ok && boxed != nil {
		panic(slot.mismatch(reflect.TypeOf(boxed), reflect.TypeFor[T]()))
	}
	return value
}
