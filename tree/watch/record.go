package watch

import (
	"encoding/json"
	"fmt"
	"io"
	"sync"
	"time"
)

// A recording is JSON Lines: a header, and then each call as it ended. A field
// may be added within a version; any other change needs the next. Version 1 has
// the same lines, from chats whose default memory was summarised every 3 turns.
const (
	recordingFormat  = "sapwood-recording"
	recordingVersion = 2
)

type header struct {
	Format  string    `json:"format"`
	Version int       `json:"version"`
	Began   time.Time `json:"began"`
}

// A recorder writes each call whole, on the goroutine that made it, before the
// tree learns the answer. So it drops nothing, and a crash loses no decision that
// was acted on.
type recorder struct {
	mutex   sync.Mutex
	encoder *json.Encoder // nil when not recording
	failure firstError
}

func (r *recorder) start(began time.Time, to io.Writer) {
	if to != nil {
		r.encoder = json.NewEncoder(to)
		r.encoder.SetEscapeHTML(false)
		r.record(header{recordingFormat, recordingVersion, began})
	}
}

func (r *recorder) record(line any) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	if r.encoder == nil {
		return
	}
	if err := r.encoder.Encode(line); err != nil {
		r.failure.set(fmt.Errorf("the recording is incomplete: %w", err))
		r.encoder = nil
	}
}

func (r *recorder) stop() {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	r.encoder = nil
}
