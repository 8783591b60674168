package ros

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"github.com/sapwood/sapwood/tree"
)

// A Subscription keeps a blackboard entry at a topic's latest message. The entry is lost, as by
// [tree.Blackboard.Lose], while there is no connection and after a message that cannot be read.
// An image, or an entry with a MaxAge, is also lost until its first message.
type Subscription struct {
	_ [0]func() // leaves room for fields that == cannot compare

	Topic string `yaml:"topic"`
	// Type is such as "sensor_msgs/msg/BatteryState". An Image or a CompressedImage gives a [sapwood.Image].
	Type string `yaml:"type"`
	// Field, such as "pose.position.x", is the part of the message to keep; by default all.
	Field string `yaml:"field"`
	// Every is the least time between messages; by default 100 ms for images, and otherwise none.
	Every time.Duration `yaml:"every"`
	// MaxAge loses the entry when no message has come for so long. By default an image lasts
	// 2 s longer than Every, so that no guard looks through a camera that has died. Other values stay.
	MaxAge time.Duration `yaml:"max_age"`
}

func (s Subscription) check() error {
	if min(s.Every, s.MaxAge) < 0 {
		return errors.New("every and max_age cannot be negative")
	}
	return errors.Join(checkName(s.Topic), checkType("msg", s.Type))
}

func (s Subscription) givesImages() bool { return s.Field == "" && imageReader(s.Type) != nil }

// maxAge is zero for no limit.
func (s Subscription) maxAge() time.Duration {
	if s.MaxAge == 0 && s.givesImages() {
		return s.Every + 2*time.Second
	}
	return s.MaxAge
}

func (s Subscription) request() request {
	r := request{Op: "subscribe", ID: newID(), Topic: s.Topic, Type: s.Type, ThrottleRate: s.Every.Milliseconds()}
	if s.Every == 0 && s.givesImages() {
		r.ThrottleRate = 100
	}
	if r.ThrottleRate > 0 {
		r.QueueLength = 1 // or the last message of a burst would be dropped
	}
	return r
}

// firstMessage is how long Connect waits for the entries, so that the first tick finds them written.
const firstMessage = time.Second

func (c *Client) subscribe(ctx context.Context, board *tree.Blackboard) error {
	var subscribers []*subscriber
	for entry, subscription := range c.config.Entries {
		s, err := c.dial(ctx)
		if err != nil {
			return err
		}
		sub := &subscriber{Subscription: subscription, client: c, board: board, entry: entry, heard: make(chan struct{}, 1)}
		subscribers = append(subscribers, sub)
		sub.expect()
		c.maintain(s, subscription.Topic, sub.follow)
	}
	patience, cancel := context.WithTimeout(ctx, firstMessage)
	defer cancel()
	for _, sub := range subscribers {
		select {
		case <-sub.heard:
		case <-patience.Done():
			if len(sub.heard) == 0 { // rosbridge tells only its own log of a wrong type
				c.config.Logger.Warn("no message yet; check the topic's name and type", "topic", sub.Topic, "type", sub.Type)
			}
		}
	}
	return ctx.Err()
}

type subscriber struct {
	Subscription
	client  *Client
	board   *tree.Blackboard
	entry   string
	heard   chan struct{}
	failing bool // whether the last message could not be used
}

func (s *subscriber) lose(cause error) {
	s.board.Lose(s.entry, fmt.Errorf("topic %s: %w", s.Topic, cause))
}

// expect readies the entry for a first message. A sensor's silence is a fault, and another topic's is not.
func (s *subscriber) expect() {
	entry, _ := s.board.Lookup(s.entry)
	switch {
	case entry.Writes > 0:
	case s.givesImages() || s.MaxAge > 0:
		s.lose(errors.New("no message has come"))
	case entry.Lost != nil:
		s.board.Unset(s.entry)
	}
}

// follow writes the entry until the socket is lost.
func (s *subscriber) follow(from *socket) {
	s.expect()
	defer s.lose(errors.New("there is no connection"))
	latest := make(chan json.RawMessage, 1)
	stop := from.listen(topicMessages, func(received frame) {
		if received.Op != "publish" {
			return
		}
		select {
		case <-latest: // there is a newer one now
		default:
		}
		latest <- received.Msg
	})
	defer stop()
	from.send(s.request())

	var expired <-chan time.Time
	for {
		select {
		case message := <-latest:
			s.update(message)
			offer(s.heard, struct{}{})
			if s.maxAge() > 0 {
				expired = time.After(s.maxAge())
			}
		case <-expired:
			s.lose(fmt.Errorf("no message has come for %v", s.maxAge()))
		case <-from.life.Done():
			return
		}
	}
}

func (s *subscriber) update(message json.RawMessage) {
	err := s.write(message)
	if err != nil {
		s.lose(err)
	}
	if err != nil && !s.failing {
		s.client.config.Logger.Warn("a message cannot be used, so its entry is unset", "entry", s.entry, "topic", s.Topic, "error", err)
	}
	s.failing = err != nil
}

func (s *subscriber) write(message json.RawMessage) error {
	if s.givesImages() {
		image, err := imageReader(s.Type)(message)
		if err != nil {
			return err
		}
		return s.board.Assign(s.entry, image)
	}
	field, err := fieldOf(message, s.Field)
	if err != nil {
		return err
	}
	return tree.JSONPort{Name: s.entry, Entry: s.entry, Output: true}.Write(s.board, field)
}
