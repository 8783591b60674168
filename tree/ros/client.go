package ros

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"net/url"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/sapwood/sapwood"
	"github.com/sapwood/sapwood/tree"
)

// A Config says where rosbridge is, and what is bound to it.
type Config struct {
	_ [0]func() // leaves room for fields that == cannot compare

	// URL is by default ws://localhost:9090.
	URL string `yaml:"url"`
	// Nodes are by their IDs in a tree.
	Nodes map[string]Binding `yaml:"nodes"`
	// Entries are by their names on the blackboard.
	Entries map[string]Subscription `yaml:"entries"`

	// Timeout bounds the wait for a connection, for a service's response and for the end of a
	// cancelled goal. By default it is 5 s. A goal itself may take any time.
	Timeout time.Duration `yaml:"timeout"`
	// Silence is how long rosbridge may ignore pings before it counts as lost; by default 3 s.
	Silence time.Duration `yaml:"silence"`
	// Logger gets the trouble that no running node could report; by default [slog.Default].
	Logger *slog.Logger `yaml:"-"`
}

// A Client is a program's link to one rosbridge. Any goroutine may use it.
type Client struct {
	config    Config
	address   string // the URL without a password
	publisher atomic.Pointer[socket]

	life    context.Context
	end     context.CancelCauseFunc
	running sync.WaitGroup

	mutex   sync.Mutex // guards what follows, and the end of life
	idle    []*socket
	goals   []*goal // those that may be running, the oldest first
	closing bool
}

var errClosed = fmt.Errorf("the ROS client: %w", sapwood.ErrClosed)

// New checks the bindings, and does not use the network. The client must be closed.
func New(config Config) (*Client, error) {
	config.URL = cmp.Or(config.URL, "ws://localhost:9090")
	config.Timeout = cmp.Or(config.Timeout, 5*time.Second)
	config.Silence = cmp.Or(config.Silence, 3*time.Second)
	config.Logger = cmp.Or(config.Logger, slog.Default())
	config.Nodes = maps.Clone(config.Nodes)
	config.Entries = maps.Clone(config.Entries)
	address, err := url.Parse(config.URL)
	if err != nil || address.Scheme != "ws" && address.Scheme != "wss" || address.Host == "" {
		return nil, errors.New("the URL of rosbridge must be like ws://localhost:9090")
	}
	if err := config.check(); err != nil {
		return nil, err
	}
	c := &Client{config: config, address: address.Redacted()}
	c.life, c.end = context.WithCancelCause(context.Background())
	return c, nil
}

func (config Config) check() error {
	var mistakes []error
	if min(config.Timeout, config.Silence) < time.Millisecond {
		mistakes = append(mistakes, errors.New("timeout and silence must be times with a unit, such as 5s"))
	}
	for _, id := range slices.Sorted(maps.Keys(config.Nodes)) {
		if err := config.Nodes[id].check(); err != nil {
			mistakes = append(mistakes, fmt.Errorf("node %s: %w", id, err))
		}
	}
	for _, entry := range slices.Sorted(maps.Keys(config.Entries)) {
		if err := config.Entries[entry].check(); err != nil {
			mistakes = append(mistakes, fmt.Errorf("entry %s: %w", entry, err))
		}
	}
	return errors.Join(mistakes...)
}

// Connect reaches rosbridge, advertises the topics that nodes publish, and starts to write the subscribed
// entries on the board. It waits up to a second for their first values. Call it once, before the first tick.
// From then until Close, the client reconnects by itself.
func (c *Client) Connect(ctx context.Context, board *tree.Blackboard) error {
	s, err := c.dial(ctx)
	if err != nil {
		return err
	}
	c.putBack(s)
	if err := c.advertise(ctx); err != nil {
		return err
	}
	return c.subscribe(ctx, board)
}

// Close cancels the goals that are still running, waits up to the timeout for their ends, and disconnects.
// The error names each action whose goal may still be running.
func (c *Client) Close() error {
	c.mutex.Lock()
	c.closing = true
	goals := slices.Clone(c.goals)
	c.mutex.Unlock()
	for _, g := range goals {
		g.halt(errClosed)
	}
	patience, cancel := context.WithTimeout(context.Background(), c.config.Timeout)
	defer cancel()
	c.flushPublished(patience)
	var unended []error
	for _, g := range goals {
		select {
		case <-g.over.Done():
		case <-patience.Done():
		}
		if g.over.Err() == nil || g.abandoned.Load() {
			unended = append(unended, g.errUnended())
		}
	}
	c.mutex.Lock()
	c.end(errClosed)
	c.mutex.Unlock()
	c.running.Wait()
	return errors.Join(unended...)
}

// spawn starts work that Close waits for. It reports false once it is too late for that.
func (c *Client) spawn(work func()) bool {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	if c.life.Err() != nil {
		return false
	}
	c.running.Go(work)
	return true
}

// take returns a socket that nothing else is using.
func (c *Client) take(ctx context.Context) (*socket, error) {
	if c.life.Err() != nil {
		return nil, errClosed
	}
	if s := c.takeIdle(); s != nil {
		return s, nil
	}
	return c.dial(ctx)
}

func (c *Client) takeIdle() *socket {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	c.idle = slices.DeleteFunc(c.idle, func(s *socket) bool { return s.err() != nil })
	if len(c.idle) == 0 {
		return nil
	}
	s := c.idle[0]
	c.idle = slices.Delete(c.idle, 0, 1)
	return s
}

// putBack takes a socket whose request has been answered.
func (c *Client) putBack(s *socket) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	c.idle = append(c.idle, s)
}

// retryPeriod is the time between attempts to connect again.
const retryPeriod = 200 * time.Millisecond

// maintain keeps a socket open until the client closes. It calls use with the first and with each
// replacement, and use returns when that is lost.
func (c *Client) maintain(s *socket, purpose string, use func(*socket)) {
	c.spawn(func() {
		for s != nil {
			use(s)
			if c.life.Err() == nil {
				c.config.Logger.Warn("reconnecting to rosbridge", "for", purpose, "error", s.err())
			}
			s = nil
			for s == nil && sleep(c.life, retryPeriod) {
				s, _ = c.dial(c.life)
			}
		}
	})
}

// newID is random because some versions of rosbridge keep the goals of all their clients in one table.
func newID() string { return "sapwood:" + rand.Text() }

var errUnanswered = errors.New("there was no response")

// call sends the requests on one socket, and returns the response to the last, which calls a service.
// Once they are sent it waits even if the context ends, since ROS cannot take a call back.
func (c *Client) call(ctx context.Context, requests ...request) (frame, error) {
	s, err := c.take(ctx)
	if err != nil {
		return frame{}, err
	}
	if err := ctx.Err(); err != nil {
		c.putBack(s)
		return frame{}, err
	}
	patience, cancel := context.WithTimeout(context.Background(), c.config.Timeout)
	defer cancel()
	response, err := s.ask(patience, requests...)
	if errors.Is(err, errUnanswered) {
		s.end(err)
		return frame{}, fmt.Errorf("%w in %v", err, c.config.Timeout)
	}
	c.putBack(s)
	return response, err
}

func (s *socket) ask(ctx context.Context, requests ...request) (frame, error) {
	responses := make(chan frame, 1)
	stop := s.listen(requests[len(requests)-1].ID, func(received frame) {
		if received.Op == "service_response" {
			offer(responses, received)
		}
	})
	defer stop()
	for _, r := range requests {
		s.send(r)
	}
	select {
	case response := <-responses:
		return response, nil
	case <-s.life.Done():
		return frame{}, s.err()
	case <-ctx.Done():
		return frame{}, errUnanswered
	}
}

func serviceCall(service string, args json.RawMessage) request {
	return request{Op: "call_service", ID: newID(), Service: service, Args: args}
}

// probe returns a harmless request. Any response, even a refusal, shows that rosbridge has got past all before it.
func probe() request { return serviceCall("/rosapi/get_time", json.RawMessage("{}")) }
