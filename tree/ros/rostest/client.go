package rostest

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
	"sync/atomic"
	"unicode/utf16"

	"github.com/coder/websocket"
)

// A client is one socket.
type client struct {
	server        *Server
	conn          *websocket.Conn
	life          context.Context
	end           context.CancelFunc
	frozen        atomic.Bool
	subscriptions map[string]string // types by topic, under the server's lock
}

// A request has the fields that rosbridge reads.
type request struct {
	Op, ID, Topic, Type, Service, Action string

	ActionType string `json:"action_type"`
	Feedback   bool
	Args, Msg  Message
}

func (s *Server) accept(out http.ResponseWriter, r *http.Request) {
	s.running.Add(1)
	defer s.running.Done()
	c := &client{server: s, subscriptions: map[string]string{}}
	c.life, c.end = context.WithCancel(s.life)
	defer c.end()
	if !s.admit(c) {
		http.Error(out, "rosbridge is down", http.StatusServiceUnavailable)
		return
	}
	defer s.dismiss(c)
	answersPing := func(context.Context, []byte) bool { return !c.frozen.Load() }
	conn, err := websocket.Accept(out, r, &websocket.AcceptOptions{OnPingReceived: answersPing})
	if err != nil {
		return
	}
	defer conn.CloseNow() //nolint:errcheck // it may be closed already
	conn.SetReadLimit(10 << 20)
	c.conn = conn
	c.read()
}

func (s *Server) admit(c *client) bool {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if !s.down {
		s.clients[c] = true
	}
	return !s.down
}

func (s *Server) dismiss(c *client) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	delete(s.clients, c)
}

// read queues requests for another goroutine, so that pings are answered while one blocks.
func (c *client) read() {
	queue := make(chan request, 1<<12)
	defer close(queue)
	defer c.end()
	c.server.running.Go(func() {
		for next := range queue {
			if c.life.Err() == nil {
				c.obey(next)
			}
		}
	})
	for {
		_, data, err := c.conn.Read(c.life)
		if err != nil {
			return
		}
		var whole Message
		var next request
		if c.frozen.Load() || json.Unmarshal(data, &whole) != nil || json.Unmarshal(data, &next) != nil {
			continue
		}
		if observe := c.server.options.OnFrame; observe != nil {
			observe(whole)
		}
		queue <- next
	}
}

func (c *client) obey(r request) {
	s := c.server
	start := s.running.Go
	if s.options.Blocking {
		start = func(work func()) { work() }
	}
	switch r.Op {
	case "send_action_goal":
		start(func() { c.pursue(r) })
	case "call_service":
		start(func() { c.call(r) })
	case "cancel_action_goal":
		c.cancel(r.ID)
	default:
		if latched := c.obeyTopic(r); latched != nil {
			c.sendMessage(r.Topic, latched)
		}
	}
}

// obeyTopic returns the message that a new subscriber gets, if there is one.
func (c *client) obeyTopic(r request) any {
	s := c.server
	s.mutex.Lock()
	defer s.mutex.Unlock()
	known := s.topics[r.Topic]
	switch {
	case known != nil && r.Type != "" && known.messageType != r.Type:
		s.log("%s: %s has the type %s, not %s", r.Op, r.Topic, known.messageType, r.Type)
	case r.Op == "subscribe":
		c.subscriptions[r.Topic] = r.Type
		return cmp.Or(known, &topic{}).latest
	case r.Op == "advertise":
		s.topics[r.Topic] = cmp.Or(known, &topic{messageType: r.Type})
	case r.Op == "publish" && known != nil:
		s.published[r.Topic] = append(s.published[r.Topic], r.Msg)
	case r.Op == "publish":
		s.log("publish: %s has not been advertised", r.Topic)
	default:
		s.log("unknown operation: %s", r.Op)
	}
	return nil
}

func (c *client) call(r request) {
	s := c.server
	s.mutex.Lock()
	respond := s.services[r.Service]
	s.mutex.Unlock()
	var values any
	err := fmt.Errorf("Service %s does not exist", r.Service)
	if respond != nil {
		values, err = respond(r.Args)
	}
	if err != nil {
		values = err.Error()
	}
	c.send(r.ID, encode(Message{"op": "service_response", "id": r.ID, "service": r.Service, "values": values, "result": err == nil}))
}

func (c *client) sendMessage(topic string, message any) {
	c.send(0, fmt.Appendf(nil, `{"op": "publish", "topic": %s, "msg": %s}`, encode(topic), encode(message)))
}

func (c *client) send(id any, frame []byte) {
	size := cmp.Or(c.server.options.FragmentSize, 10_000_000)
	if len(frame) <= size {
		c.write(frame)
		return
	}
	text := ascii(frame)
	total := float64(len(text)-1)/float64(size) + 1
	for start := 0; start < len(text); start += size {
		piece := text[start:min(start+size, len(text))]
		c.write(encode(Message{"op": "fragment", "id": id, "data": piece, "num": start / size, "total": total}))
	}
}

// ascii escapes JSON as Python does, so that no fragment splits a character.
func ascii(frame []byte) string {
	var text strings.Builder
	for _, unit := range utf16.Encode([]rune(string(frame))) {
		if unit < 0x80 {
			text.WriteByte(byte(unit))
		} else {
			fmt.Fprintf(&text, `\u%04x`, unit)
		}
	}
	return text.String()
}

func (c *client) write(frame []byte) {
	if !c.frozen.Load() {
		_ = c.conn.Write(c.life, websocket.MessageText, frame) // what is sent to a closed socket is lost
	}
}
