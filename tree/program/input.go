package program

import (
	"encoding/json"
	"fmt"
	"os"
	"reflect"
	"time"

	"github.com/sapwood/sapwood/tree"
)

// inputs are the values of the entries that a node reads, by port, as of one tick.
type inputs map[string]any

// A question is a line of input that has yet to be encoded.
type question struct {
	inputs inputs
	asked  time.Time
}

func readInputs(ports []tree.JSONPort, board *tree.Blackboard) inputs {
	values := inputs{}
	for _, port := range ports {
		if entry, _ := board.Lookup(port.Entry); port.Input && entry.Writes > 0 {
			values[port.Name] = entry.Value
		}
	}
	return values
}

// differ compares inputs. A port that no model declares is read and written, so it
// leaves out those that the program has shown to be its outputs.
func (c *process) differ(a, b inputs) bool {
	for _, port := range c.ports {
		if !c.hasWritten(port) && !reflect.DeepEqual(a[port.Name], b[port.Name]) {
			return true
		}
	}
	return false
}

func (c *process) hasWritten(port tree.JSONPort) bool {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	return c.written[port.Name]
}

// ask sends a condition a question, unless it owes an answer. So none ever queues.
func (c *process) ask(next question) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	if c.unanswered != nil {
		return
	}
	select {
	case c.questions <- next:
		c.unanswered = &next
	default: // it answers without reading, and its next answer will be refused
	}
}

// feed writes the program's standard input. A program need not read it, so a failed write is no error.
func (c *process) feed(stdin *os.File, line []byte) {
	defer stdin.Close()
	for {
		_, _ = stdin.Write(line)
		if c.questions == nil {
			return
		}
		select {
		case <-c.halted:
			return
		case next := <-c.questions:
			var err error
			if line, err = c.encode(next); err != nil {
				c.fail(err)
			}
		}
	}
}

func (c *process) encode(q question) ([]byte, error) {
	members := map[string]json.RawMessage{}
	for _, port := range c.ports {
		if !port.Input || c.hasWritten(port) {
			continue
		}
		var snapshot tree.Blackboard
		if value, isSet := q.inputs[port.Name]; isSet {
			_ = snapshot.Store(port.Entry, value) // a new entry takes any value
		}
		encoded, err := port.Read(&snapshot)
		if err != nil {
			return nil, fmt.Errorf("the input of %s: %w", c.name, err)
		}
		if encoded != nil {
			members[port.Name] = encoded
		}
	}
	line, err := json.Marshal(members)
	return append(line, '\n'), err
}
