package watch

import (
	"bufio"
	"encoding/json"
	"io"
	"time"

	"github.com/sapwood/sapwood/tree"
)

// A trace writes Chrome's Trace Event Format, as an array. Viewers do without its
// closing bracket, so the trace of a program that was killed still opens.
//
// Slices on one track must nest, and parallel nodes do not, so each node has a
// track. Model calls may overlap even at one node, and are asynchronous events.
type trace struct {
	out     *bufio.Writer
	started bool
	named   map[*tree.Place]bool
	running map[*tree.Place]time.Duration // since when
}

type traceEvent struct {
	Name     string         `json:"name"`
	Category string         `json:"cat,omitempty"`
	Phase    string         `json:"ph"`
	Time     float64        `json:"ts"` // µs
	Duration *float64       `json:"dur,omitempty"`
	Process  int            `json:"pid"`
	Track    int            `json:"tid"`
	ID       int            `json:"id,omitempty"`
	Args     map[string]any `json:"args,omitempty"`
}

const tickTrack = 1

func newTrace(to io.Writer) *trace {
	t := &trace{out: bufio.NewWriter(to), named: map[*tree.Place]bool{}, running: map[*tree.Place]time.Duration{}}
	t.write(traceEvent{Name: "process_name", Phase: "M", Args: map[string]any{"name": "sapwood"}})
	t.name(tickTrack, "ticks")
	return t
}

func (t *trace) add(e event) {
	switch e.kind {
	case wholeTick:
		name := "tick"
		if e.held {
			name = "held tick"
		}
		t.slice(tickTrack, name, e.began, e.ended, map[string]any{"tick": e.tick})
	case transition:
		if e.to == tree.Running {
			t.running[e.place] = e.began
			return
		}
		delete(t.running, e.place)
		status := e.to.String()
		if e.to == tree.Idle {
			status = "halted"
		}
		t.run(e.place, status, e.began, e.ended)
	case modelCall:
		args := map[string]any{"node": pathOf(e.place), "state": e.call.State, "answer": e.call.Answer}
		if e.call.Probability != nil {
			args["probability"] = e.call.Probability
		}
		if e.call.Threshold > 0 {
			args["threshold"] = e.call.Threshold
			args["sure"] = !e.call.Unsure
		}
		t.write(traceEvent{Name: e.call.Kind, Category: "model", Phase: "b", Time: micros(e.began), Track: tickTrack, ID: e.call.ID, Args: args})
		t.write(traceEvent{Name: e.call.Kind, Category: "model", Phase: "e", Time: micros(e.ended), Track: tickTrack, ID: e.call.ID})
	case treeError:
		t.write(traceEvent{Name: "error", Phase: "i", Time: micros(e.ended), Track: tickTrack, Args: map[string]any{"error": e.fault.Message}})
	case loss:
		t.write(traceEvent{Name: "events dropped", Phase: "i", Time: micros(e.ended), Track: tickTrack, Args: map[string]any{"count": e.lost}})
	}
}

// run adds one run of a node. Viewers colour a slice by its name.
func (t *trace) run(place *tree.Place, status string, began, ended time.Duration) {
	track := tickTrack + 1 + place.ID()
	if !t.named[place] {
		t.named[place] = true
		t.name(track, place.Path())
	}
	t.slice(track, place.Name()+": "+status, began, ended, map[string]any{"kind": place.Node().Kind(), "status": status})
}

func (t *trace) slice(track int, name string, began, ended time.Duration, args map[string]any) {
	t.write(traceEvent{Name: name, Phase: "X", Time: micros(began), Duration: new(micros(ended - began)), Track: track, Args: args})
}

func (t *trace) name(track int, name string) {
	t.write(traceEvent{Name: "thread_name", Phase: "M", Track: track, Args: map[string]any{"name": name}})
	t.write(traceEvent{Name: "thread_sort_index", Phase: "M", Track: track, Args: map[string]any{"sort_index": track}})
}

// write leaves an error in the buffer, for flush to find.
func (t *trace) write(e traceEvent) {
	separator := ",\n"
	if !t.started {
		separator, t.started = "[\n", true
	}
	e.Process = 1
	line, _ := json.Marshal(e) // it holds only strings and finite numbers
	_, _ = t.out.Write(append([]byte(separator), line...))
}

func (t *trace) flush(last bool, now time.Duration) error {
	if last {
		for place, since := range t.running {
			t.run(place, "running", since, now)
		}
		_, _ = t.out.WriteString("\n]\n")
	}
	return t.out.Flush()
}

func micros(span time.Duration) float64 { return float64(span) / 1e3 }
