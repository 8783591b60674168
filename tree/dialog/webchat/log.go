package webchat

import (
	"crypto/rand"
	"slices"
	"strconv"
	"strings"

	"github.com/sapwood/sapwood"
)

// A log is what the page shows. A message joins the entries when a tree takes it, and
// until then is shown after them, so it cannot split a reply.
type log struct {
	entries []entry
	waiting []string
	writing bool // the last entry is unfinished
	busy    bool

	epoch   string // tells this log from one before a restart
	fresh   bool   // there was no history when it began
	changes int
}

type entry struct {
	Role    sapwood.Role `json:"role"` // System is a notice
	Text    string       `json:"text"`
	Waiting bool         `json:"waiting,omitempty"`

	changed int // the log's changes when it was last written
}

func newLog(transcript []sapwood.Message, waiting []string) log {
	l := log{epoch: rand.Text(), fresh: len(transcript)+len(waiting) == 0, waiting: waiting}
	for _, m := range transcript {
		l.add(m.Role, m.Content)
	}
	return l
}

func (l *log) add(role sapwood.Role, text string) {
	l.changes++
	l.entries = append(l.entries, entry{Role: role, Text: text, changed: l.changes})
	l.writing = false
}

// write adds to the reply that is being written, or starts one.
func (l *log) write(piece string) {
	if !l.writing {
		l.add(sapwood.Assistant, "")
		l.writing = true
	}
	l.changes++
	last := &l.entries[len(l.entries)-1]
	last.Text += piece
	last.changed = l.changes
}

// A view is the log from the first entry that a page does not have.
type view struct {
	Version string  `json:"version"`
	Epoch   string  `json:"epoch"`
	Fresh   bool    `json:"fresh"`
	Busy    bool    `json:"busy"`
	From    int     `json:"from"`
	Entries []entry `json:"entries"`
}

// since returns nil if a page's version is the present one.
func (l *log) since(version string) *view {
	v := &view{Version: l.epoch + "." + strconv.Itoa(l.changes), Epoch: l.epoch, Fresh: l.fresh, Busy: l.busy}
	if version == v.Version {
		return nil
	}
	epoch, count, _ := strings.Cut(version, ".")
	if seen, err := strconv.Atoi(count); err == nil && epoch == l.epoch {
		v.From = len(l.entries)
		for v.From > 0 && l.entries[v.From-1].changed > seen {
			v.From--
		}
	}
	v.Entries = slices.Clone(l.entries[v.From:])
	for _, text := range l.waiting {
		v.Entries = append(v.Entries, entry{Role: sapwood.User, Text: text, Waiting: true})
	}
	return v
}
