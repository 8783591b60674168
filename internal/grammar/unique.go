package grammar

import (
	"slices"
	"strings"
)

// A uniqueItem is an item being written, which must differ from those before it.
type uniqueItem struct {
	state  State // of the item alone
	text   string
	rivals []string // the earlier items that it may still become, trimmed
}

func newUniqueItem(value *Shape, earlier []string) *uniqueItem {
	return &uniqueItem{state: value.Start(), rivals: earlier}
}

// after returns nil if no value of the item's shape goes on with a byte.
func (u *uniqueItem) after(b byte) *uniqueItem {
	var state State
	if !state.step(&u.state, b) {
		return nil
	}
	next := &uniqueItem{state: state, text: u.text + string([]byte{b})}
	if len(u.rivals) == 0 {
		return next
	}
	start := trimZeros(next.text)
	for _, rival := range u.rivals {
		if strings.HasPrefix(rival, start) {
			next.rivals = append(next.rivals, rival)
		}
	}
	return next
}

// isNew reports whether the text is a whole value, and no earlier one.
func (u *uniqueItem) isNew() bool {
	return u.state.whole && !slices.Contains(u.rivals, trimZeros(u.text))
}

// canGoOn reports whether a longer text is new. It searches only as far as the rivals
// reach, since a state has no dead ends.
func (u *uniqueItem) canGoOn() bool {
	if len(u.rivals) == 0 || len(u.state.threads) == 0 {
		return len(u.state.threads) > 0
	}
	for b := int(' '); b < 256; b++ {
		if next := u.after(byte(b)); next != nil && (next.isNew() || next.canGoOn()) {
			return true
		}
	}
	return false
}

// trimZeros takes the zeros off the end of each fraction in the start of a value, so that 2.50 is 2.5, and 2.0 is 2.
func trimZeros(text string) string {
	var kept []byte
	inString := false
	for i := 0; i < len(text); i++ {
		end := i + 1
		switch {
		case text[i] == '"':
			inString = !inString
		case text[i] == '\\':
			end = min(i+2, len(text))
		case text[i] == '.' && !inString:
			end = len(text) - len(strings.TrimLeft(text[end:], "0123456789"))
			kept = append(kept, strings.TrimRight(text[i:end], ".0")...)
			i = end - 1
			continue
		}
		kept = append(kept, text[i:end]...)
		i = end - 1
	}
	return string(kept)
}

// hasValues reports whether a shape has at least so many. Trimmed starts of one length lead to different values.
func (c *compiler) hasValues(value *Shape, wanted int) bool {
	ended := 0
	for starts := []*uniqueItem{newUniqueItem(value, nil)}; len(starts) > 0; {
		var longer []*uniqueItem
		found := ended
		for _, start := range starts {
			if !c.spend(128 * (1 + len(start.state.threads) + len(start.text)/16)) {
				return false
			}
			for b := int(' '); b < 256 && found < wanted; b++ {
				next := start.after(byte(b))
				switch {
				case next == nil:
				case trimZeros(next.text) == next.text:
					longer = append(longer, next)
					found++
					if next.state.whole {
						ended++
					}
				case b == '.' || b == '0': // another digit may follow
					longer = append(longer, next)
				}
			}
		}
		if found >= wanted {
			return true
		}
		starts = longer
	}
	return false
}
