package watch

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"
	"sync"
	"time"

	"github.com/sapwood/sapwood"
	"github.com/sapwood/sapwood/tree"
	"github.com/sapwood/sapwood/tree/internal/turn"
)

// A Replay is a model that answers from a recording. Any goroutine may use it.
//
// A request gets the recorded answer to the same prompt and completions: the asking
// node's own if there is one, so a tree may be rearranged. Where that was asked many
// times, the answers come in order, and then the last repeats. Each takes as long as
// it did, so timeouts and pre-emption happen again, and so do errors. A request that
// was never recorded is an error.
type Replay struct {
	mutex   sync.Mutex
	tapes   map[question]*tape
	version int
}

type question struct {
	node    string // empty for any
	request [sha256.Size]byte
}

// A tape holds the calls that are still to come, and always the last.
type tape []*call

// NewReplay reads what [Options.Record] wrote.
func NewReplay(recording io.Reader) (*Replay, error) {
	r := &Replay{tapes: map[question]*tape{}}
	add := func(question question, c *call) {
		if r.tapes[question] == nil {
			r.tapes[question] = &tape{}
		}
		*r.tapes[question] = append(*r.tapes[question], c)
	}
	file := func(c *call) {
		digest := c.Request.digest()
		add(question{"", digest}, c)
		if c.Node != "" {
			add(question{c.Node, digest}, c)
		}
	}
	overflowed := false
	first := newFirstReader()
	version, err := readRecording(recording, func(version int, c *call) {
		file(c)
		if version == 1 {
			if decided := first.convert(c); decided != nil {
				file(decided)
			}
		}
		overflowed = overflowed || c.Answer.TooLong != nil
		if overflowed && !c.Answer.failed() {
			add(question{c.Node, c.Request.withoutHistory().digest()}, c)
		}
		c.Request = request{} // prompts are most of a recording
	})
	if err != nil {
		return nil, err
	}
	r.version = version
	return r, nil
}

// Version returns the version of the recording's format.
func (r *Replay) Version() int { return r.version }

// digest goes through JSON and back, as a recorded request did, since that changes
// bytes that are not UTF-8. It leaves out what was recalled, so that a replay needs no encoder.
func (r request) digest() [sha256.Size]byte {
	var recorded request
	text, _ := json.Marshal(r)
	_ = json.Unmarshal(text, &recorded)
	for i, m := range recorded.Messages {
		recorded.Messages[i].Content = turn.WithoutRecalled(m.Content)
	}
	text, _ = json.Marshal(recorded)
	return sha256.Sum256(text)
}

// withoutHistory is for version 1, whose dialogues cut a history that was too long at other
// places than ours do.
func (r request) withoutHistory() request {
	if len(r.Messages) > 2 {
		r.Messages = []message{r.Messages[0], r.Messages[len(r.Messages)-1]}
	}
	r.Reserve = -1 // which no request has
	return r
}

// Choose implements [sapwood.Chooser].
func (r *Replay) Choose(ctx context.Context, asked sapwood.ChooseRequest) (sapwood.Choice, error) {
	answer, err := r.play(ctx, completionRequest(chooseKind, asked.Prompt, asked.Completions, asked.EndOfTurn), nil)
	if err != nil {
		return sapwood.Choice{}, err
	}
	return sapwood.Choice{
		Index: answer.Index, Text: asked.Completions[answer.Index], Usage: sapwood.Usage(answer.Usage),
		Probabilities: floats(answer.Probabilities),
	}, nil
}

// Score implements [sapwood.Scorer].
func (r *Replay) Score(ctx context.Context, asked sapwood.ScoreRequest) (scores []sapwood.Score, err error) {
	answer, err := r.play(ctx, completionRequest(scoreKind, asked.Prompt, asked.Completions, asked.EndOfTurn), nil)
	if err != nil {
		return nil, err
	}
	for i, score := range answer.Scores {
		scores = append(scores, replayScore(asked.Completions[i], score))
	}
	return scores, nil
}

// Likelihood scores a whole text.
func (r *Replay) Likelihood(ctx context.Context, asked sapwood.LikelihoodRequest) (sapwood.Score, error) {
	answer, err := r.play(ctx, likelihoodRequest(asked), nil)
	if err != nil {
		return sapwood.Score{}, err
	}
	return replayScore(asked.Text, answer.Scores[0]), nil
}

// Generate implements [sapwood.Generator].
func (r *Replay) Generate(ctx context.Context, asked sapwood.GenerateRequest) (reply sapwood.Reply, err error) {
	var text strings.Builder
	answer, err := r.play(ctx, generateRequest(asked), func(piece sapwood.Chunk) error {
		text.WriteString(piece.Text)
		reply.Tokens = append(reply.Tokens, piece.Tokens...)
		if asked.Stream == nil {
			return nil
		}
		return asked.Stream(piece)
	})
	reply.Text = text.String()
	if err == nil {
		reply.Finish = answer.Finish
		reply.Tokens = each(answer.Tokens, replayToken)
		reply.Usage = sapwood.Usage(answer.Usage)
	}
	return reply, err
}

// lateHalt is how much later than in the recording a halt may come.
const lateHalt = 2 * time.Second

func (r *Replay) play(ctx context.Context, request request, stream func(sapwood.Chunk) error) (*answer, error) {
	return r.playAt(ctx, tree.PlaceOf(ctx), request, stream)
}

func (r *Replay) playAt(ctx context.Context, place *tree.Place, request request, stream func(sapwood.Chunk) error) (*answer, error) {
	asked := question{pathOf(place), request.digest()}
	for ctx.Err() == nil {
		call, more := r.next(asked)
		if call == nil && r.version == 1 {
			call, more = r.next(question{asked.node, request.withoutHistory().digest()})
		}
		if call == nil {
			return nil, fmt.Errorf("replay: the recording has no %s request that ends in %q; give the run the same input and options as when it was recorded", request.Kind, request.ending())
		}
		began := time.Now()
		answer := &call.Answer
		if stream != nil {
			for _, chunk := range call.chunks() {
				if err := sleep(ctx, began, chunk.After); err != nil {
					return nil, err
				}
				if err := stream(sapwood.Chunk{Text: chunk.Text, Tokens: each(chunk.Tokens, replayToken)}); err != nil {
					return nil, err
				}
			}
		}
		if answer.Halted {
			began = began.Add(lateHalt)
		}
		switch err := sleep(ctx, began, call.Seconds); {
		case err != nil:
			return nil, err
		case answer.TooLong != nil:
			return nil, &sapwood.ContextError{Tokens: answer.TooLong.Tokens, Limit: answer.TooLong.Limit}
		case answer.Error != "":
			return nil, errors.New(answer.Error)
		case !answer.Halted:
			return answer, nil
		case !more || answer.Text != "": // a later answer cannot follow text that has been streamed
			return nil, fmt.Errorf("replay: the %s request that ends in %q was halted in the recording, so its answer is not there", request.Kind, request.ending())
		}
	}
	return nil, ctx.Err()
}

func (r *Replay) next(asked question) (next *call, more bool) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	tape := r.tapes[asked]
	if tape == nil {
		tape = r.tapes[question{"", asked.request}]
	}
	if tape == nil {
		return nil, false
	}
	next = (*tape)[0]
	more = len(*tape) > 1
	if more {
		*tape = (*tape)[1:]
	}
	return next, more
}

// chunks always join to the reply: it is one chunk if it was not streamed, or has been edited.
func (c *call) chunks() []chunk {
	if strings.Join(each(c.Answer.Chunks, func(c chunk) string { return c.Text }), "") == c.Answer.Text {
		return c.Answer.Chunks
	}
	return []chunk{{c.Seconds, c.Answer.Text, c.Answer.Tokens}}
}

func (r request) ending() string {
	text := r.Text
	if len(r.Messages) > 0 {
		text = r.Messages[len(r.Messages)-1].Content
	}
	return clipStart(text+r.ReplyStart, 60)
}

func sleep(ctx context.Context, from time.Time, seconds float64) error {
	select {
	case <-ctx.Done():
	case <-time.After(time.Until(from.Add(time.Duration(seconds * float64(time.Second))))):
	}
	return ctx.Err()
}
