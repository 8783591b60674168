package worker

import (
	"context"
	"errors"
	"math/rand/v2"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/sapwood/sapwood"
	"github.com/sapwood/sapwood/tree"
	"github.com/sapwood/sapwood/tree/agent"
)

// keepDecoding and keepPrefilling keep the device busy until ctx ends.
func (m *subject) keepDecoding(ctx context.Context) error { return m.keepGenerating(ctx, 1, 256) }
func (m *subject) keepPrefilling(ctx context.Context) error {
	return m.keepGenerating(ctx, longPrompt, 1)
}

const longPrompt = 512

func (m *subject) keepGenerating(ctx context.Context, prompt, reply int) (err error) {
	for err == nil {
		_, err = m.Generate(ctx, sapwood.GenerateRequest{Prompt: sapwood.Text(m.phrase(prompt)), MaxTokens: reply})
	}
	if errors.Is(err, context.Canceled) {
		return nil
	}
	return err
}

// wait gives the time of a decision that arrives at a random moment in a span
// of other work, and beside it the time of one alone.
func (m *subject) wait(tokens int, work func(context.Context) error, span time.Duration) trial {
	decide := func(ctx context.Context) (float64, error) {
		for {
			elapsed, usage, err := m.decision(ctx, tokens)
			if err != nil || usage.PromptTokens-usage.CachedTokens >= tokens {
				return elapsed, err
			}
		}
	}
	return func(ctx context.Context, _ string) (Reply, error) {
		alone, err := decide(ctx)
		if err != nil {
			return Reply{}, err
		}
		background, stop := context.WithCancel(ctx)
		stopped := make(chan error)
		go func() { stopped <- work(background) }()
		time.Sleep(20*time.Millisecond + rand.N(span))
		loaded, err := decide(ctx)
		stop()
		err = errors.Join(err, <-stopped)
		if err == nil { // let the abandoned pass drain before the next decision is timed
			_, _, err = m.generate(ctx, 1, 1)
		}
		return Reply{Milliseconds: []float64{loaded}, Beside: []float64{alone}}, err
	}
}

// A watchedClock notes when the tree next means to tick.
type watchedClock struct{ due time.Time }

func (*watchedClock) Now() time.Time { return time.Now() }

func (c *watchedClock) After(wait time.Duration) <-chan time.Time {
	c.due = time.Now().Add(wait)
	return time.After(wait)
}

// tick gives the time of each tick of a tree in which a model's condition guards
// a generation, and beside it how late the tick began.
func (m *subject) tick(ticks int) trial {
	return func(ctx context.Context, _ string) (reply Reply, _ error) {
		var (
			clock      watchedClock
			began      time.Time
			generating bool
		)
		heard := tree.NewKey[sapwood.Prompt]("heard", "what the condition is about")
		root := tree.ReactiveSequence("converse",
			tree.Condition("more ticks", func(*tree.Place) bool { return len(reply.Milliseconds) < ticks }),
			agent.CompletionCondition("go on", m, agent.Question[sapwood.Prompt]{
				Input: heard,
				Request: func(prompt sapwood.Prompt) sapwood.ChooseRequest {
					return sapwood.ChooseRequest{Prompt: prompt, Completions: []string{" yes", " no"}}
				},
				Rule: func(sapwood.Choice) bool { return true },
			}),
			tree.Background("talk", func(ctx context.Context, _ *tree.Blackboard) (tree.Status, error) {
				return tree.Success, m.keepDecoding(ctx)
			}).Before(func(*tree.Place) { generating = true }),
		).Before(func(*tree.Place) { began = time.Now() }).After(func(_ *tree.Place, status tree.Status) {
			if generating && status == tree.Running {
				reply.Milliseconds = append(reply.Milliseconds, since(began))
				reply.Beside = append(reply.Beside, milliseconds(began.Sub(clock.due)))
			}
		})
		clock.due = time.Now()
		t := tree.New(root, &tree.Options{Clock: &clock})
		heard.Set(t.Board(), m.followedBy(1))
		_, err := t.Run(ctx, 20*time.Millisecond)
		return reply, err
	}
}

// idle gives the CPU time that the process uses in each second of a rest that
// begins as a decision ends.
func (m *subject) idle(restMilliseconds int) trial {
	return func(ctx context.Context, _ string) (Reply, error) {
		if _, _, err := m.decision(ctx, 1); err != nil {
			return Reply{}, err
		}
		start, before := time.Now(), cpuTime()
		time.Sleep(time.Duration(restMilliseconds) * time.Millisecond)
		return Reply{Milliseconds: []float64{milliseconds(cpuTime()-before) / time.Since(start).Seconds()}}, nil
	}
}

func cpuTime() time.Duration {
	var usage syscall.Rusage
	_ = syscall.Getrusage(syscall.RUSAGE_SELF, &usage) // only its arguments can fail it
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}

// A spinner keeps one core busy.
type spinner struct{ generation atomic.Int64 }

func (s *spinner) set(on bool) {
	if mine := s.generation.Add(1); on {
		go func() {
			for s.generation.Load() == mine { // spinning is the job
			}
		}()
	}
}
