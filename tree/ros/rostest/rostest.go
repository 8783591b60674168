// Package rostest is a mock of rosbridge and of the robot behind it, for tests.
//
//	server := rostest.NewServer(rostest.Options{})
//	defer server.Close()
//	server.Action("/spin", rostest.Action{Type: "nav2_msgs/action/Spin", Run: func(ctx context.Context, goal *rostest.Goal) (any, error) {
//		return rostest.Message{"error_code": 0}, nil
//	}})
//
// It follows the source of rosbridge_suite 2.1.0 where that differs from its protocol:
//
//   - No status is ever sent. A wrong subscription or publication is only logged.
//   - A cancellation that comes before its goal is accepted is dropped.
//   - A goal goes on when its socket closes, and what the socket had queued is dropped.
//   - A goal for a server that is not there is never answered, nor is one that is rejected.
//   - The total of a message's fragments has a fraction.
package rostest

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
)

// A Message is a ROS message as JSON. A []byte in it is sent in base64, as a uint8[] is.
type Message = map[string]any

// Options choose among the ways in which rosbridge can behave.
type Options struct {
	_ [0]func() // leaves room for fields that == cannot compare

	// Blocking has a goal or a service call hold up its socket's later requests, cancellations included.
	// That is rosbridge's default before Jazzy.
	Blocking bool
	// Later behaves as versions after 2.1.0 do: only a goal's own socket can cancel it by its id,
	// and a goal that is rejected or has no server is answered.
	Later bool
	// FragmentSize is rosbridge's max_message_size; by default 10,000,000.
	FragmentSize int
	// OnFrame, if not nil, is called with each frame as it arrives, on its socket's goroutine.
	OnFrame func(Message)
}

// A Server listens on loopback. Any goroutine may use it.
type Server struct {
	URL string // such as ws://127.0.0.1:40123

	options Options
	http    *httptest.Server
	life    context.Context
	end     context.CancelFunc
	running sync.WaitGroup

	mutex     sync.Mutex
	down      bool
	clients   map[*client]bool
	actions   map[string]Action
	services  map[string]func(Message) (any, error)
	goals     map[string]*Goal  // by id
	topics    map[string]*topic // by name
	published map[string][]Message
	logged    []string
}

type topic struct {
	messageType string
	latest      any
}

// NewServer starts a server, which must be closed.
func NewServer(options Options) *Server {
	s := &Server{
		options: options, clients: map[*client]bool{}, actions: map[string]Action{}, goals: map[string]*Goal{},
		services: map[string]func(Message) (any, error){}, topics: map[string]*topic{}, published: map[string][]Message{},
	}
	s.life, s.end = context.WithCancel(context.Background())
	s.Service("/rosapi/get_time", func(Message) (any, error) { return Message{"time": Message{"sec": 0, "nanosec": 0}}, nil })
	s.http = httptest.NewServer(http.HandlerFunc(s.accept))
	s.URL = "ws" + strings.TrimPrefix(s.http.URL, "http")
	return s
}

// Close ends every goal's context, and waits for the goals and the services to return.
func (s *Server) Close() {
	s.http.Close()
	s.end()
	s.running.Wait()
}

// Drop closes every socket, and refuses new ones until [Server.Restore].
func (s *Server) Drop() { s.fail(func(c *client) { c.end() }) }

// Freeze is [Server.Drop] as a network does it: the sockets stay open, and nothing passes through them again.
func (s *Server) Freeze() { s.fail(func(c *client) { c.frozen.Store(true) }) }

func (s *Server) fail(each func(*client)) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.down = true
	for c := range s.clients {
		each(c)
	}
}

// Restore accepts new sockets again.
func (s *Server) Restore() {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.down = false
}

// Sockets returns how many are open.
func (s *Server) Sockets() int {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	return len(s.clients)
}

// Service adds a service. Its error is that of rosbridge, as for a field that the request should not have.
func (s *Server) Service(name string, respond func(request Message) (any, error)) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.services[name] = respond
}

// Publish sends a message to a topic's subscribers, and keeps it for later ones, as a transient local publisher does.
// A [json.RawMessage] is sent as it is, so it can hold the NaN that Python writes.
func (s *Server) Publish(name, messageType string, message any) {
	s.mutex.Lock()
	s.topics[name] = &topic{messageType, message}
	var subscribers []*client
	for c := range s.clients {
		if c.subscriptions[name] == messageType {
			subscribers = append(subscribers, c)
		}
	}
	s.mutex.Unlock()
	for _, c := range subscribers {
		c.sendMessage(name, message)
	}
}

// Published returns what clients have published on a topic.
func (s *Server) Published(topic string) []Message {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	return slices.Clone(s.published[topic])
}

// Logged returns the errors that rosbridge would have written to its own log.
func (s *Server) Logged() []string {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	return slices.Clone(s.logged)
}

// log is called with the lock held.
func (s *Server) log(format string, args ...any) {
	s.logged = append(s.logged, fmt.Sprintf(format, args...))
}

func encode(value any) []byte {
	if raw, isRaw := value.(json.RawMessage); isRaw {
		return raw
	}
	data, err := json.Marshal(value)
	if err != nil {
		panic(fmt.Errorf("rostest: %w", err))
	}
	return data
}
