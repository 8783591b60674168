package dialog

import (
	"slices"
	"strings"

	"github.com/sapwood/sapwood"
	"github.com/sapwood/sapwood/tree"
)

// A firstSnapshot has the fields of version 1 too, which knew a node by its path alone.
type firstSnapshot struct {
	snapshot
	// At is the node that was running or had just spoken, or empty at the end.
	At string `json:"at"`
	// Finished has the results that led to the nodes that were running.
	Finished map[string]string `json:"finished"`
}

// upgrade gives a snapshot of version 1 the marks of this tree, if what was said bears
// them out. If anything does not, the conversation starts from the top.
func (c *conversation) upgrade(s *firstSnapshot, said []sapwood.Message, complete bool) {
	w := witness{c: c, s: s, said: said, complete: complete}
	top := c.root.Children()[0]
	s.Root = c.root.Path()
	s.Owners = map[string]string{}
	for path := range s.Locals {
		if place := c.places[path]; place != nil && w.fitsLocals(place) {
			s.Owners[path] = c.prints.of(place)
		}
	}
	if s.At == "" {
		return
	}
	s.Marks = w.marks(top)
	if !w.bearsOut() {
		s.Requests = w.suspectRequests()
		s.Marks = []mark{w.lostMark()}
		return
	}
	s.Tree = c.prints.whole(top)
	c.stoppedMidTurn = s.Finished[s.At] != ""
}

// A witness checks a snapshot of version 1 against the transcript.
type witness struct {
	c        *conversation
	s        *firstSnapshot
	said     []sapwood.Message
	complete bool // or else a missing message proves nothing
}

// named returns the paths that the position names.
func (w witness) named() []string {
	paths := []string{w.s.At}
	for path := range w.s.Finished {
		paths = append(paths, path)
	}
	for path := range w.s.Plans {
		paths = append(paths, path)
	}
	for path, saved := range w.s.Questions {
		paths = append(paths, path)
		paths = append(paths, saved.Routes...)
	}
	return paths
}

func (w witness) marks(top *tree.Place) (marks []mark) {
	named := w.named()
	walk(top, func(place *tree.Place) {
		m := mark{Path: place.Path(), Node: w.c.prints.of(place)}
		if status := w.s.Finished[m.Path]; status != "" {
			m.Results = []result{{Status: status, Item: anyItem}}
			m.Whole = w.c.prints.whole(place)
			marks = append(marks, m)
		} else if slices.ContainsFunc(named, func(path string) bool { return within(path, m.Path) }) {
			m.Running, m.Item = true, anyItem
			m.Asked = m.Path == w.s.At
			marks = append(marks, m)
		}
	})
	return marks
}

// lostMark stands for a position that no node has, with all the answers that led to it.
func (w witness) lostMark() mark {
	return mark{Answers: answersOf(w.c.root.Node())}
}

func (w witness) bearsOut() bool {
	for _, path := range w.named() {
		if w.c.places[path] == nil {
			return false
		}
	}
	for path, status := range w.s.Finished {
		if !w.outcomes(w.c.places[path]).allow(result{Status: status}.status()) {
			return false
		}
	}
	for path := range w.s.Questions {
		if place := w.c.places[path]; !isQuestion(place) || !w.wasAsked(place) {
			return false
		}
	}
	return w.spokeLast(w.c.places[w.s.At]) && !w.passedOver()
}

// passedOver reports whether a question that was never asked now stands in a sequence
// before a node that had run.
func (w witness) passedOver() bool {
	for _, m := range w.s.Marks {
		place := w.c.places[m.Path]
		if !strings.HasSuffix(place.Parent().Node().Kind(), "Sequence") {
			continue
		}
		siblings := place.Parent().Children()
		for _, earlier := range siblings[:slices.Index(siblings, place)] {
			if !w.outcomes(earlier).success {
				return true
			}
		}
	}
	return false
}

// suspectRequests is for a conversation that starts from the top. Any request leaves the
// field error. If one has, it returns those that the conversation may have passed: they
// are in a node that had finished, or before one whose words were said.
func (w witness) suspectRequests() (suspects []sending) {
	sent := false
	for _, context := range w.s.Contexts {
		_, set := context["error"]
		sent = sent || set
	}
	if !sent {
		return nil
	}
	var inOrder []*tree.Place
	walk(w.c.root, func(place *tree.Place) { inOrder = append(inOrder, place) })
	passed := false
	for _, place := range slices.Backward(inOrder) {
		passed = passed || len(templatesOf(place)) > 0 && w.inTranscript(patternOf(templatesOf(place)))
		if place.Node().Kind() == "HTTPRequest" && (passed || w.hadFinished(place)) {
			suspects = append(suspects, sending{Node: digest(describe(place.Node())), Claim: disowned})
		}
	}
	return suspects
}

func (w witness) hadFinished(place *tree.Place) bool {
	for ; place != nil; place = place.Parent() {
		if w.s.Finished[place.Path()] != "" {
			return true
		}
	}
	return false
}
