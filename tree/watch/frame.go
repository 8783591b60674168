package watch

import (
	"strings"
	"sync"
	"time"

	"github.com/sapwood/sapwood"
	"github.com/sapwood/sapwood/tree"
)

// A frame is the whole of what does change, so a page may miss any number.
type frame struct {
	runState
	Quiet   float64 `json:"quiet"` // seconds in which no tick has ended, though one could have
	Ticks   uint64  `json:"ticks"`
	Last    float64 `json:"last"`    // seconds in the last tick
	Slowest float64 `json:"slowest"` // and in the slowest
	// Statuses has a letter for each place: idle, running, success, failure, skipped
	// (k) or halted. It is a capital if the latest tick gave it.
	Statuses    string      `json:"statuses"`
	Counts      [][3]uint64 `json:"counts"` // successes, failures and halts
	Breakpoints []int       `json:"breakpoints"`
	Edited      bool        `json:"edited"` // whether those were changed in this run
	Held        int         `json:"held"`   // the place, or -1
	Paused      bool        `json:"paused"`
	Halted      []int       `json:"halted"` // the actions that start again after the hold or the pause
	Fault       *fault      `json:"fault,omitempty"`
	Trouble     string      `json:"trouble,omitempty"`

	Entries []boardRow `json:"entries"`
	Unshown int        `json:"unshown"` // entries past the limit
	Linked  []string   `json:"linked"`  // the values of the entries that ports name
	Calls   []summary  `json:"calls"`

	// The last frame has the calls and their images, since a page cannot ask for them afterwards.
	Whole    []entry           `json:"whole,omitempty"`
	Previews map[string][]byte `json:"previews,omitempty"`
}

type boardRow struct {
	Scope       string `json:"scope"` // the path of its subtree
	Name        string `json:"name"`
	Type        string `json:"type"`
	Value       string `json:"value"`
	Writes      uint64 `json:"writes"`
	Description string `json:"description,omitempty"`
	Image       string `json:"image,omitempty"` // its name, if the value is one
}

const maxEntries = 1000

func (w *Watcher) frame(v *view) *frame {
	f := &frame{
		runState: w.runState(), Edited: v.debugger.edited.Load(), Fault: v.fault.Load(),
		Last: time.Duration(v.last.Load()).Seconds(), Slowest: time.Duration(v.slowest.Load()).Seconds(),
	}
	calls := w.journal.entries()
	f.Calls = each(calls, func(e entry) summary { return e.summary })
	if f.Ended {
		f.Whole = calls
		f.Previews = w.journal.previews()
	}
	if err := w.trouble(); err != nil {
		f.Trouble = err.Error()
	}
	f.addStandstill(v)
	f.addStatuses(v)
	for scope, board := range v.boards {
		f.addBoard(scope, board)
	}
	f.Linked = each(v.outline().links, link.describe)
	return f
}

func (l link) describe() string {
	entry, _ := l.board.Lookup(l.entry)
	if entry.Writes == 0 {
		return "unset"
	}
	return describe(entry.Value)
}

// addStandstill shows a hold or a pause only once the actions have been halted.
func (f *frame) addStandstill(v *view) {
	hold, paused := v.debugger.held.Load(), v.tree.Paused()
	now := time.Since(v.began)
	f.Held = -1
	if halted := v.halted.Load(); halted != nil && (hold != nil || paused) {
		f.Halted, f.Paused = *halted, paused
		if hold != nil {
			f.Held = hold.place
		}
		v.lastActive.Store(int64(now))
	}
	f.Quiet = seconds(now - time.Duration(v.lastActive.Load()))
}

func (f *frame) addStatuses(v *view) {
	f.Ticks = v.ticks.Load()
	latest := f.Ticks
	if f.Held >= 0 {
		latest++
	}
	letters := make([]byte, len(v.nodes))
	for id := range v.nodes {
		node := &v.nodes[id]
		tick, status := node.read()
		letters[id] = "hrsfk"[status]
		if tick == 0 {
			letters[id] = 'i'
		} else if tick >= latest {
			letters[id] -= 'a' - 'A'
		}
		f.Counts = append(f.Counts, [3]uint64{node.successes.Load(), node.failures.Load(), node.halts.Load()})
		if v.debugger.breakpoints[id].Load() {
			f.Breakpoints = append(f.Breakpoints, id)
		}
	}
	f.Statuses = string(letters)
}

func (f *frame) addBoard(scope string, board *tree.Blackboard) {
	for _, entry := range board.Entries() {
		if strings.HasPrefix(entry.Name, "_") && strings.ContainsAny(entry.Name, "({") {
			continue // where a tree from XML keeps a literal or a converted copy: _int(3), _int{laps}
		}
		if len(f.Entries) == maxEntries {
			f.Unshown++
			continue
		}
		image, _ := entry.Value.(sapwood.Image)
		f.Entries = append(f.Entries, boardRow{
			Scope: scope, Name: entry.Name, Type: entry.Type.String(), Value: describe(entry.Value),
			Writes: entry.Writes, Description: entry.Description, Image: nameOf(image),
		})
	}
}

const (
	framePeriod = 80 * time.Millisecond
	// slowestFrames is half of the silence after which a page says that frames have stopped.
	slowestFrames = time.Second
)

// frames shares one frame among all pages, and makes them more rarely where they are
// costly, so that no number of pages takes a core from the tree.
type frames struct {
	mutex sync.Mutex
	json  []byte
	stale time.Time
	ended bool
}

// nextFrame returns the newest frame as JSON, and when to ask again.
func (w *Watcher) nextFrame(v *view) (data []byte, stale time.Time, ended bool) {
	f := &w.frames
	f.mutex.Lock()
	defer f.mutex.Unlock()
	if began := time.Now(); !f.ended && (w.closed() || !began.Before(f.stale)) {
		frame := w.frame(v)
		f.json = marshal(frame)
		period := min(max(framePeriod, 20*time.Since(began)), slowestFrames)
		f.stale, f.ended = time.Now().Add(period), frame.Ended
	}
	return f.json, f.stale, f.ended
}
