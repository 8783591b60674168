package engine

import (
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/sapwood/sapwood"
)

// dated opens a tiny model whose template writes a date: a fixed one, or for "" the day's.
func dated(t *testing.T, date string) *Model {
	t.Helper()
	if date == "" {
		date = "{{ strftime_now('%Y-%m-%d') }}"
	}
	return withTemplate(t, "llama", date)
}

const fixedDay = "2026-01-01"

func TestDecisionsDoNotDependOnTheDay(t *testing.T) {
	request := sapwood.DecideRequest{Input: sapwood.Input{Text: "Go"}, Questions: []sapwood.Question{{Text: "Is it?"}}}
	var answers []any
	for _, m := range []*Model{dated(t, ""), dated(t, fixedDay)} {
		decision, err := m.Decide(t.Context(), request)
		if err != nil {
			t.Fatal(err)
		}
		answers = append(answers, decision.Answers, m.fits().(section).prefix)
	}
	if !reflect.DeepEqual(answers[:2], answers[2:]) {
		t.Errorf("got %v, want %v", answers[:2], answers[2:])
	}
}

func TestRepliesKnowTheDay(t *testing.T) {
	m := dated(t, "")
	before := time.Now().Format(time.DateOnly)
	ids, err := m.encodeForReply(sapwood.GenerateRequest{Prompt: hello})
	if err != nil {
		t.Fatal(err)
	}
	after := time.Now().Format(time.DateOnly)
	text := ""
	for _, id := range ids {
		text += m.tokenizer.Piece(id)
	}
	if !strings.HasSuffix(text, before) && !strings.HasSuffix(text, after) {
		t.Errorf("the prompt is %q on %s", text, after)
	}
}
