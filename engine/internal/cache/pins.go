package cache

import "slices"

// A pin is a named path that the cache keeps.
type pin struct {
	name  string
	path  *Path
	pages int
}

// Pin keeps the cached part of tokens from eviction, in place of what the name
// kept before. Past the limit, the oldest pins go, and then the end of this one;
// it reports whether all still fit.
func (c *Cache) Pin(name string, tokens []int32) (allFit bool) {
	added, allFit := c.newPin(name, tokens)
	room := c.pinnable - added.pages
	for i, old := range slices.Backward(c.pins) {
		replaced := old.name == name
		if !replaced && old.pages <= room {
			room -= old.pages
			continue
		}
		if !replaced {
			allFit = false
		}
		old.path.Release()
		c.pins = slices.Delete(c.pins, i, i+1)
	}
	if added.pages > 0 {
		c.pins = append(c.pins, added)
	}
	return allFit
}

// newPin follows as much of the cached tokens as can be pinned, and reports whether
// that was all of them.
func (c *Cache) newPin(name string, tokens []int32) (_ pin, whole bool) {
	p := pin{name: name, path: c.Path()}
	p.path.Follow(tokens)
	for position, slot := range p.path.slots {
		if !startsPage(slot) {
			continue
		}
		if p.pages == c.pinnable {
			for p.path.Len() > position {
				p.path.releaseLast()
			}
			return p, false
		}
		p.pages++
	}
	return p, true
}
