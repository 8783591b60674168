package tree

import (
	"fmt"
	"math"
	"time"
)

var (
	msec      = Parameter[int]("msec", "Milliseconds.")
	delayMsec = Parameter[int]("delay_msec", "Milliseconds.")

	sleepModel   = timer(ActionNode, "Sleep", "Waits, and succeeds.", msec, sleep)
	delayModel   = timer(DecoratorNode, "Delay", "Waits, and then runs its child.", delayMsec, delay)
	timeoutModel = timer(DecoratorNode, "Timeout", "Halts its child and fails after a time.", msec, timeout)
)

// Sleep is Running until a time has passed on the tree's clock, and then succeeds.
func Sleep[S Span](name string, duration S) Node {
	return sleepModel.New(name, nil, msec.Is(inMilliseconds(duration)))
}

func sleep(_ *Place, elapsed, span time.Duration) (Status, error) {
	if elapsed < span {
		return Running, nil
	}
	return Success, nil
}

// Delay is Running until a time has passed, and then runs its child.
func Delay[S Span](name string, duration S, child Node) Node {
	return delayModel.New(name, []Node{child}, delayMsec.Is(inMilliseconds(duration)))
}

func delay(place *Place, elapsed, span time.Duration) (Status, error) {
	if elapsed < span {
		return Running, nil
	}
	return place.children[0].Tick()
}

// Timeout halts its child and fails, on the first tick at which the child has been
// running for the limit. A limit of zero is no limit.
func Timeout[S Span](name string, limit S, child Node) Node {
	return timeoutModel.New(name, []Node{child}, msec.Is(inMilliseconds(limit)))
}

func timeout(place *Place, elapsed, span time.Duration) (Status, error) {
	if span > 0 && elapsed >= span {
		return Failure, nil
	}
	return place.children[0].Tick()
}

// timer declares a node that reads a span when it starts, and tells tick how long ago that was.
func timer(category Category, id, description string, p Port[int], tick func(place *Place, elapsed, span time.Duration) (Status, error)) *Model {
	return builtIn.Declare(category, id, description, func(e *Element) Node {
		readSpan := spanReader(e, p)
		return e.Define(func() Behavior {
			var began time.Time
			var span time.Duration
			return action(func(place *Place) (_ Status, err error) {
				if place.status != Running {
					began = place.Now()
					span, err = readSpan(place)
				}
				if err != nil {
					return Idle, err
				}
				if span < 0 {
					return Idle, fmt.Errorf("the time is %v; it cannot be negative", span)
				}
				return tick(place, place.Now().Sub(began), span)
			})
		}).Passive()
	}, p)
}

// inMilliseconds returns a [Span] as a file would give it, or else as it is.
func inMilliseconds(span any) any {
	if duration, isConstant := span.(time.Duration); isConstant && duration%time.Millisecond == 0 {
		return int(duration.Milliseconds())
	}
	return span
}

func spanReader(e *Element, p Port[int]) func(*Place) (time.Duration, error) {
	switch span := e.values[p.Name].(type) {
	case time.Duration, Key[time.Duration], func(*Place) (time.Duration, error):
		return reader[time.Duration](span)
	}
	read := p.Reader(e, func(count int) error {
		if count < 0 || time.Duration(count) > math.MaxInt64/time.Millisecond {
			return fmt.Errorf("%s is %d, which is no length of time", p.Name, count)
		}
		return nil
	})
	return func(place *Place) (time.Duration, error) {
		count, err := read(place)
		return time.Duration(count) * time.Millisecond, err
	}
}
