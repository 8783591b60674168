package dialog

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/sapwood/sapwood/tree"
)

// A sending is one request or tool call that may change something. It is stored before
// it goes out, and again with its outcome.
type sending struct {
	Path    string `json:"path"`
	Node    string `json:"node"`    // a digest of the node that sent it, wherever that stands
	Target  string `json:"target"`  // a digest of the method and the URL's template, or of the tool's name
	Content string `json:"content"` // a digest of what was sent
	Key     string `json:"key"`     // the idempotency key

	Outcome *outcome `json:"outcome,omitempty"` // nil while it is unknown
	Claim   claim    `json:"claim,omitempty"`

	place *tree.Place // if it is this process's, or its node was kept
}

type outcome struct {
	Error  string          `json:"error,omitempty"`
	Result json.RawMessage `json:"result,omitempty"`
}

// A claim says what a sending means for the next of its kind.
type claim string

const (
	// It is of the present run of its node, or of one whose result counts.
	current claim = ""
	// Its node was running at the stop, and gets its outcome in place of sending again.
	interrupted claim = "interrupted"
	// The tree has changed, and what led to it will run again.
	disowned claim = "disowned"
	// Its run is over and its outcome unknown, so the same content gets the same key.
	retired claim = "retired"
)

// A ledger has the sendings that a restart could repeat. It belongs to the ticking goroutine.
type ledger struct{ sendings []*sending }

func within(path, above string) bool {
	return path == above || strings.HasPrefix(path, above+"/")
}

// retire ends the sendings at and below a place that starts afresh.
func (l *ledger) retire(place *tree.Place) {
	if len(l.sendings) == 0 {
		return
	}
	first, last := place.ID(), lastBelow(place).ID()
	for _, s := range l.sendings {
		if s.place != nil && first <= s.place.ID() && s.place.ID() <= last {
			s.Claim = retired
		}
	}
	l.sendings = slices.DeleteFunc(l.sendings, func(s *sending) bool { return s.Claim == retired && s.Outcome != nil })
}

// disown is for a place whose saved progress is not taken up.
func (l *ledger) disown(path string) {
	for _, s := range l.sendings {
		if s.Claim != retired && within(s.Path, path) {
			s.Claim = disowned
			s.place = nil
		}
	}
}

// toStore returns the sendings that go with a position.
func (l *ledger) toStore(position *snapshot) (all []sending) {
	for _, s := range l.sendings {
		stored := *s
		if s.Claim == current && !position.ledTo(s.Path) {
			stored.Claim = retired
		}
		if stored.Claim != retired || stored.Outcome == nil {
			all = append(all, stored)
		}
	}
	return all
}

// ledTo reports whether a node's last run is part of the way to a position. That of a
// route whose question has been asked again is not.
func (s *snapshot) ledTo(path string) bool {
	return slices.ContainsFunc(s.Marks, func(m mark) bool {
		coversBelow := !m.Running || s.Plans[m.Path] != nil
		return m.Path == path || coversBelow && within(path, m.Path)
	})
}

// resumeLedger sorts the stored sendings by what has become of their nodes.
func (c *conversation) resumeLedger(stored []sending, kept, dropped []mark) ledger {
	var l ledger
	for _, s := range stored {
		if s.Claim != disowned {
			s.place = c.places[s.Path]
		}
		if s.Claim == current && isRunningIn(kept, s.Path) {
			s.Claim = interrupted
		}
		l.sendings = append(l.sendings, &s)
	}
	for _, m := range dropped {
		l.disown(m.Path)
	}
	return l
}

// interruptedAt returns what a place had sent when the conversation stopped.
func (l *ledger) interruptedAt(place *tree.Place) (all []sending) {
	for _, s := range l.sendings {
		if s.Claim == interrupted && s.place == place {
			s.Claim = current
			all = append(all, *s)
		}
	}
	return all
}

// maxRetired is how many keys of unknown outcomes are kept for another try.
const maxRetired = 16

// open enters a sending that is about to go out. If it may have gone out before the tree
// was changed or Sapwood upgraded, open returns that earlier one, and it must not go again.
func (c *conversation) open(s *sending) (earlier *sending) {
	l := &c.requests
	earlier = c.disownedLike(s)
	l.remove(earlier)
	if earlier == nil && c.stoppedMidTurn {
		earlier = &sending{Key: rand.Text(), Content: s.Content}
	}
	c.stoppedMidTurn = false
	if earlier == nil || earlier.wasRefused() {
		s.Key = l.keyFor(s.Content)
		l.sendings = append(l.sendings, s)
		return nil
	}
	adopted := *s
	adopted.Key = earlier.Key
	adopted.Content = earlier.Content
	if earlier.Content == s.Content {
		adopted.Outcome = earlier.Outcome
	}
	l.sendings = append(l.sendings, &adopted)
	return earlier
}

func (s *sending) wasRefused() bool { return s.Outcome != nil && s.Outcome.Error != "" }

func (l *ledger) remove(s *sending) {
	l.sendings = slices.DeleteFunc(l.sendings, func(other *sending) bool { return other == s })
}

// keyFor returns a new key, unless the same content has been tried with an unknown outcome.
func (l *ledger) keyFor(content string) string {
	tried := slices.DeleteFunc(slices.Clone(l.sendings), func(s *sending) bool { return s.Claim != retired })
	for _, s := range tried {
		if s.Content == content && s.Key != "" {
			l.remove(s)
			return s.Key
		}
	}
	if len(tried) > maxRetired {
		l.remove(tried[0])
	}
	return rand.Text()
}

// disownedLike looks for the same content, or else for what the same node sent, or else
// for what a node that has since changed sent to the same target.
func (c *conversation) disownedLike(s *sending) *sending {
	for _, alike := range []func(*sending) bool{
		func(old *sending) bool { return old.Content == s.Content },
		func(old *sending) bool { return old.Node == s.Node && (old.Target == s.Target || old.Target == "") },
		func(old *sending) bool { return old.Target == s.Target && !c.hasNode(old.Node) },
	} {
		for _, old := range c.requests.sendings {
			if old.Claim == disowned && alike(old) {
				return old
			}
		}
	}
	return nil
}

func (c *conversation) hasNode(node string) bool {
	for _, place := range c.places {
		if digest(describe(place.Node())) == node {
			return true
		}
	}
	return false
}

// A notSentError says why something that may have been sent before is not sent again.
type notSentError struct{ what, why string }

func (e *notSentError) Error() string {
	return fmt.Sprintf("%s is not sent again: %s", e.what, e.why)
}

const (
	whyUnknown   = "it had begun when the conversation stopped, and its outcome is unknown"
	whyDifferent = "it was sent with other values before the tree was changed"
)

// sendOnce is for background work. It stores that a sending begins, calls send with its
// key, and stores the outcome, unless send returns nil for an unknown one. What was sent
// before the tree changed gives its outcome again, or a notSentError.
func (c *conversation) sendOnce(ctx context.Context, place *tree.Place, what, target, content string, send func(key string) *outcome) (*outcome, error) {
	s := &sending{Path: place.Path(), Node: digest(describe(place.Node())), Target: digest(target), Content: digest(target, content), place: place}
	var earlier *sending
	if err := c.save(ctx, func() { earlier = c.open(s) }); err != nil {
		return nil, err
	}
	switch {
	case earlier == nil:
	case earlier.Outcome == nil:
		return nil, &notSentError{what, whyUnknown}
	case earlier.Content != s.Content:
		return nil, &notSentError{what, whyDifferent}
	default:
		c.turns.Notify(fmt.Sprintf("%s is not sent again: it succeeded before the tree was changed", what))
		return earlier.Outcome, nil
	}
	result := send(s.Key)
	if result == nil {
		return nil, nil
	}
	return result, c.save(ctx, func() { s.Outcome = result })
}

// refuseToResend tells the person too.
func (c *conversation) refuseToResend(cause *notSentError) tree.Finish {
	c.turns.Notify(cause.Error())
	return failure(cause)
}

// failure fails a node, with the cause in context.error.
func failure(cause error) tree.Finish {
	return func(place *tree.Place) (tree.Status, error) {
		return tree.Failure, Set(place, "context.error", cause.Error())
	}
}
