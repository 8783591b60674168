package server

import (
	"context"
	"encoding/json"
	"fmt"
	"log/slog"
	"net/http"
	"slices"
	"time"

	"github.com/sapwood/sapwood"
	"github.com/sapwood/sapwood/engine/openai/internal/wire"
)

// stallTime is how long a client may take to send its body, or to take stallBytes of
// an answer. It holds a place in the queue meanwhile.
const (
	stallTime  = 30 * time.Second
	stallBytes = 64 << 10
)

// statusGone counts a client that left before its answer, as nginx does.
const statusGone = 499

// An exchange is a request and its answer so far.
type exchange struct {
	writer       http.ResponseWriter
	request      *http.Request
	route        route
	maxBodyBytes int64

	status     int  // of the outcome, even if a stream has sent 200; zero until something is sent
	broken     bool // sound was cut short, and has no way to say so
	began      time.Time
	firstToken time.Duration
	usage      sapwood.Usage // of replies
}

// allowReading gives the body its time. A writer that is no connection has no deadlines.
func (x *exchange) allowReading() {
	if x.request.ContentLength != 0 {
		_ = http.NewResponseController(x.writer).SetReadDeadline(time.Now().Add(stallTime))
	}
}

// write leaves the end of the body for the server to send, so that a client that has
// its answer finds its place in the queue free.
func (x *exchange) write(status int, contentType string, body []byte) error {
	if x.status == 0 {
		x.writer.Header().Set("Content-Type", contentType)
		x.writer.WriteHeader(status)
	}
	x.status = status
	for part := range slices.Chunk(body, stallBytes) {
		_ = http.NewResponseController(x.writer).SetWriteDeadline(time.Now().Add(stallTime))
		if _, err := x.writer.Write(part); err != nil {
			return context.Canceled
		}
	}
	return nil
}

func (x *exchange) answer(value any) error {
	body, err := json.Marshal(value)
	if err != nil {
		return err
	}
	return x.write(http.StatusOK, "application/json", append(body, '\n'))
}

// event sends a value in a stream. Until the first, a failure can still have its status.
func (x *exchange) event(value any) error {
	data, err := json.Marshal(value)
	if err != nil {
		return err
	}
	defer x.flush()
	return x.eventOf(data)
}

func (x *exchange) flush() {
	connection := http.NewResponseController(x.writer)
	_ = connection.Flush()                       // a failure shows in the request's context
	_ = connection.SetWriteDeadline(time.Time{}) // the next part may take longer
}

func (x *exchange) eventOf(data []byte) error {
	return x.write(http.StatusOK, "text/event-stream", fmt.Appendf(nil, "data: %s\n\n", data))
}

// fail sends an error as the answer, or as a stream's last event.
func (x *exchange) fail(err error) {
	r := rejectionOf(err)
	if r.status == http.StatusInternalServerError {
		slog.Error("a request failed", "route", x.route.path, "error", err)
	}
	body, _ := json.Marshal(wire.ErrorBody{Error: &r.sent}) // it is only strings and integers
	if x.status == 0 {
		_ = x.write(r.status, "application/json", append(body, '\n')) // there is nobody else to tell
	} else if r.status != statusGone && !x.broken {
		_ = x.eventOf(body)
	}
	x.status = r.status
}
