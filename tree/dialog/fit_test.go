package dialog

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/sapwood/sapwood"
)

// A clerk has a context of 1,000 bytes. Its summary is the facts that it was shown.
type clerk struct {
	hosted    bool // it cannot go on from the start of a reply
	summaries int
	prompt    string // of the last reply
}

var fact = regexp.MustCompile(`f\d+;`)

func (c *clerk) Generate(_ context.Context, r sapwood.GenerateRequest) (sapwood.Reply, error) {
	prompt := flatten(r.Prompt)
	switch {
	case len(prompt) > 1000:
		return sapwood.Reply{}, &sapwood.ContextError{}
	case c.hosted && r.Prompt.ReplyStart != "":
		return sapwood.Reply{}, errors.ErrUnsupported
	case strings.Contains(prompt, "Summarise"):
		c.summaries++
		return sapwood.Reply{Text: " " + strings.Join(fact.FindAllString(prompt, -1), "")}, nil
	case r.Stream == nil:
		return sapwood.Reply{}, nil
	}
	c.prompt = prompt
	return sapwood.Reply{Text: "Ok."}, r.Stream(sapwood.Chunk{Text: "Ok."})
}

func factScript(from, to int) string {
	var lines []string
	for n := from; n < to; n++ {
		lines = append(lines, fmt.Sprintf("> note the f%d; / Ok.", n))
	}
	return strings.Join(lines, " / ")
}

func TestTheDefaultHistoryHasNoWindow(t *testing.T) {
	model := &clerk{}
	play(t, &Options{Generator: model}, always(Reply("", nil)), factScript(0, 22))
	wantIn(t, model.prompt, "<user>note the f0;")
}

func TestAReplySummarisesOnlyWhatNoLongerFits(t *testing.T) {
	for _, model := range []*clerk{{}, {hosted: true}} {
		store, root := &archive{}, always(Reply("", nil))
		converse := func(script string) {
			play(t, &Options{Generator: model, History: open(t, HistoryOptions{Store: store})}, root, script)
		}
		converse(factScript(0, 20) + " / > " + strings.Repeat("long ", 300) + " / * too long * / " + factScript(20, 21))
		if model.summaries > 0 {
			t.Fatalf("what fitted got %d summaries", model.summaries)
		}
		converse(factScript(21, 50))
		before := model.summaries
		if open(t, HistoryOptions{Store: store}).Load()[0].Role != sapwood.System || before == 0 {
			t.Errorf("none of %d summaries outlasts a restart", before)
		}
		for n := range 50 {
			wantIn(t, model.prompt, fmt.Sprintf("f%d;", n))
		}
		wantIn(t, model.prompt, "<user>note the f38;")
	}
}

func TestAllTurnsAreNeverSummarised(t *testing.T) {
	model, history := &clerk{}, open(t, HistoryOptions{Window: AllTurns})
	play(t, &Options{Generator: model, History: history}, always(Reply("", nil)), factScript(0, 40))
	if model.summaries > 0 || len(history.Load()) != 80 {
		t.Errorf("it has %d messages, after %d summaries", len(history.Load()), model.summaries)
	}
}

// An archive is a shelf that keeps every message, and can be made to refuse.
type archive struct {
	shelf
	all  []sapwood.Message
	full bool
}

func (a *archive) Save(ctx context.Context, r Record) error {
	if a.full {
		return errors.New("the disk is full")
	}
	a.all = slices.Concat(a.all[:r.Earlier], r.Messages)
	return a.shelf.Save(ctx, r)
}

func (a *archive) Earlier(_ context.Context, count int) ([]sapwood.Message, error) {
	return a.all[:count], nil
}

func TestTurnsBehindAWindowComeBackWordForWord(t *testing.T) {
	store := &archive{}
	windowed := open(t, HistoryOptions{Store: store, Window: 2})
	for n := range 9 {
		addTurn(t, windowed, n)
	}
	if got := open(t, HistoryOptions{Store: store}).Load(); len(got) != 18 || store.record.Earlier == 0 {
		t.Errorf("it has %v", got)
	}
}

func TestAClearOrALineThatTheStoreRefusesChangesNothing(t *testing.T) {
	store := &archive{}
	h := open(t, HistoryOptions{Store: store})
	addTurn(t, h, 1)
	store.full = true
	wantIn(t, errors.Join(h.Clear(t.Context()), h.Receive(t.Context(), "hi")), "full\nsave")
	if len(h.Load()) != 2 || len(h.Waiting()) > 0 || h.timesCleared() > 0 {
		t.Errorf("it has %v and %q", h.Load(), h.Waiting())
	}
}
