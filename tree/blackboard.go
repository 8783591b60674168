package tree

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"sync"

	"github.com/sapwood/sapwood/tree/internal/value"
)

// A Blackboard holds the values that nodes share. The zero value is empty, and
// any goroutine may use it. Programs read and write it through a [Key]; its own
// methods are for scripts and tools, which learn names and types as they run.
//
// Values are copied as Go assigns them, so treat a slice or a map as read-only
// once it is on the board, and write a new one to change it.
//
// Each [SubTree] has a board of its own. On any board, a name that starts with
// "@" means the entry of the tree's outermost board.
type Blackboard struct {
	parent *Blackboard // of a subtree's board
	scope  Scope

	mutex sync.RWMutex
	slots map[string]*slot
}

// An Entry is a copy of what a blackboard holds under one name.
type Entry struct {
	Name, Description string
	Type              reflect.Type
	Value             any
	Writes            uint64 // zero if the entry is only declared, or was unset
	Lost              error  // why it has no value, after [Blackboard.Lose]
}

// Lookup returns the entry of a name, if it was ever declared or written.
func (b *Blackboard) Lookup(name string) (Entry, bool) {
	if slot := b.find(name); slot != nil {
		return slot.entry(), true
	}
	return Entry{}, false
}

// Entries returns the board's own entries, sorted by name. Those that a subtree
// shares are on its parent's board.
func (b *Blackboard) Entries() []Entry {
	b.mutex.RLock()
	slots := slices.Collect(maps.Values(b.slots))
	b.mutex.RUnlock()
	entries := make([]Entry, len(slots))
	for i, slot := range slots {
		entries[i] = slot.entry()
	}
	slices.SortFunc(entries, func(a, b Entry) int { return cmp.Compare(a.Name, b.Name) })
	return entries
}

// Declare fixes the type of an entry without writing it. It is an error if the
// entry has another type already. An entry of type any takes every value, and a
// [Key] of the value's own type reads it.
func (b *Blackboard) Declare(name string, entryType reflect.Type) error {
	if name == "" || entryType == nil {
		return errors.New("a blackboard entry needs a name and a type")
	}
	slot := b.open(name, "", entryType)
	if has := slot.value().Type(); has != entryType {
		return slot.mismatch(has, entryType)
	}
	return nil
}

// Store writes an entry. A new one takes the type of the value. It is an error
// if Go could not assign the value to the entry's type.
func (b *Blackboard) Store(name string, value any) error {
	if name == "" {
		return errors.New("a blackboard entry needs a name")
	}
	slot := b.open(name, "", cmp.Or(reflect.TypeOf(value), reflect.TypeFor[any]()))
	slot.mutex.Lock()
	defer slot.mutex.Unlock()
	return slot.store(value)
}

// Assign is a [Blackboard.Store] that converts a value to the entry's type, where that
// loses nothing, and reads a text as a literal. A new entry takes values of any type.
func (b *Blackboard) Assign(name string, given any) error {
	entryType := b.open(name, "", reflect.TypeFor[any]()).value().Type()
	converted, err := value.Convert(given, entryType)
	if err != nil {
		return fmt.Errorf("write entry %q: %w", name, err)
	}
	return b.Store(name, converted)
}

// Unset makes an entry read as never written. It keeps its type, and its next
// write goes on counting from the last.
func (b *Blackboard) Unset(name string) {
	if slot := b.find(name); slot != nil {
		slot.unset(nil)
	}
}

// Lose unsets an entry whose source, such as a camera, has failed. Until it is written or
// unset, a model's condition on it does not fail, which would read as "no". It is unsure
// below an IfUnsure, and elsewhere an error with this cause. With a nil cause it is only unset.
func (b *Blackboard) Lose(name string, cause error) {
	b.open(name, "", reflect.TypeFor[any]()).unset(cause)
}

func (b *Blackboard) find(name string) *slot {
	b, name = b.owner(name)
	b.mutex.RLock()
	slot := b.slots[name]
	b.mutex.RUnlock()
	return slot
}

// open returns the slot of a name, and adds it if need be.
func (b *Blackboard) open(name, description string, slotType reflect.Type) *slot {
	if slot := b.find(name); slot != nil {
		return slot
	}
	b, name = b.owner(name)
	b.mutex.Lock()
	defer b.mutex.Unlock()
	if b.slots == nil {
		b.slots = map[string]*slot{}
	}
	if b.slots[name] == nil {
		b.slots[name] = &slot{name: name, description: description, pointer: reflect.New(slotType).Interface()}
	}
	return b.slots[name]
}

// A slot is where an entry lives.
type slot struct {
	name, description string
	pointer           any // a *T, so that a write does not allocate

	mutex  sync.Mutex // guards *pointer and what follows
	writes uint64
	filled bool
	lost   error
}

func (s *slot) value() reflect.Value { return reflect.ValueOf(s.pointer).Elem() }

func (s *slot) wrote() {
	s.writes++
	s.filled = true
	s.lost = nil
}

func (s *slot) unset(cause error) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.value().SetZero()
	s.filled = false
	s.lost = cause
}

func (s *slot) version() uint64 {
	if !s.filled {
		return 0
	}
	return s.writes
}

func (s *slot) entry() Entry {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	return Entry{s.name, s.description, s.value().Type(), s.value().Interface(), s.version(), s.lost}
}

func (s *slot) store(value any) error {
	switch target := s.value(); {
	case value == nil && target.Kind() == reflect.Interface:
		target.SetZero()
	case value != nil && reflect.TypeOf(value).AssignableTo(target.Type()):
		target.Set(reflect.ValueOf(value))
	default:
		return s.mismatch(target.Type(), reflect.TypeOf(value))
	}
	s.wrote()
	return nil
}

func (s *slot) mismatch(has, wanted reflect.Type) error {
	return fmt.Errorf("blackboard entry %q has type %v, not %v; give one of the keys another name", s.name, has, wanted)
}
