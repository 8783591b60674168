package openai

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
)

var errLongEvent = fmt.Errorf("an event of the stream is longer than the limit of %d MiB", maxEventBytes>>20)

// readEvents reads server-sent events. An event that the stream ends inside is
// dropped, as the standard says.
func readEvents(from io.Reader, take func(data []byte, failure bool) error) error {
	lines := bufio.NewScanner(from)
	lines.Buffer(nil, maxEventBytes)
	lines.Split(splitEventLines())
	var data []byte
	failure := false
	for first := true; lines.Scan(); first = false {
		line := lines.Bytes()
		if first {
			line = bytes.TrimPrefix(line, []byte("\ufeff"))
		}
		field, value, _ := bytes.Cut(line, []byte(":"))
		value = bytes.TrimPrefix(value, []byte(" "))
		switch name := string(field); {
		case len(line) == 0:
			if event := bytes.TrimSpace(data); len(event) > 0 {
				if err := take(event, failure); err != nil {
					return err
				}
			}
			data = data[:0]
			failure = false
		case name == "event":
			failure = string(value) == "error"
		case name == "data", name == "error": // the second is older llama.cpp's
			data = append(append(data, value...), '\n')
			failure = failure || name == "error"
			if len(data) > maxEventBytes {
				return errLongEvent
			}
		}
	}
	if errors.Is(lines.Err(), bufio.ErrTooLong) {
		return errLongEvent
	}
	return lines.Err()
}

// splitEventLines ends a line at CR, LF or both, and does not wait to see which.
func splitEventLines() bufio.SplitFunc {
	afterCR := false
	searched := 0 // bytes of an unfinished line
	return func(data []byte, _ bool) (int, []byte, error) {
		start := 0
		if afterCR && len(data) > 0 && data[0] == '\n' {
			start = 1
		}
		from := max(start, searched)
		i := bytes.IndexAny(data[from:], "\r\n")
		if i < 0 {
			searched = len(data)
			return 0, nil, nil
		}
		end := from + i
		afterCR = data[end] == '\r'
		searched = 0
		return end + 1, data[start:end], nil
	}
}
