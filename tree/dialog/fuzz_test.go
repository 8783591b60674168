package dialog

import (
	"context"
	"strings"
	"testing"
	"testing/synctest"

	"github.com/sapwood/sapwood/internal/testkit/frugal"
	"github.com/sapwood/sapwood/tree"
)

// FuzzScript has each of the agent's lines match itself, unless it has an escape.
func FuzzScript(f *testing.F) {
	f.Add("\ufeff# a\r\nWhat’s * age?\n> 22\n(Silence 1m 2s)\n2 \\* 3\n( end )")
	f.Fuzz(func(t *testing.T, text string) {
		frugal.Within(t, 16+uint64(len(text))>>8)
		script, err := ParseScript(text)
		if err != nil {
			return
		}
		for _, step := range script.steps {
			if step.expect != nil && !strings.Contains(step.text, `\`) && !step.expect.MatchString(step.text) || step.silence > maxSilence {
				t.Errorf("got the step %+v", step)
			}
		}
	})
}

func TestAHugeLineOfAScriptIsRefused(t *testing.T) {
	_, err := ParseScript("a\n" + strings.Repeat("a*", 2<<20))
	wantIn(t, err, "line 2", "limit of 64 KiB")
}

// FuzzSavedState resumes a form from any state, and answers it. It may be refused, and
// may not panic. In a state, ~ is the path of the form's first question.
func FuzzSavedState(f *testing.F) {
	root := tree.Sequence("", Tell("Hi"), SetField("global.n", "1"), trip(OnChange(ask("Sure?", Otherwise(Tell("Yes"))))))
	converse := func(t testing.TB, store Store, lines ...string) {
		history, _ := OpenHistory(t.Context(), &HistoryOptions{Store: store}) // these stores cannot fail
		said := make(chan string, len(lines))
		for _, line := range lines {
			said <- line
		}
		running := tree.New(Conversation("", Channel{Lines: said}, &Options{History: history}, root), nil)
		for range 60 {
			status, err := running.Tick(t.Context())
			if err != nil && strings.Contains(err.Error(), "panic") {
				t.Error(err)
			}
			if synctest.Wait(); status != tree.Running {
				break
			}
		}
		_ = running.Halt()
		_ = running.Wait(context.Background())
	}
	const saved = `{"version": 1, "global": {"n": 1}, "message": {"text": "NYC"}, "at": "~/OnChange/Sure?",
		"contexts": {"~/OnChange": {"before": {"city": "Paris"}, "city": "New York"}, "~/city": {"city": "Paris"}}, "locals": {"~": {"said": 1}},
		"spare": [{"entity": "class", "value": "first", "span": "7:first", "heard_by": "~"}],
		"finished": {"Conversation/Sequence/Hi": "success", "Conversation/Sequence/global.n": "success"},
		"questions": {"~": {"routes": ["~/city", "~/OnChange"], "misses": 1, "proposed": {"route": "~/city", "fields": {"city": "New York"}}}, "~/OnChange/Sure?": {}}}`
	f.Add(saved)
	f.Add(strings.Replace(saved, `"route": "~/city"`, `"route": "gone"`, 1))
	f.Add(strings.Replace(saved, `"routes": ["~/city", `, `"routes": ["~/city", "~/city", `, 1))
	f.Add(`{"version": 1, "contexts": null, "locals": null, "global": null, "message": null}`)
	f.Fuzz(func(t *testing.T, state string) {
		frugal.Within(t, 64)
		synctest.Test(t, func(t *testing.T) {
			converse(t, &shelf{Record{State: []byte(strings.ReplaceAll(state, "~", "Conversation/Sequence/Where?"))}}, "yes", "Paris", "2", "NYC", "yes", "first")
		})
	})
}
