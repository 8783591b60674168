package ros

import (
	"context"
	"encoding/json"
	"fmt"
)

// advertise opens the one socket of all that is published, which keeps that in order. It does so ahead of
// the first message, since subscribers miss what is sent before they have discovered the publisher.
func (c *Client) advertise(ctx context.Context) error {
	types := map[string]string{}
	for _, binding := range c.config.Nodes {
		if binding.Publish != "" {
			types[binding.Publish] = binding.Type
		}
	}
	if len(types) == 0 {
		return nil
	}
	announce := func(s *socket) {
		for topic, messageType := range types {
			s.send(request{Op: "advertise", ID: newID(), Topic: topic, Type: messageType})
		}
		c.publisher.Store(s)
	}
	first, err := c.dial(ctx)
	if err != nil {
		return err
	}
	announce(first)
	c.maintain(first, "publishing", func(s *socket) {
		if s != first {
			announce(s)
		}
		<-s.life.Done()
	})
	return nil
}

// publish returns when rosbridge has received the message. A write alone would succeed on a dead connection.
func (c *Client) publish(ctx context.Context, topic string, message json.RawMessage) error {
	s := c.publisher.Load()
	if s == nil {
		return fmt.Errorf("%w: call Connect first", ErrLost)
	}
	if err := ctx.Err(); err != nil {
		return err
	}
	s.send(request{Op: "publish", ID: newID(), Topic: topic, Msg: message})
	if err := s.conn.Ping(s.life); err != nil {
		s.end(err)
		return s.err()
	}
	return nil
}

// flushPublished is for a last message such as "stop": rosbridge drops what it has queued from a socket that closes.
func (c *Client) flushPublished(ctx context.Context) {
	if s := c.publisher.Load(); s != nil {
		_, _ = s.ask(ctx, probe())
	}
}
