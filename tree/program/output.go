package program

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"time"
	"unicode"

	"github.com/sapwood/sapwood"
	"github.com/sapwood/sapwood/tree"
)

const (
	maxLine       = 32 << 20 // bytes; the largest image is 27 MiB in base64
	maxLineRate   = 10_000   // a second, on each stream
	maxReportRate = 200      // lines of standard error that are passed on in a second
	maxTail       = 4 << 10  // bytes of standard error that an error holds
	maxUnknown    = 20       // names that are no port's, of which a run warns
)

var errFlood = fmt.Errorf("floods its output, with more than the limit of %d lines a second", maxLineRate)

// A lineWriter hands over each line, and any part of one that has passed the limit.
type lineWriter struct {
	limit int
	take  func(line []byte)
	line  []byte
}

func (w *lineWriter) Write(data []byte) (int, error) {
	for piece := range bytes.Lines(data) {
		w.line = append(w.line, piece...)
		if bytes.HasSuffix(piece, []byte("\n")) || len(w.line) > w.limit {
			w.flush()
		}
	}
	return len(data), nil
}

func (w *lineWriter) flush() {
	if len(w.line) > 0 {
		w.take(w.line)
	}
	w.line = w.line[:0]
}

// A meter counts the events of one second.
type meter struct {
	since time.Time
	count int
}

func (m *meter) add() int {
	if time.Since(m.since) > time.Second {
		*m = meter{since: time.Now()}
	}
	m.count++
	return m.count
}

// takeStdout drops what a halted program prints, which must still be read, or it could not stop.
func (c *process) takeStdout(line []byte) {
	if c.isStopping() {
		return
	}
	if err := c.takeLine(line); err != nil {
		c.fail(c.errorf("%w", err))
	}
}

func (c *process) takeLine(line []byte) error {
	if len(line) > maxLine {
		return fmt.Errorf("printed a line that is longer than the limit of %d MiB", maxLine>>20)
	}
	if c.stdoutRate.add() > maxLineRate {
		return errFlood
	}
	line = bytes.TrimSpace(line)
	if len(line) == 0 {
		return nil
	}
	arrived := time.Now()
	var members map[string]json.RawMessage
	if json.Unmarshal(line, &members) != nil || members == nil {
		return fmt.Errorf("printed %q, which is not a JSON object; %s", line[:min(len(line), 80)], adviceOn(line))
	}
	c.heard()
	outputs, err := c.convert(members)
	if err != nil {
		return err
	}
	c.reportOthers(members)

	c.mutex.Lock() // so that a tick sees all of a line or none of it
	defer c.mutex.Unlock()
	for port, output := range outputs {
		c.written[port.Name] = true
		c.outputs[port.Entry] = output
	}
	return c.takeAnswer(members["success"], arrived)
}

var notANumber = regexp.MustCompile(`[:,\[]\s*-?(NaN|Infinity)\b`)

func adviceOn(line []byte) string {
	switch {
	case line[0] != '{':
		return "print anything else to standard error"
	case notANumber.Match(line):
		return "JSON has no NaN or Infinity, so send null or a number"
	}
	return "print each on one line, as Python's print(json.dumps(ports)) does"
}

// An outputPort is the part of a port that says where a value goes.
type outputPort struct{ Name, Entry string }

// convert gives each output the type of its entry.
func (c *process) convert(members map[string]json.RawMessage) (map[outputPort]tree.Entry, error) {
	outputs := map[outputPort]tree.Entry{}
	for _, port := range c.ports {
		encoded, isGiven := members[port.Name]
		if !isGiven || !port.Output {
			continue
		}
		if err := port.Write(&c.staging, encoded); err != nil {
			return nil, fmt.Errorf("printed a value that does not fit: %w", err)
		}
		output, _ := c.staging.Lookup(port.Entry)
		if text, _ := output.Value.(string); strings.HasPrefix(text, "data:image/") && output.Type.Kind() == reflect.Interface {
			var image sapwood.Image
			if err := image.UnmarshalText([]byte(text)); err != nil {
				return nil, fmt.Errorf("printed a bad image for port %s: %w", port.Name, err)
			}
			output.Value = image
		}
		outputs[outputPort{port.Name, port.Entry}] = output
	}
	return outputs, nil
}

// reportOthers passes on feedback. A name that is no output's may be a slip, or an output
// that this element has no use for, so it gets one warning.
func (c *process) reportOthers(members map[string]json.RawMessage) {
	for name, encoded := range members {
		isOutput := slices.ContainsFunc(c.ports, func(p tree.JSONPort) bool { return p.Name == name && p.Output })
		switch {
		case isOutput || name == "success" && c.isResident:
		case name == "feedback":
			text := string(encoded)
			_ = json.Unmarshal(encoded, &text) // what is not a string stays JSON
			c.Report(c.id, plain(text[:min(len(text), maxTail)]))
		case !c.unknown[name] && len(c.unknown) < maxUnknown:
			c.unknown[name] = true
			c.Report(c.id, fmt.Sprintf("warning: %.40q is dropped, since the node has no output of that name with an entry", name))
		}
	}
}

// takeAnswer is called with the mutex held. Any line of a sensor is an answer.
func (c *process) takeAnswer(success json.RawMessage, arrived time.Time) error {
	isCondition := c.questions != nil
	if !c.isResident || isCondition && success == nil {
		return nil
	}
	status := tree.Success
	if string(success) == "false" {
		status = tree.Failure
	} else if success != nil && string(success) != "true" {
		return fmt.Errorf(`gave "success" the value %.40s, which is neither true nor false`, success)
	}
	if !isCondition {
		c.answer = answer{question: question{c.first.inputs, arrived}, status: status}
		return nil
	}
	if c.unanswered == nil {
		return errors.New("answered without being asked; a program that prints at its own pace is a sensor")
	}
	c.answer = answer{*c.unanswered, status, arrived.Sub(c.unanswered.asked)}
	c.unanswered = nil
	return nil
}

func (c *process) takeStderr(line []byte) {
	c.heard()
	c.tailMutex.Lock()
	c.tail = append(c.tail, line...)
	c.tail = c.tail[max(len(c.tail)-maxTail, 0):]
	c.tailMutex.Unlock()
	switch count := c.stderrRate.add(); {
	case count <= maxReportRate:
		c.Report(c.id, plain(string(line[:min(len(line), maxTail)])))
	case count == maxReportRate+1:
		c.Report(c.id, "warning: the rest of this second's standard error is left out")
	case count == maxLineRate+1:
		c.fail(c.errorf("%w", errFlood))
	}
}

func (c *process) stderrTail() string {
	c.tailMutex.Lock()
	tail := string(c.tail)
	c.tailMutex.Unlock()
	return plain(tail)
}

// plain keeps a program's text from steering a terminal.
func plain(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsControl(r) && r != '\n' && r != '\t' {
			return ' '
		}
		return r
	}, strings.TrimRight(text, "\r\n"))
}
