package main

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/sapwood/sapwood/internal/testkit/browser"
)

const (
	earlierRecording = `{"format":"sapwood-recording","version":1}
{"request":{"kind":"generate","text":"earlier"},"answer":{"text":"Hello"}}
`
	earlierTrace = "[\n" + `{"name":"process_name","earlier":true}` + "\n]\n"
)

// A runFolder has the recording and the trace of an earlier run.
type runFolder struct {
	t                     *testing.T
	dir, recording, trace string
}

func newRunFolder(t *testing.T) *runFolder {
	f := &runFolder{t: t, dir: t.TempDir()}
	f.recording, f.trace = f.write("run.jsonl", earlierRecording), f.write("trace.json", earlierTrace)
	return f
}

func (f *runFolder) write(name, text string) string {
	name = filepath.Join(f.dir, name)
	if err := os.WriteFile(name, []byte(text), 0o644); err != nil {
		f.t.Fatal(err)
	}
	return name
}

// treeRun returns the arguments that run a tree, and write both files.
func (f *runFolder) treeRun(nodes string, more ...string) []string {
	file := f.write("tree.xml", `<root BTCPP_format="4"><BehaviorTree ID="Main">`+nodes+`</BehaviorTree></root>`)
	return append([]string{"tree", "run", file, "--record", f.recording, "--trace", f.trace}, more...)
}

// replaced names the files that are no longer the earlier ones.
func (f *runFolder) replaced() string {
	var names []string
	if text, _ := os.ReadFile(f.recording); string(text) != earlierRecording {
		names = append(names, "recording")
	}
	if text, _ := os.ReadFile(f.trace); string(text) != earlierTrace {
		names = append(names, "trace")
	}
	return strings.Join(names, " ")
}

// brokenServer lists a model, and refuses every question after a delay.
func brokenServer(t *testing.T, delay time.Duration) string {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if strings.HasSuffix(r.URL.Path, "/models") {
			fmt.Fprint(w, `{"data":[{"id":"model"}]}`)
			return
		}
		if strings.HasSuffix(r.URL.Path, "/completions") {
			time.Sleep(delay)
			http.Error(w, "out of credit", http.StatusPaymentRequired)
			return
		}
		http.NotFound(w, r)
	}))
	t.Cleanup(server.Close)
	return server.URL
}

func TestAFailedStartLeavesEarlierFilesUntouched(t *testing.T) {
	const nap, ask = `<Sleep msec="1"/>`, `<Generate input="Hi"/>`
	chat := func(f *runFolder, more ...string) []string {
		return append([]string{"chat", "--mute", "--record", f.recording, "--trace", f.trace}, more...)
	}
	for cause, arguments := range map[string]func(*runFolder) []string{
		"absent.xml": func(f *runFolder) []string {
			return []string{"tree", "run", "absent.xml", "--record", f.recording, "--trace", f.trace}
		},
		"unknown node":      func(f *runFolder) []string { return f.treeRun(`<Slep/>`) },
		"NAME=VALUE":        func(f *runFolder) []string { return f.treeRun(nap, "--set", "laps") },
		"the period is":     func(f *runFolder) []string { return f.treeRun(nap, "--period", "0") },
		"give a port":       func(f *runFolder) []string { return f.treeRun(nap, "--watch-address", "localhost") },
		"would overwrite":   func(f *runFolder) []string { return f.treeRun(nap, "--trace", f.write("notes", "mine")) },
		"--trace: open":     func(f *runFolder) []string { return f.treeRun(nap, "--trace", "absent/trace.json") },
		"--trace: another":  func(f *runFolder) []string { return f.treeRun(nap, "--trace", f.recording) },
		"--record: another": func(f *runFolder) []string { return f.treeRun(nap, "--replay", f.dir+"/./run.jsonl") },
		"laps":              func(f *runFolder) []string { return f.treeRun(`<Repeat num_cycles="{laps}">` + nap + `</Repeat>`) },
		"absent.png":        func(f *runFolder) []string { return f.treeRun(`<ReadImage path="absent.png" image="{seen}"/>`) },
		"absent-model":      func(f *runFolder) []string { return f.treeRun(ask, "-m", "./absent-model") },
		"out of credit":     func(f *runFolder) []string { return f.treeRun(ask, "-m", brokenServer(t, 1200*time.Millisecond)) },
		"absent-chatter":    func(f *runFolder) []string { return chat(f, "-m", "./absent-chatter") },
		"needs --resume":    func(f *runFolder) []string { return chat(f, "-m", brokenServer(t, 0), "--database", "a.db") },
		"only one tree":     func(f *runFolder) []string { return chat(f, "-m", brokenServer(t, 0), "--web") },
		"has no decide":     func(f *runFolder) []string { return chat(f, "--replay", f.write("other.jsonl", earlierRecording)) },
	} {
		f := newRunFolder(t)
		_, said := execute(t, 1, "Hello\n", arguments(f)...)
		if !strings.Contains(said, cause) || f.replaced() != "" {
			t.Errorf("want %q and nothing replaced; got [%s] replaced, and %s", cause, f.replaced(), said)
		}
	}
}

func TestAFailedStartLeavesNoNewFile(t *testing.T) {
	name := filepath.Join(t.TempDir(), "run.jsonl")
	execute(t, 1, "", "tree", "run", "absent.xml", "--record", name)
	if _, err := os.Stat(name); !os.IsNotExist(err) {
		t.Errorf("the file is there: %v", err)
	}
}

func TestARunThatStartedReplacesEarlierFiles(t *testing.T) {
	const answered, broken = `<Generate input="earlier" chat="false"/>`, `<Sleep msec="{absent}"/>`
	const recording = `{"format":"sapwood-recording","version":1}
{"request":{"kind":"generate","text":"earlier","max_tokens":256},"answer":{"text":"Hello"}}`
	for _, test := range []struct {
		nodes string
		code  int
		want  string
	}{
		{`<AlwaysSuccess/>`, 0, "recording trace"},
		{`<Sequence>` + answered + broken + `</Sequence>`, 1, "recording trace"},
		{`<AlwaysFailure/>`, 1, "trace"},
		{`<Sequence><Sleep msec="1000"/>` + broken + answered + `</Sequence>`, 1, "trace"},
	} {
		f := newRunFolder(t)
		_, said := execute(t, test.code, "", f.treeRun(test.nodes, "--replay", f.write("answers.jsonl", recording))...)
		if told := strings.Contains(said, "--record left the earlier"); f.replaced() != test.want || told != (test.want == "trace") {
			t.Errorf("%s replaced [%s], and said %s", test.nodes, f.replaced(), said)
		}
		if info, err := os.Stat(f.trace); err != nil || info.Mode().Perm() != 0o600 {
			t.Errorf("others can read the trace: %v, %v", info, err)
		}
	}
}

func TestATraceIsOnTheDiskWhileItsTreeRuns(t *testing.T) {
	f := newRunFolder(t)
	cmd := command(t, f.treeRun(`<Sleep msec="1000000"/>`)...)
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	defer cmd.Wait()         //nolint:errcheck // it is killed
	defer cmd.Process.Kill() //nolint:errcheck // it cannot have ended
	browser.Eventually(t, "the first tick in the trace", func() bool {
		text, _ := os.ReadFile(f.trace)
		return strings.Contains(string(text), `{"tick":1}`)
	})
}
