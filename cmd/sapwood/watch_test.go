package main

import (
	"bufio"
	"encoding/json"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/sapwood/sapwood/internal/testkit/tinymodel"
)

func TestARecordedChatReplaysWithoutItsModel(t *testing.T) {
	const lines = "What is the capital of France?\nI have to get going\n"
	recording, trace := filepath.Join(t.TempDir(), "run.jsonl"), filepath.Join(t.TempDir(), "trace.json")
	live, _ := execute(t, 0, lines, "chat", "--mute", "--model", tinymodel.Real, "--record", recording)
	replay := []string{"chat", "--mute", "--model", "./absent", "--replay", recording, "--trace", trace, "--log"}
	replayed, log := execute(t, 0, lines, replay...)
	if replayed != live || live == "" {
		t.Errorf("it said %q, and then replayed %q", live, replayed)
	}
	if !strings.Contains(log, "msg=decide node=chat/turn/converse/goodbye/farewell") || !strings.Contains(log, "node=chat from=running to=success") {
		t.Errorf("the log is %s", log)
	}
	if text, _ := os.ReadFile(trace); !json.Valid(text) || !strings.Contains(string(text), `"name":"decide"`) {
		t.Errorf("the trace is %.500s", text)
	}
	if _, errs := execute(t, 1, "And of Spain?\n", replay...); !strings.Contains(errs, "the recording has no decide request") {
		t.Errorf("another line gave %s", errs)
	}
}

// The first release made these recordings on SmolLM2 models, and printed the texts beside them.
func TestRecordingsOfTheFirstReleaseReplay(t *testing.T) {
	folder, err := filepath.Abs("testdata/recording-1")
	if err != nil {
		t.Fatal(err)
	}
	for name, args := range map[string][]string{
		"chat":    {"chat", "--mute"},
		"summary": {"chat", "--mute"},
		"full":    {"tree", "run", filepath.Join(folder, "full.xml"), "--mute", "--memory", "plain"},
		"orders":  {"tree", "run", filepath.Join(folder, "orders.xml"), "--mute"},
		"value":   {"tree", "run", filepath.Join(folder, "value.xml"), "--mute"},
		"tree":    {"tree", "run", filepath.Join(folder, "tree.xml"), "--board"},
	} {
		want, err := os.ReadFile(filepath.Join(folder, name+".txt"))
		if err != nil {
			t.Fatal(err)
		}
		lines := "What is the capital of France?\nAnd of Italy?\nI have to get going\n"
		if name == "summary" { // long enough for its memory to be summarised
			lines = strings.ReplaceAll("~France?\n~Italy?\n~Spain?\n/memory\n~Peru?\n~Japan?\n", "~", "What is the capital of ")
		}
		if name == "full" { // a dialogue whose first reply is cut, and whose context fills
			lines = strings.ReplaceAll("~France?\n~Italy?\n~Spain?\n~Peru?\n~Japan?\n~Chile?\n~Kenya?\n~India?\n", "~", "Capital of ")
		}
		if typed, err := os.ReadFile(filepath.Join(folder, name+".in")); err == nil {
			lines = string(typed)
		}
		args = append(args, "--model", "./absent", "--replay", filepath.Join(folder, name+".jsonl"))
		if got, _ := execute(t, 0, lines, args...); got != string(want) {
			t.Errorf("%s:\ngot  %s\nwant %s", name, got, want)
		}
	}
}

func sleepyTree(t *testing.T) string {
	name := filepath.Join(t.TempDir(), "tree.xml")
	if err := os.WriteFile(name, []byte(`<root BTCPP_format="4"><BehaviorTree ID="Main"><Sleep name="nap" msec="30"/></BehaviorTree></root>`), 0o600); err != nil {
		t.Fatal(err)
	}
	return name
}

func TestAHeldTreeRunsWhenItsPageContinues(t *testing.T) {
	cmd := command(t, "tree", "run", sleepyTree(t), "--hold", "--watch-address", "0")
	stderr, _ := cmd.StderrPipe()
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	first, _ := bufio.NewReader(stderr).ReadString('\n')
	url := strings.TrimSpace(strings.TrimPrefix(first, "sapwood: watch at "))
	page, err := http.Get(url + "events")
	if err != nil {
		t.Fatal(first, err)
	}
	defer page.Body.Close()
	events := bufio.NewReader(page.Body)
	for line := ""; !strings.Contains(line, `"held":0`); {
		if line, err = events.ReadString('\n'); err != nil {
			t.Fatal("the tree was never held: ", err)
		}
	}
	answer, err := http.Post(url+"debug/continue", "", nil)
	if err != nil {
		t.Fatal(err)
	}
	answer.Body.Close()
	rest, _ := io.ReadAll(events)
	if err := cmd.Wait(); err != nil || !strings.Contains(string(rest), `"statuses":"S"`) || !strings.Contains(string(rest), `"ended":true`) {
		t.Errorf("got %v, after %s", err, rest)
	}
}

func TestWatchFlagsLoseNoFile(t *testing.T) {
	name, recording := sleepyTree(t), filepath.Join(t.TempDir(), "run.jsonl")
	for range 2 {
		execute(t, 0, "", "tree", "run", name, "--record", recording)
	}
	for want, flags := range map[string][]string{
		"--trace would overwrite":  {"--trace", recording},
		"--record would overwrite": {"--record", name},
		"another flag uses":        {"--replay", recording, "--record", recording},
		"this is not a recording":  {"--replay", name},
		"give a port":              {"--watch-address", "localhost"},
	} {
		if _, errs := execute(t, 1, "", append([]string{"tree", "run", name}, flags...)...); !strings.Contains(errs, want) {
			t.Errorf("%v: got %q, want %q", flags, errs, want)
		}
	}
	execute(t, 0, "", "tree", "run", name, "--replay", recording)
}
