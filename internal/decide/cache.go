package decide

import (
	"container/list"
	"context"
	"fmt"
	"sync"

	"golang.org/x/sync/semaphore"
)

// cacheBytes bounds the memory of the questions that a Decider remembers, apart from the latest.
const cacheBytes = 256 << 20

// recentQuestions holds what has been worked out for the questions that were last asked.
type recentQuestions struct {
	mutex sync.Mutex
	order list.List // of *question, the latest first
	byKey map[string]*list.Element
	bytes int
}

// get returns the question of a form, which is new if none is remembered.
func (r *recentQuestions) get(f form, keep bool) *question {
	key := fmt.Sprint(f.key(), " ", keep)
	r.mutex.Lock()
	defer r.mutex.Unlock()
	if element, found := r.byKey[key]; found {
		r.order.MoveToFront(element)
		return element.Value.(*question)
	}
	if r.byKey == nil {
		r.byKey = map[string]*list.Element{}
	}
	q := newQuestion(f, key, keep)
	r.byKey[key] = r.order.PushFront(q)
	r.bytes += q.size()
	for r.bytes > cacheBytes && r.order.Len() > 1 {
		oldest := r.order.Remove(r.order.Back()).(*question)
		delete(r.byKey, oldest.key)
		r.bytes -= oldest.size()
	}
	return q
}

// A once holds a value that is slow to compute. Unlike with [sync.Once], a caller can give up
// waiting for another, and after a failure the next caller tries again.
type once[T any] struct {
	setUp sync.Once
	turn  *semaphore.Weighted
	done  bool
	value T
}

func (o *once[T]) get(ctx context.Context, compute func() (T, error)) (value T, err error) {
	o.setUp.Do(func() { o.turn = semaphore.NewWeighted(1) })
	err = o.turn.Acquire(ctx, 1)
	if err != nil {
		return value, err
	}
	defer o.turn.Release(1)
	if !o.done {
		o.value, err = compute()
		o.done = err == nil
	}
	return o.value, err
}
