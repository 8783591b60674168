package main

import (
	"bufio"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/sapwood/sapwood/internal/testkit/tinymodel"
)

func saved(t *testing.T, name, text string) string {
	path := filepath.Join(t.TempDir(), name)
	if err := os.WriteFile(path, []byte(text), 0o666); err != nil {
		t.Fatal(err)
	}
	return path
}

func wantAll(t *testing.T, got string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(got, part) {
			t.Errorf("%q lacks %q", got, part)
		}
	}
}

func TestClassifyLabelsLinesAndScoresAFile(t *testing.T) {
	intents := saved(t, "intents.yaml", "\ufeffweather:\r\n  - will it rain\r\n  - how hot is it\r\nplay_music: [play a song, put on some jazz]\r\n")
	out, _ := execute(t, 0, "Will it rain?\r\r\nplay some rock music\n", "classify", "-m", tinymodel.Real, "--intents", intents, "--threshold", "0.1")
	wantAll(t, out, "weather\t1.0000\nunhandled\t1.0000\nplay_music\t0.")
	rows := saved(t, "rows.csv", "text;intent\nwill it rain;Weather\nplay a song;play music\nhow hot is it;oos\n")
	out, _ = execute(t, 0, "", "classify", "-m", tinymodel.Real, "--intents", intents, rows)
	wantAll(t, strings.Join(strings.Fields(out), " "), "accuracy 66.7% (2 of 3)", "weather 50.0% 100.0% 1", "unhandled - 0.0% 1", "rows unhandled weather 1")
}

const form = `<root BTCPP_format="4"><BehaviorTree ID="Form"><Conversation><Sequence><Tell text="Welcome."/>
<Question prompts="Where?"><On one_of="city=Paris, New York/NYC"><AlwaysSuccess/></On></Question>
<Question prompts="Seats?"><On number="seats"><Tell text="{{ context.seats }} to {{ context.city }}"/></On></Question>
</Sequence></Conversation></BehaviorTree></root>`

func TestAFormGoesOnAfterAKill(t *testing.T) {
	args := []string{"tree", "run", saved(t, "form.xml", form), "--mute", "--resume", "trip", "--database", filepath.Join(t.TempDir(), "a.db")}
	first := command(t, args...)
	in, _ := first.StdinPipe()
	out, _ := first.StdoutPipe()
	if err := first.Start(); err != nil {
		t.Fatal(err)
	}
	_, _ = io.WriteString(in, "to nyc\n")
	for lines := bufio.NewScanner(out); lines.Scan() && lines.Text() != "Seats?"; {
		t.Log(lines.Text())
	}
	_ = first.Process.Kill()
	_ = first.Wait()
	if got, _ := execute(t, 0, "two\n", args...); got != "Seats?\n2 to New York\n" {
		t.Errorf("it went on with %q", got)
	}
}

func TestTreeTestNamesTheFirstDifference(t *testing.T) {
	file, good := saved(t, "form.xml", form), saved(t, "good.txt", "Welcome.\nWhere?\n> 3 to Paris\n3 to *\n(end)\n")
	out, errs := execute(t, 1, "", "tree", "test", file, good, saved(t, "bad.txt", "Welcome.\nWhen?\n"))
	wantAll(t, out+errs, "good.txt: ok", `bad.txt: line 2: expected "When?", but the agent said "Where?"`)
	out, _ = execute(t, 1, "", "tree", "check", saved(t, "bad.xml", strings.Replace(form, "context.seats", "seats", 1)))
	wantAll(t, out, "bad.xml:3:", "written with its scope")
}

func TestWhatCannotWorkIsRefusedAtTheStart(t *testing.T) {
	file := saved(t, "form.xml", form)
	for want, args := range map[string][]string{
		"need --memory summary": {file, "--mute", "--memory", "window", "--summary-prompt", "Be brief."},
		"keeps every turn":      {file, "--mute", "--memory", "plain", "--memory-turns", "2"},
		"on a web page":         {saved(t, "say.xml", strings.Replace(form, "<Tell", "<Say", 1)), "--web"},
	} {
		_, errs := execute(t, 1, "", append([]string{"tree", "run"}, args...)...)
		wantAll(t, errs, want)
	}
	_, errs := execute(t, 2, "", "tree", "run", file, "--web", "9000")
	wantAll(t, errs, "as in --web=8080")
}

func TestChatShowsClearsAndResumesItsMemory(t *testing.T) {
	t.Setenv("XDG_DATA_HOME", t.TempDir())
	args := []string{"chat", "-m", tinymodel.Real, "--mute", "--seed", "1", "--resume", "ann", "--memory-turns", "2"}
	execute(t, 0, "What is the capital of France?\n", args...)
	out, errs := execute(t, 0, "/memory\nWhat is the capital of Italy?\n/memory\n/clear\n/memory\n", args...)
	wantAll(t, out+errs, "user: What is the capital of France?\nassistant: ", "\nsummary: ", "\nThe memory is empty.\n", `going on with "ann"`)
}

func TestGenerateKeepsToASchemaOrPrintsNothing(t *testing.T) {
	args := []string{"generate", "-m", tinymodel.Real, "--schema", `{"properties": {"city": {"enum": ["Rome", "Paris"]}}, "required": ["city"]}`, "What is the capital of France?"}
	whole, _ := execute(t, 0, "", args...)
	if part, errs := execute(t, 1, "", append(args, "-n", "2")...); whole != `{"city": "Paris"}`+"\n" || part != "" || !strings.Contains(errs, "unfinished") {
		t.Errorf("got %q, and then %q and %q", whole, part, errs)
	}
}

func TestATypedStopIsReadWhileARouteRuns(t *testing.T) {
	name := saved(t, "tree.xml", `<root BTCPP_format="4"><BehaviorTree ID="Main"><Conversation><Question loop="true">
		<On one_of="room=lab"><Sleep msec="60000"/></On>
		<On one_of="order=stop" preempt="true"><Tell text="Stopped."/></On>
		<Helper><Tell text="Pardon?"/></Helper></Question></Conversation></BehaviorTree></root>`)
	out, errs := execute(t, 0, "lab\ntuba\nstop\ntuba\n", "tree", "run", name, "--mute")
	if out != "Stopped.\nPardon?\n" || !strings.Contains(errs, `"tuba" came before "stop"`) {
		t.Errorf("it said %q and %q", out, errs)
	}
}
