package ros

import (
	"encoding/json"
	"fmt"
	"regexp"
	"strings"
)

// Limits on a message, as JSON.
const (
	maxSent      = 10_000_000 // rosbridge drops a connection that sends a little more
	maxReceived  = 64 << 20
	maxFragments = 1 << 16
)

var errTooLarge = fmt.Errorf("it sent a message of more than %d MiB", maxReceived>>20)

// A request is a frame to rosbridge.
type request struct {
	Op           string          `json:"op"`
	ID           string          `json:"id"`
	Action       string          `json:"action,omitempty"`
	ActionType   string          `json:"action_type,omitempty"`
	Feedback     bool            `json:"feedback,omitempty"`
	Service      string          `json:"service,omitempty"`
	Args         json.RawMessage `json:"args,omitempty"`
	Topic        string          `json:"topic,omitempty"`
	Type         string          `json:"type,omitempty"`
	Msg          json.RawMessage `json:"msg,omitempty"`
	ThrottleRate int64           `json:"throttle_rate,omitempty"` // milliseconds
	QueueLength  int             `json:"queue_length,omitempty"`
}

// A frame is one from rosbridge.
type frame struct {
	Op     string          `json:"op"`
	ID     any             `json:"id"`
	Msg    json.RawMessage `json:"msg"`
	Values json.RawMessage `json:"values"`
	Result bool            `json:"result"` // false if rosbridge itself failed; Values then says why
	Status int             `json:"status"`

	Data  string  `json:"data"`
	Num   int     `json:"num"`
	Total float64 `json:"total"` // rosbridge divides without rounding down, so 2.7 means 2
}

// The ends of a goal, from action_msgs/msg/GoalStatus.
const (
	goalSucceeded = 4
	goalCanceled  = 5
	goalAborted   = 6
)

// refusal returns what rosbridge gave as the reason for a false Result.
func (f frame) refusal() error {
	var reason string
	if json.Unmarshal(f.Values, &reason) != nil {
		reason = string(f.Values)
	}
	return fmt.Errorf("rosbridge says %.500q", reason)
}

var stringOrNonNumber = regexp.MustCompile(`"(?:[^"\\]|\\.)*"|NaN|-?Infinity`)

func parseFrame(data []byte) (frame, error) {
	var parsed frame
	if json.Unmarshal(data, &parsed) == nil {
		return parsed, nil
	}
	// rosbridge writes NaN as null, but in an array of fixed size, such as a covariance, as Python does.
	mended := stringOrNonNumber.ReplaceAllFunc(data, func(token []byte) []byte {
		if token[0] == '"' {
			return token
		}
		return []byte("null")
	})
	if err := json.Unmarshal(mended, &parsed); err != nil {
		return frame{}, fmt.Errorf("it sent %.40q, which is not rosbridge's JSON: %w", data, err)
	}
	return parsed, nil
}

// fragments puts together the messages that are longer than rosbridge's max_message_size.
type fragments struct {
	waiting      map[string]map[int]string // by id, and then by number
	count, bytes int
}

// add returns the zero frame until the message is whole.
func (f *fragments) add(piece frame) (frame, error) {
	f.count++
	f.bytes += len(piece.Data)
	if f.bytes > maxReceived || f.count > maxFragments {
		return frame{}, errTooLarge
	}
	id := fmt.Sprint(piece.ID)
	if f.waiting == nil {
		f.waiting = map[string]map[int]string{}
	}
	if f.waiting[id] == nil {
		f.waiting[id] = map[int]string{}
	}
	pieces := f.waiting[id]
	pieces[piece.Num] = piece.Data
	if len(pieces) < int(piece.Total) {
		return frame{}, nil
	}
	var whole strings.Builder
	for number := range len(pieces) {
		whole.WriteString(pieces[number])
	}
	delete(f.waiting, id)
	f.count -= len(pieces)
	f.bytes -= whole.Len()
	return parseFrame([]byte(whole.String()))
}
