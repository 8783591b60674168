package watch

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"runtime"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/sapwood/sapwood"
	"github.com/sapwood/sapwood/tree"
)

// runErrand drives for 100 ms, and then hears a farewell, which takes the model 30 ms.
func runErrand(t *testing.T, options *Options) {
	synctest.Test(t, func(t *testing.T) {
		w := New(options)
		robot := attach(t, w, errand(w.Chooser(script{delay: 30 * time.Millisecond})))
		time.AfterFunc(90*time.Millisecond, func() { heard.Set(robot.Board(), "bye") })
		_, err := robot.Run(t.Context(), 20*time.Millisecond)
		must(t, errors.Join(err, w.Close()))
	})
}

func TestLogHasEachTransitionOnce(t *testing.T) {
	var out bytes.Buffer
	runErrand(t, &Options{Logger: slog.New(slog.NewTextHandler(&out, nil))})
	for _, want := range []string{
		`00.000Z level=INFO msg=transition node=errand/deliver/drive from=idle to=running tick=1`,
		`00.100Z level=INFO msg=transition node="errand/leave/heard anything" from=failure to=success tick=6`,
		`00.100Z level=INFO msg=transition node=errand/deliver/drive from=running to=idle tick=6 took=100ms`,
		`00.130Z level=INFO msg=decide node="errand/leave/Is it a farewell?" state=answered answer=yes took=30ms probability=0.875 input=bye`,
		`00.140Z level=INFO msg=transition node=errand from=running to=success tick=8 took=140ms`,
	} {
		if zone := time.Date(2000, 1, 1, 0, 0, 0, 0, time.UTC).Local().Format("Z07:00"); !strings.Contains(out.String(), strings.Replace(want, "Z", zone, 1)+"\n") {
			t.Errorf("the log lacks %s", want)
		}
	}
	if lines := strings.Count(out.String(), "\n"); lines != 15 {
		t.Errorf("the log has %d lines, want 15:\n%s", lines, &out)
	}
}

func TestTheSameResultAfterARestIsLogged(t *testing.T) {
	var out bytes.Buffer
	w := New(&Options{Logger: slog.New(slog.NewTextHandler(&out, nil))})
	robot := attach(t, w, tree.SkipUnlessUpdated("", heard, tree.AlwaysSuccess("answer")))
	for tick := range 9 {
		if tick%3 == 0 {
			heard.Set(robot.Board(), "again")
		}
		_, _ = robot.Tick(t.Context())
	}
	must(t, w.Close())
	if got := strings.Count(out.String(), "answer from=idle to=success"); got != 3 {
		t.Errorf("%d of 3 answers are in the log:\n%s", got, &out)
	}
}

func TestTraceHasTicksRunsAndCalls(t *testing.T) {
	var out bytes.Buffer
	runErrand(t, &Options{Trace: &out})
	var events []traceEvent
	must(t, json.Unmarshal(out.Bytes(), &events))
	tracks, lines := map[int]any{}, []string{}
	for _, e := range events {
		if e.Name == "thread_name" {
			tracks[e.Track] = e.Args["name"]
		} else if e.Phase == "X" {
			lines = append(lines, fmt.Sprintf("%v: %s, from %v for %v", tracks[e.Track], e.Name, e.Time, *e.Duration))
		} else {
			lines = append(lines, fmt.Sprintf("%s %s %d at %v: %v", e.Name, e.Phase, e.ID, e.Time, e.Args["probability"]))
		}
	}
	for _, want := range []string{
		"ticks: tick, from 140000 for 0",
		"errand/deliver/drive: drive: halted, from 0 for 100000",
		"errand/leave/Is it a farewell?: Is it a farewell?: success, from 100000 for 40000",
		"errand: errand: success, from 0 for 140000",
		"decide b 1 at 100000: 0.875",
		"decide e 1 at 130000: <nil>",
	} {
		if !slices.Contains(lines, want) {
			t.Errorf("the trace lacks %q:\n%s", want, strings.Join(lines, "\n"))
		}
	}
}

// flicker changes its status on every tick.
func flicker(p *tree.Place) (tree.Status, error) {
	if p.Status() == tree.Success {
		return tree.Skipped, nil
	}
	return tree.Success, nil
}

func fetch(t testing.TB, method, url string) *http.Response {
	t.Helper()
	request, _ := http.NewRequestWithContext(t.Context(), method, url, nil)
	request.Close = true
	response, err := http.DefaultClient.Do(request)
	must(t, err)
	return response
}

func post(t *testing.T, url string, want int) {
	t.Helper()
	response := fetch(t, "POST", url)
	response.Body.Close()
	if response.StatusCode != want {
		t.Errorf("%s: got status %d, want %d", url, response.StatusCode, want)
	}
}

// join is a page that has read its first event, and reads no more.
func join(t testing.TB, url string) io.ReadCloser {
	body := fetch(t, "GET", url+"events").Body //nolint:bodyclose // by the cleanup
	t.Cleanup(func() { body.Close() })
	_, err := bufio.NewReader(body).ReadString('\n')
	must(t, err)
	return body
}

type stuckValue struct{ asked, release chan struct{} }

func (s stuckValue) String() string {
	select {
	case s.asked <- struct{}{}:
	case <-s.release:
	}
	<-s.release
	return ""
}

func TestTicksGoOnWhileThePageAndTheLogAreStuck(t *testing.T) {
	logged, log := io.Pipe()
	w := New(&Options{Logger: slog.New(slog.NewTextHandler(log, nil))})
	robot := attach(t, w, wide(91, flicker))
	stuck := stuckValue{make(chan struct{}), make(chan struct{})}
	must(t, robot.Board().Store("stuck", stuck))
	join(t, serve(t, w))
	<-stuck.asked
	for range 100 { // three times what the queue holds
		_, _ = robot.Tick(t.Context())
	}
	close(stuck.release)
	go func() { log.CloseWithError(w.Close()) }()
	text, err := io.ReadAll(logged)
	must(t, err)
	dropped := 0
	for line := range strings.Lines(string(text)) {
		if _, count, found := strings.Cut(line, " count="); found {
			var lost int
			_, _ = fmt.Sscan(count, &lost)
			dropped += lost
		}
	}
	if written := bytes.Count(text, []byte("msg=transition")); dropped == 0 || written+dropped != 100*1002 {
		t.Errorf("of %d transitions, %d were written and %d reported as dropped", 100*1002, written, dropped)
	}
}

func TestAWatchedTickAllocatesNothing(t *testing.T) {
	synctest.Test(t, func(t *testing.T) { // where the reporter, which does allocate, waits for its time
		robot := attach(t, New(&Options{Logger: slog.New(slog.DiscardHandler), Trace: io.Discard}), wide(9, flicker))
		synctest.Wait()
		if allocations := testing.AllocsPerRun(20, func() { _, _ = robot.Tick(t.Context()) }); allocations != 0 {
			t.Errorf("a tick allocates %v times", allocations)
		}
	})
}

func TestMemoryStaysBoundedAndARareDecisionStays(t *testing.T) {
	w := New(&Options{Logger: slog.New(slog.DiscardHandler), Trace: io.Discard})
	model := w.Chooser(script{})
	robot := attach(t, w, errand(model))
	heard.Set(robot.Board(), "bye")
	start(t, robot)()
	heap := func() int {
		var stats runtime.MemStats
		runtime.GC()
		runtime.ReadMemStats(&stats)
		return int(stats.HeapAlloc)
	}
	before := heap()
	for range 1000 {
		_, err := model.Choose(t.Context(), sapwood.ChooseRequest{Prompt: sapwood.Text(strings.Repeat("é", 50_000)), Completions: make([]string, 200)})
		must(t, err)
	}
	if grown := heap() - before; grown > 4<<20 {
		t.Errorf("100 MB of prompts left %d bytes", grown)
	}
	if entries := w.journal.entries(); len(entries) != recentCalls+1 || entries[0].Place != askPlace || entries[1].Others != 200-maxOptions {
		t.Errorf("%d calls are kept, from %+v", len(entries), entries[0].summary)
	}
}

func TestMisuseIsRefused(t *testing.T) {
	w := New(nil)
	url := serve(t, w)
	post(t, url+"debug/step", http.StatusConflict)
	robot := attach(t, w, wide(1, succeed))
	for _, place := range []string{"", "-1", "12", "one"} {
		post(t, url+"debug/break?place="+place, http.StatusBadRequest)
	}
	post(t, url+"debug/step?run=another", http.StatusConflict)
	post(t, url+"debug/jump", http.StatusNotFound)
	if w.Attach(robot) == nil {
		t.Error("a second tree was attached")
	}
	must(t, errors.Join(w.Close(), w.Close()))
	if _, err := w.Serve(""); !errors.Is(err, errClosed) {
		t.Errorf("serving after Close: %v", err)
	}
}

func TestAWriterThatFailsIsReportedAndStopsNothing(t *testing.T) {
	_, broken := io.Pipe()
	broken.Close()
	w := New(&Options{Trace: broken, Record: broken})
	robot := attach(t, w, errand(w.Chooser(script{})))
	heard.Set(robot.Board(), "bye")
	status, err := start(t, robot)(), w.Close()
	if text := fmt.Sprint(err); status != tree.Success || !strings.Contains(text, "recording is incomplete") || !strings.Contains(text, "trace is incomplete") {
		t.Errorf("got %v and %v", status, err)
	}
}

func TestThePageLeavesOutThePrivateEntriesOfPorts(t *testing.T) {
	w := New(nil)
	robot := attach(t, w, wide(1, succeed))
	for _, name := range []string{"_int(3)", "_int{laps}", "_mine", "laps"} {
		must(t, robot.Board().Store(name, 3))
	}
	shown := each(w.frame(w.view.Load()).Entries, func(row boardRow) string { return row.Name })
	if !slices.Equal(shown, []string{"_mine", "laps"}) {
		t.Errorf("the page shows %q", shown)
	}
}

func TestDescribe(t *testing.T) {
	type pose struct {
		X, y float64
		Age  time.Duration
		Next *pose
	}
	loop, web := []any{nil}, map[int]any{}
	loop[0] = loop
	for i := range maxMapKeys {
		web[i] = web
	}
	for _, test := range []struct {
		value any
		want  string
	}{
		{nil, "nil"},
		{"a\n\xff", `"a\n\xff"`},
		{errors.New("stalled"), "stalled"},
		{pose{52.5200066, 1.0 / 3, time.Second, &pose{}}, "{X: 52.5200066, y: 0.333333, Age: 1s, Next: (*watch.pose)}"},
		{map[string][]bool{"b": {true}, "a": nil}, `{"a": [], "b": [true]}`},
		{loop, "[[[[[[[…]]]]]]]"},
		{make([]byte, 1<<24), "[" + strings.Repeat("0, ", 666) + "0…"},
	} {
		if got := describe(test.value); got != test.want {
			t.Errorf("got %s, want %s", got, test.want)
		}
	}
	if got := describe(web); len(got) > maxValue+len("…") {
		t.Errorf("a map of itself takes %d bytes", len(got))
	}
}

// BenchmarkTick ticks 1,002 nodes.
func BenchmarkTick(b *testing.B) {
	run := func(b *testing.B, robot *tree.Tree) {
		for ctx := b.Context(); b.Loop(); {
			_, _ = robot.Tick(ctx)
		}
	}
	b.Run("unwatched", func(b *testing.B) { run(b, tree.New(wide(91, succeed), nil)) })
	b.Run("watched", func(b *testing.B) {
		w := New(&Options{Logger: slog.New(slog.DiscardHandler), Trace: io.Discard})
		robot := attach(b, w, wide(91, succeed))
		page := join(b, serve(b, w))
		go func() { _, _ = io.Copy(io.Discard, page) }()
		run(b, robot)
	})
}
