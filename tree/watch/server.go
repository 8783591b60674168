package watch

import (
	"embed"
	"encoding/json"
	"fmt"
	"io/fs"
	"net/http"
	"strconv"
	"time"
)

//go:embed page
var files embed.FS

// handler answers the page. Its requests are no promise to other programs.
func (w *Watcher) handler() http.Handler {
	page, _ := fs.Sub(files, "page")
	mux := http.NewServeMux()
	mux.Handle("GET /", http.FileServerFS(page))
	mux.HandleFunc("GET /events", w.serveEvents)
	mux.HandleFunc("GET /calls/{id}", w.serveCall)
	mux.HandleFunc("GET /image", w.serveImage)
	mux.HandleFunc("GET /entry-image", w.serveEntryImage)
	mux.HandleFunc("POST /debug/{command}", w.serveCommand)
	return mux
}

// stuckPage is how long a page may leave a frame unread.
const stuckPage = 10 * time.Second

// serveEvents sends the run, the tree's shape and then frames, as server-sent events.
// Nothing queues for a slow page: it gets the newest frame when it has read the last.
func (w *Watcher) serveEvents(out http.ResponseWriter, r *http.Request) {
	out.Header().Set("Content-Type", "text/event-stream")
	control := http.NewResponseController(out)
	send := func(name string, data []byte) bool {
		_ = control.SetWriteDeadline(time.Now().Add(stuckPage))
		_, err := fmt.Fprintf(out, "event: %s\ndata: %s\n\n", name, data)
		return err == nil && control.Flush() == nil
	}
	wait := func(until time.Time) bool {
		select {
		case <-r.Context().Done():
			return false
		case <-w.closing.opened:
		case <-time.After(time.Until(until)):
		}
		return true
	}

	defer w.audience.join()()
	w.handover.connected.open()
	if !send("run", marshal(w.run)) {
		return
	}
	state := w.runState() // read first: if it has ended, no tree can come later
	for w.view.Load() == nil {
		if !send("waiting", marshal(state)) || state.Ended || !wait(time.Now().Add(framePeriod)) {
			return
		}
		state = w.runState()
	}
	view := w.view.Load()
	for open := send("tree", marshal(view.outline().shapes)); open; {
		frame, stale, ended := w.nextFrame(view)
		open = send("frame", frame) && !ended && wait(stale)
	}
}

// marshal is for values that hold only strings and finite numbers.
func marshal(value any) []byte {
	data, _ := json.Marshal(value)
	return data
}

func (w *Watcher) serveCall(out http.ResponseWriter, r *http.Request) {
	id, _ := strconv.Atoi(r.PathValue("id"))
	for _, entry := range w.journal.entries() {
		if entry.ID == id {
			out.Header().Set("Content-Type", "application/json")
			_ = json.NewEncoder(out).Encode(entry)
			return
		}
	}
	http.Error(out, "That call is no longer kept.", http.StatusNotFound)
}

func (w *Watcher) serveCommand(out http.ResponseWriter, r *http.Request) {
	view := w.view.Load()
	if view == nil {
		http.Error(out, "There is no tree yet.", http.StatusConflict)
		return
	}
	query := r.URL.Query()
	if query.Has("run") && query.Get("run") != w.run.ID {
		http.Error(out, "That command was for another run.", http.StatusConflict)
		return
	}
	debugger := &view.debugger
	places, ok := parsePlaces(query["place"], len(debugger.breakpoints))
	if !ok {
		http.Error(out, "The tree has no such place.", http.StatusBadRequest)
		return
	}
	defer w.audience.join()() // so that a breakpoint from no open page lapses too
	switch command := r.PathValue("command"); command {
	case "pause":
		debugger.pause()
	case "step":
		debugger.runTo(nextNode)
	case "tick":
		debugger.runTo(nextTick)
	case "continue":
		debugger.runTo(nowhere)
	case "break", "unbreak":
		debugger.edit(places, command == "break")
	case "restore":
		debugger.restore(places)
		w.handover.restored.open()
	default:
		http.NotFound(out, r)
		return
	}
	out.WriteHeader(http.StatusNoContent)
}

func parsePlaces(texts []string, count int) (places []int, ok bool) {
	for _, text := range texts {
		place, err := strconv.Atoi(text)
		if err != nil || place < 0 || place >= count {
			return nil, false
		}
		places = append(places, place)
	}
	return places, true
}
