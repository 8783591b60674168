package dialog

import (
	"fmt"
	"slices"
	"strings"

	"github.com/sapwood/sapwood/tree"
	"github.com/sapwood/sapwood/tree/internal/deciding"
)

// A trail watches the places below a Conversation, and notes the results that each has
// given in its parent's present run. Given those results again, any control comes back
// to the state that it had: a sequence, a counter, or a user's own.
//
// A resumed trail does just that. Each saved result waits until its place is reached,
// however many ticks that takes, and lapses when the parent's run ends.
type trail struct {
	c      *conversation
	visits []visit // by a place's ID, less the Conversation's
	// replayed says that a tick has taken up some of what was saved.
	replayed bool
}

// A visit is what a place has done in its parent's present run.
type visit struct {
	results []result
	endless bool   // it has had too many to count
	active  bool   // it is being ticked, or is running
	item    string // see result

	succeeded bool // it is active only until its words have been played
	asked     bool // a question's prompt has been said

	// What was saved, until it is taken up:
	toReplay []result
	toResume bool
	resumed  bool // the present run is the saved one
}

type result struct {
	Status string `json:"status"`
	// Item is a digest of the item that a loop above gave the place.
	Item string `json:"item,omitempty"`
}

// givenUp is the status of the first child of an IfUnsure, while the second runs.
const givenUp = "unsure"

// anyItem stands for an item that was not stored.
const anyItem = "*"

// maxResults is the most runs of one child that are counted. A loop that goes on for
// longer is taken to be endless.
const maxResults = 1000

var finalStatuses = []tree.Status{tree.Success, tree.Failure, tree.Skipped}

// status returns Idle for a damaged result, which then has no effect.
func (r result) status() tree.Status {
	for _, status := range finalStatuses {
		if status.String() == r.Status {
			return status
		}
	}
	return tree.Idle
}

func newTrail(c *conversation) *trail {
	t := &trail{c: c, visits: make([]visit, lastBelow(c.root).ID()-c.root.ID()+1)}
	c.root.Observe(tree.Observer{Enter: t.enter, Leave: t.leave})
	return t
}

func lastBelow(place *tree.Place) *tree.Place {
	for len(place.Children()) > 0 {
		place = place.Children()[len(place.Children())-1]
	}
	return place
}

// of returns nil unless the place is below the Conversation.
func (t *trail) of(place *tree.Place) *visit {
	index := place.ID() - t.c.root.ID()
	if index <= 0 || index >= len(t.visits) {
		return nil
	}
	return &t.visits[index]
}

func (t *trail) enter(place *tree.Place) <-chan struct{} {
	v := t.of(place)
	if v == nil || place.Status() == tree.Running {
		return nil
	}
	savedItem := v.item
	if len(v.toReplay) > 0 {
		savedItem = v.toReplay[0].Item
	}
	item := itemOf(place.Parent())
	if v.isSaved() && item != savedItem && savedItem != anyItem { // the list is on the blackboard, which is not stored
		v.toReplay = nil
		v.toResume = false
		t.c.requests.disown(place.Path())
	}
	v.active = true
	v.succeeded = false
	v.resumed = false
	if len(v.toReplay) == 0 {
		v.item = item
	}

	switch {
	case len(v.toReplay) > 0 && v.toReplay[0].Status == givenUp:
		place.Assume(tree.Failure)
		deciding.Raise(place)
		v.toReplay = nil
		t.takeUp()
	case len(v.toReplay) > 0:
		place.Assume(v.toReplay[0].status())
		v.toReplay = v.toReplay[1:]
		t.takeUp()
	case v.toResume:
		v.toResume = false
		v.resumed = true
		t.takeUp()
	default:
		v.asked = false
		t.startAfresh(place)
	}
	return nil
}

func (v *visit) isSaved() bool { return v.toResume || len(v.toReplay) > 0 }

func (t *trail) takeUp() {
	t.replayed = true
	t.c.resuming = t.c.saved
}

func (t *trail) startAfresh(place *tree.Place) {
	t.clearBelow(place)
	t.c.saved.forget(place)
	t.c.requests.retire(place)

	// A reactive control looks at a child again while another runs. Only the last look counts.
	v := t.of(place)
	if len(v.results) > 0 && slices.ContainsFunc(place.Parent().Children(), isRunning) {
		v.results = v.results[:len(v.results)-1]
	}
}

// clearBelow need go no deeper than the children, since each then starts afresh.
func (t *trail) clearBelow(place *tree.Place) {
	for _, child := range place.Children() {
		*t.of(child) = visit{}
	}
}

// abandonBelow is for a place that cannot go on from where it was saved.
func (t *trail) abandonBelow(place *tree.Place) {
	t.clearBelow(place)
	t.c.requests.disown(place.Path())
}

func isRunning(place *tree.Place) bool { return place.Status() == tree.Running }

func (t *trail) leave(place *tree.Place, _, to tree.Status) {
	v := t.of(place)
	if v == nil || to == tree.Running {
		return
	}
	v.active = false
	if deciding.IsGivenUp(place) {
		v.results = []result{{Status: givenUp}}
		return
	}
	if to == tree.Idle || v.endless || isPicked(place.Node()) {
		return
	}
	v.results = append(v.results, result{Status: to.String(), Item: itemOf(place.Parent())})
	if len(v.results) > maxResults {
		v.results = nil
		v.endless = true
	}
}

// isPicked reports whether a node is a route or a skill. The Question or the Improvise
// above it stores its own progress.
func isPicked(node tree.Node) bool { return routeOf(node) != nil || node.Value(skillKey{}) != nil }

// itemOf returns a digest of the item that a loop over a list is at, or else "".
func itemOf(place *tree.Place) string {
	if kind := place.Node().Kind(); !strings.HasPrefix(kind, "Loop") && kind != "Consume" {
		return ""
	}
	item, _ := place.Board().Lookup(strings.Trim(place.Node().Port("value"), "{} "))
	return digest(fmt.Sprint(item.Value))
}

// A mark is a visit as it is stored.
type mark struct {
	Path    string   `json:"path"`
	Node    string   `json:"node"`            // see fingerprint
	Whole   string   `json:"whole,omitempty"` // with results: see wholeFingerprint
	Results []result `json:"results,omitempty"`
	Running bool     `json:"running,omitempty"`
	Item    string   `json:"item,omitempty"`
	Asked   bool     `json:"asked,omitempty"`
	// Answers are the fields that the questions at and below the place may have filled.
	Answers []string `json:"answers,omitempty"`
}

// record adds the marks below a running place, in the tree's order.
func (t *trail) record(s *snapshot, parent *tree.Place) {
	for i, place := range parent.Children() {
		v := t.of(place)
		m := mark{Results: slices.Concat(v.results, v.toReplay), Running: v.active || v.toResume}
		if v.active && v.succeeded {
			m.Results = append(m.Results, result{Status: tree.Success.String(), Item: v.item})
			m.Running = false
		} else if len(m.Results) == 0 && t.passedInEarlierRun(parent, i) {
			m.Results = []result{{Status: tree.Success.String()}}
		}
		if len(m.Results) == 0 && !m.Running {
			continue
		}
		m.Path = place.Path()
		m.Node = t.c.prints.of(place)
		m.Answers = answersOf(place.Node())
		if len(m.Results) > 0 {
			m.Whole = t.c.prints.whole(place)
		}
		if m.Running {
			m.Item = v.item
			m.Asked = t.c.recordProgress(s, place) && v.asked
		}
		s.Marks = append(s.Marks, m)
		if m.Running {
			t.record(s, place)
		}
	}
}

// passedInEarlierRun is for SequenceWithMemory, whose run can begin at a later child.
func (t *trail) passedInEarlierRun(parent *tree.Place, child int) bool {
	if parent.Node().Kind() != "SequenceWithMemory" || t.of(parent.Children()[child]).active {
		return false
	}
	return slices.ContainsFunc(parent.Children()[child+1:], func(later *tree.Place) bool { return t.of(later).active })
}

// restore has a place take up a mark when it is reached.
func (t *trail) restore(place *tree.Place, m mark) {
	*t.of(place) = visit{toReplay: m.Results, toResume: m.Running, item: m.Item, asked: m.Asked}
}
