package jinja

import (
	"errors"
	"strings"
)

// ErrRunaway is the error of a rendering that goes past its limits.
var ErrRunaway = errors.New("it runs away")

// Limits bound one rendering.
type Limits struct {
	Steps int // a step is a statement, an expression, or 128 bytes that are read or made
	Bytes int // of the output, and of each string or list
}

const (
	stepBytes = 128
	itemBytes = 24   // what an item of a list counts for
	maxDepth  = 1000 // of blocks, expressions, calls and values, all together
)

// A budget counts a rendering's work, and not its time, so a busy machine gives the same
// answer. Three rules keep time and memory in proportion to the count:
//
//   - Whatever recurses calls enter and leave.
//   - Every value passes through use before something works on it.
//   - What may be far larger than its operands, such as 'x' * n, calls reserve or write.
type budget struct {
	Limits
	spent int // in bytes
	depth int
	line  int // of the statement that is running
}

func (b *budget) spend(bytes int) {
	b.spent += bytes
	if b.spent/stepBytes > b.Steps {
		fail("%w, past %d steps", ErrRunaway, b.Steps)
	}
}

func (b *budget) enter() {
	b.depth++
	if b.depth > maxDepth {
		fail("%w, past %d levels of nesting", ErrRunaway, maxDepth)
	}
	b.spend(stepBytes)
}

func (b *budget) leave() { b.depth-- }

// use pays for reading a string once. A list is paid for where its items are read.
func (b *budget) use(value any) any {
	if text, isString := value.(string); isString {
		b.reserve(len(text), 1)
	}
	return value
}

// reserve pays for count things of a size, before they are made.
func (b *budget) reserve(count, size int) {
	bytes := int(min(float64(max(count, 0))*float64(size), 1<<53)) // an int could overflow
	b.checkSize(bytes)
	b.spend(bytes)
}

func (b *budget) checkSize(bytes int) {
	if bytes > b.Bytes {
		fail("%w, past %d bytes", ErrRunaway, b.Bytes)
	}
}

func (b *budget) write(out *strings.Builder, text string) {
	b.checkSize(out.Len() + len(text))
	b.spend(len(text))
	out.WriteString(text)
}
