package cache

import (
	"slices"

	"github.com/sapwood/sapwood/internal/op"
)

// A pin is a named path that the cache keeps.
type pin struct {
	name string
	path *Path
}

// Pin keeps the cached part of tokens from eviction, in place of what the name
// kept before. A page counts once, however many pins share it. Past the limit, the
// oldest pins go, and then the end of this one; it reports whether all still fit.
func (c *Cache) Pin(name string, tokens []int32) (allFit bool) {
	added := c.Path()
	added.Follow(tokens)
	c.countPins(added, 1)
	if old := slices.IndexFunc(c.pins, func(p pin) bool { return p.name == name }); old >= 0 {
		c.unpin(old)
	}

	allFit = c.pinned <= c.pinnable
	for c.pinned > c.pinnable && len(c.pins) > 0 {
		c.unpin(0)
	}
	for c.pinned > c.pinnable {
		if left := added.pop(); left != nil {
			c.countPin(left, -1)
			c.release(left)
		}
	}
	if added.Len() > 0 {
		c.pins = append(c.pins, pin{name, added})
	}
	// Pins that share their pages could otherwise be countless.
	if len(c.pins) > c.pinnable*op.PageSlots {
		c.unpin(0)
	}
	return allFit
}

func (c *Cache) unpin(i int) {
	c.countPins(c.pins[i].path, -1)
	c.pins[i].path.Release()
	c.pins = slices.Delete(c.pins, i, i+1)
}

// countPins adds a pin to each page of a path, or with -1 takes one away.
func (c *Cache) countPins(path *Path, change int) {
	for _, slot := range path.slots {
		if startsPage(slot) {
			c.countPin(c.pageOf(slot), change)
		}
	}
}

func (c *Cache) countPin(p *page, change int) {
	c.pinned -= min(p.pins, 1)
	p.pins += change
	c.pinned += min(p.pins, 1)
}
