package ros

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"net/http"
	"os"
	"sync"
	"time"

	"github.com/coder/websocket"
)

// ErrLost is in the error of a node whose connection broke or went silent, or could not be made.
var ErrLost = errors.New("no connection to rosbridge")

// A socket is one connection. rosbridge works through a connection's requests in order, and a goal or
// a service call may hold up all behind it. So each of those, and each topic, has a socket to itself.
type socket struct {
	conn *websocket.Conn
	life context.Context // its cause says how the socket was lost
	end  context.CancelCauseFunc

	mutex     sync.Mutex
	listeners map[string]func(frame) // by the id of a request
}

// topicMessages is the id to listen to for a subscription, whose messages have none.
const topicMessages = ""

// dial opens a socket that lasts until it is lost, or the client has closed.
func (c *Client) dial(ctx context.Context) (*socket, error) {
	ctx, cancel := context.WithTimeout(ctx, c.config.Timeout)
	defer cancel()
	direct := &http.Client{Transport: &http.Transport{DisableKeepAlives: true, DialContext: c.dialWatched}}
	conn, _, err := websocket.Dial(ctx, c.config.URL, &websocket.DialOptions{HTTPClient: direct}) //nolint:bodyclose // conn has it
	if err != nil {
		return nil, fmt.Errorf("%w at %s: %w", ErrLost, c.address, err)
	}
	conn.SetReadLimit(maxReceived)

	s := &socket{conn: conn, listeners: map[string]func(frame){}}
	life, end := context.WithCancelCause(c.life)
	s.life = life
	s.end = func(cause error) {
		if errors.Is(cause, os.ErrDeadlineExceeded) {
			cause = fmt.Errorf("it has been silent for %v", c.config.Silence)
		}
		end(fmt.Errorf("%w at %s: %w", ErrLost, c.address, cause))
	}
	if !c.spawn(func() { s.end(s.read()) }) || !c.spawn(func() { s.keepAlive(c.config.Silence / pingsInSilence) }) {
		s.end(errClosed)
		_ = conn.CloseNow()
		return nil, errClosed
	}
	return s, nil
}

const pingsInSilence = 6

func (c *Client) dialWatched(ctx context.Context, network, address string) (net.Conn, error) {
	conn, err := new(net.Dialer).DialContext(ctx, network, address)
	if err != nil {
		return nil, err
	}
	return watchedConn{conn, c.config.Silence}, nil
}

// A watchedConn fails when no byte arrives. A late pong would not do: it may be behind a large image.
type watchedConn struct {
	net.Conn
	silence time.Duration
}

func (w watchedConn) Read(into []byte) (int, error) {
	if err := w.SetReadDeadline(time.Now().Add(w.silence)); err != nil {
		return 0, err
	}
	return w.Conn.Read(into)
}

// keepAlive gives rosbridge something to answer, and closes the socket at the end of its life.
func (s *socket) keepAlive(period time.Duration) {
	for sleep(s.life, period) {
		_ = s.conn.Ping(s.life) // read finds out if it failed
	}
	_ = s.conn.CloseNow()
}

func (s *socket) read() error {
	var pieces fragments
	for {
		_, data, err := s.conn.Read(context.Background())
		if errors.Is(err, websocket.ErrMessageTooBig) {
			return errTooLarge
		}
		if err != nil {
			return err
		}
		received, err := parseFrame(data)
		if err == nil && received.Op == "fragment" {
			received, err = pieces.add(received)
		}
		if err != nil {
			return err
		}
		s.deliver(received)
	}
}

func (s *socket) deliver(received frame) {
	id, _ := received.ID.(string)
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if listener := s.listeners[id]; listener != nil {
		listener(received)
	}
}

// listen calls a function, which must not block, with each frame that has the id, and never after stop has returned.
func (s *socket) listen(id string, listener func(frame)) (stop func()) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.listeners[id] = listener
	return func() {
		s.mutex.Lock()
		defer s.mutex.Unlock()
		delete(s.listeners, id)
	}
}

// send takes no context, since a write that is cut short would break the socket that has to carry the cancellation.
// If it fails, the socket's life ends.
func (s *socket) send(r request) {
	data, _ := json.Marshal(r) // its message is JSON already
	if err := s.conn.Write(s.life, websocket.MessageText, data); err != nil {
		s.end(err)
	}
}

// err is nil while the socket lives.
func (s *socket) err() error { return context.Cause(s.life) }

// offer sends a value if there is room for it.
func offer[T any](to chan<- T, value T) {
	select {
	case to <- value:
	default:
	}
}

// sleep reports whether the context has lasted.
func sleep(ctx context.Context, span time.Duration) bool {
	select {
	case <-time.After(span):
	case <-ctx.Done():
	}
	return ctx.Err() == nil
}
