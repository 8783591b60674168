package tree

import (
	"fmt"
	"time"
)

// Sleep is Running until a time has passed on the tree's clock, and then succeeds.
func Sleep[S Span](name string, duration S) Node {
	return timed("Sleep", name, duration, func(_ *Place, elapsed, duration time.Duration) (Status, error) {
		if elapsed < duration {
			return Running, nil
		}
		return Success, nil
	}).With("msec", duration).Passive()
}

// Delay is Running until a time has passed, and then runs its child.
func Delay[S Span](name string, delay S, child Node) Node {
	return timed("Delay", name, delay, func(place *Place, elapsed, delay time.Duration) (Status, error) {
		if elapsed < delay {
			return Running, nil
		}
		return place.children[0].Tick()
	}, child).With("delay_msec", delay)
}

// Timeout halts its child and fails, on the first tick at which the child has been
// running for the limit. A limit of zero is no limit.
func Timeout[S Span](name string, limit S, child Node) Node {
	return timed("Timeout", name, limit, func(place *Place, elapsed, limit time.Duration) (Status, error) {
		if limit > 0 && elapsed >= limit {
			return Failure, nil
		}
		return place.children[0].Tick()
	}, child).With("msec", limit)
}

// timed returns a node that reads a span when it starts, and tells tick how long
// ago that was.
func timed(kind, name string, parameter any, tick func(place *Place, elapsed, span time.Duration) (Status, error), children ...Node) Node {
	return Define(kind, name, func() Behavior {
		var began time.Time
		var span time.Duration
		return action(func(place *Place) (_ Status, err error) {
			if place.status != Running {
				if span, err = Resolve[time.Duration](place, parameter); err != nil {
					return Idle, err
				} else if span < 0 {
					return Idle, fmt.Errorf("the time is %v; it cannot be negative", span)
				}
				began = place.Now()
			}
			return tick(place, place.Now().Sub(began), span)
		})
	}, children...)
}
