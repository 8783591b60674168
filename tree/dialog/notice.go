package dialog

import (
	"context"
	"log/slog"
	"sync"
)

// notices wait for the floor. Any goroutine may add one.
type notices struct {
	mutex sync.Mutex
	texts []string
}

// notify tells the person something that is not the agent's own words, before its next.
func (c *conversation) notify(text string) {
	c.notices.mutex.Lock()
	defer c.notices.mutex.Unlock()
	c.notices.texts = append(c.notices.texts, text)
}

// showNotices is for work that has the floor.
func (c *conversation) showNotices() {
	c.notices.mutex.Lock()
	texts := c.notices.texts
	c.notices.texts = nil
	c.notices.mutex.Unlock()
	for _, text := range texts {
		if c.channel.OnNotice != nil {
			c.channel.OnNotice(text)
		} else {
			slog.Warn(text)
		}
	}
}

// awaitNotices is for work that does not. It waits for the floor only if there are any.
func (c *conversation) awaitNotices(ctx context.Context) error {
	c.notices.mutex.Lock()
	count := len(c.notices.texts)
	c.notices.mutex.Unlock()
	if count == 0 {
		return nil
	}
	return c.withFloor(ctx, func() error {
		c.showNotices()
		return nil
	})
}
