package tree

import (
	"context"
	"errors"
	"slices"
)

// A Job lets a [Behavior] do slow work on another goroutine, and collect a T
// from it on a later tick. The zero value is idle. Its methods never block, and
// belong to the goroutine that ticks.
type Job[T any] struct {
	task   *task
	result *T // one for each task, since cancelled work may still write its own
}

type task struct {
	cancel   context.CancelFunc
	done     chan struct{}
	err      error // readable once done is closed
	released bool  // collected or cancelled
}

func (t *task) release() {
	t.released = true
	t.cancel()
}

func (t *task) finished() bool {
	select {
	case <-t.done:
		return true
	default:
		return false
	}
}

type placeKey struct{}

// PlaceOf returns the place that started the background work of a context, or
// nil. So a wrapper around a model can tell which node is asking.
func PlaceOf(ctx context.Context) *Place {
	place, _ := ctx.Value(placeKey{}).(*Place)
	return place
}

// Start cancels the job's earlier work, and calls work on another goroutine
// once that has returned, so the two never overlap. Call it during a tick. The
// context ends with the tick's context, [Job.Cancel] or [Tree.Halt].
func (j *Job[T]) Start(place *Place, work func(context.Context) (T, error)) {
	j.Cancel()
	tree := place.tree
	ctx, cancel := context.WithCancel(context.WithValue(tree.ctx, placeKey{}, place))
	previous, result := j.task, new(T)
	next := &task{cancel: cancel, done: make(chan struct{}), err: errors.New("background work called runtime.Goexit")}
	j.task, j.result = next, result
	tree.tasks = slices.DeleteFunc(tree.tasks, func(t *task) bool { return t.released && t.finished() })
	tree.tasks = append(tree.tasks, next)

	go func() {
		defer close(next.done)
		defer func() {
			if value := recover(); value != nil {
				next.err = recovered(value)
			}
		}()
		if previous != nil {
			<-previous.done
		}
		if err := ctx.Err(); err != nil {
			next.err = err
			return
		}
		*result, next.err = work(ctx)
	}()
}

// Busy reports whether work has been started, and neither collected nor
// cancelled.
func (j *Job[T]) Busy() bool { return j.task != nil && !j.task.released }

// returned reports whether there is a result to collect, and no error.
func (j *Job[T]) returned() bool { return j.Busy() && j.task.finished() && j.task.err == nil }

// Collect returns the result, once, when the work is done. A panic in the work
// is an error.
func (j *Job[T]) Collect() (result T, done bool, err error) {
	if !j.Busy() || !j.task.finished() {
		return result, false, nil
	}
	j.task.release()
	return *j.result, true, j.task.err
}

// Cancel ends the work's context and discards its result.
func (j *Job[T]) Cancel() {
	if j.task != nil {
		j.task.release()
	}
}
