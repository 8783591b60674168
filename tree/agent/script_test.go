package agent

import (
	"context"
	"errors"
	"strings"
	"sync"
	"testing"
	"time"

	"go.uber.org/goleak"

	"github.com/sapwood/sapwood"
	"github.com/sapwood/sapwood/internal/decision"
	"github.com/sapwood/sapwood/internal/testkit/stub"
	"github.com/sapwood/sapwood/tree"
)

// The tests run on synctest's clock, so scripted models can take their time.

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

const (
	period    = 20 * time.Millisecond
	scoreTime = 90 * time.Millisecond
	wordTime  = 100 * time.Millisecond
)

var errBroken = errors.New("broken")

func pause(ctx context.Context, wait time.Duration) error {
	select {
	case <-time.After(wait):
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

// A record is a list that several goroutines add to.
type record[T any] struct {
	mutex sync.Mutex
	items []T
}

func (r *record[T]) add(item T) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	r.items = append(r.items, item)
}

func (r *record[T]) all() []T {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	return r.items
}

func lastMessage(prompt sapwood.Prompt) string {
	return prompt.Messages[len(prompt.Messages)-1].Content + prompt.ReplyStart
}

// A judge picks the first completion if the last message holds "FIRST", and
// otherwise the second.
type judge struct {
	record[sapwood.ChooseRequest]
	fail func(last string) error
}

func (j *judge) Choose(ctx context.Context, request sapwood.ChooseRequest) (sapwood.Choice, error) {
	last := lastMessage(request.Prompt)
	j.add(request)
	if j.fail != nil {
		if err := j.fail(last); err != nil {
			return sapwood.Choice{}, err
		}
	}
	choice := sapwood.Choice{Index: 1, Probabilities: make([]float64, len(request.Completions))}
	if strings.Contains(last, "FIRST") {
		choice.Index = 0
	}
	choice.Text, choice.Probabilities[choice.Index] = request.Completions[choice.Index], 1
	return choice, pause(ctx, scoreTime)
}

// Decide says yes where Choose picks the first.
func (j *judge) Decide(ctx context.Context, request sapwood.DecideRequest) (sapwood.Decision, error) {
	if decision.IsWarming(ctx) {
		return sapwood.Decision{}, nil
	}
	prompt := sapwood.Chat(append(request.Input.Messages, sapwood.Message{Content: request.Input.Text})...)
	if len(request.Input.Messages) > 0 {
		prompt.ReplyStart = request.Questions[0].Text
	}
	if _, err := j.Choose(ctx, sapwood.ChooseRequest{Prompt: prompt, Completions: []string{"yes", "no"}}); err != nil {
		return sapwood.Decision{}, err
	}
	return stub.YesTo("FIRST").Decide(ctx, sapwood.DecideRequest{Input: sapwood.Input{Text: lastMessage(prompt)}, Questions: request.Questions})
}

// A parrot streams the last message back after "Re: ". Its tokens are words.
type parrot struct {
	record[sapwood.GenerateRequest] // those that fitted

	limit   int // of its context, or zero
	failing int // how many more calls break after their first word
}

func (p *parrot) Generate(ctx context.Context, request sapwood.GenerateRequest) (sapwood.Reply, error) {
	tokens := request.Reserve
	for _, message := range request.Prompt.Messages {
		tokens += len(strings.Fields(message.Content))
	}
	if p.limit > 0 && tokens > p.limit {
		return sapwood.Reply{}, &sapwood.ContextError{Tokens: tokens, Limit: p.limit}
	}
	p.add(request)
	reply := sapwood.Reply{Finish: sapwood.FinishEnd}
	for i, word := range strings.Split("Re: "+lastMessage(request.Prompt), " ") {
		if i == request.MaxTokens && i > 0 {
			reply.Finish = sapwood.FinishLength
			break
		}
		if err := pause(ctx, wordTime); err != nil {
			return reply, err
		}
		if i > 0 {
			word = " " + word
		}
		reply.Text += word
		if request.Stream != nil {
			if err := request.Stream(sapwood.Chunk{Text: word}); err != nil {
				return reply, err
			}
		}
		if p.failing > 0 {
			p.failing--
			return reply, errBroken
		}
	}
	return reply, nil
}

type speakerFunc func(context.Context, sapwood.SpeakRequest) (sapwood.Speech, error)

func (f speakerFunc) Speak(ctx context.Context, request sapwood.SpeakRequest) (sapwood.Speech, error) {
	return f(ctx, request)
}

// voice reports each piece as it starts to say it, and takes a second over it.
func voice(report func(string)) speakerFunc {
	return func(ctx context.Context, request sapwood.SpeakRequest) (sapwood.Speech, error) {
		for piece, open := request.Text, true; open; {
			if piece != "" {
				report(piece)
				if err := pause(ctx, time.Second); err != nil {
					return sapwood.Speech{}, err
				}
			}
			if request.More == nil {
				break
			}
			select {
			case piece, open = <-request.More:
			case <-ctx.Done():
				return sapwood.Speech{}, ctx.Err()
			}
		}
		return sapwood.Speech{}, nil
	}
}

func mustRun(t *testing.T, bt *tree.Tree, want tree.Status) {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), time.Hour)
	defer cancel()
	if status, err := bt.Run(ctx, period); status != want || err != nil {
		t.Fatalf("the run gave %v, %v; want %v\n%v", status, err, want, bt)
	}
}

// tick ticks once, and lets a period pass.
func tick(t *testing.T, bt *tree.Tree) tree.Status {
	t.Helper()
	status, err := bt.Tick(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	time.Sleep(period)
	return status
}
