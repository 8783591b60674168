package main

import (
	"io"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"strings"
	"testing"

	"github.com/sapwood/sapwood/internal/testkit/tinymodel"
)

func TestARequestIsNotSentAgainAfterAKill(t *testing.T) {
	keys := make(chan string, 2)
	server := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		_, _ = io.ReadAll(r.Body)
		keys <- r.Header.Get("Idempotency-Key")
		<-r.Context().Done()
	}))
	defer server.Close()
	order := strings.Replace(form, `<Tell text="{{ context.seats }} to {{ context.city }}"/>`, `<HTTPRequest url="{{ tree.api }}" body="[{{ context.seats }}]"/>`, 1)
	args := []string{"tree", "run", saved(t, "form.xml", order), "--mute", "--property", "api=" + server.URL, "--resume", "trip", "--database", filepath.Join(t.TempDir(), "a.db")}
	first := command(t, args...)
	first.Stdin = strings.NewReader("Paris\n22\n")
	if err := first.Start(); err != nil {
		t.Fatal(err)
	}
	key := <-keys
	_ = first.Process.Kill()
	_ = first.Wait()
	_, errs := execute(t, 1, "22\n", args...)
	wantAll(t, errs, "its outcome is unknown")
	if key == "" || len(keys) > 0 {
		t.Errorf("the key was %q, and it was sent %d more times", key, len(keys))
	}
}

func TestTheDefaultMemoryKeepsEveryWordThatFits(t *testing.T) {
	const talk = `<root BTCPP_format="4"><BehaviorTree ID="Talk"><Conversation>
<Question loop="true"><Otherwise><Reply max_tokens="2"/></Otherwise></Question></Conversation></BehaviorTree></root>`
	args := []string{"tree", "run", saved(t, "talk.xml", talk), "-m", tinymodel.Real, "--mute"}
	const lines = "I am Ines.\nGood.\nFine.\nRight.\n/memory\n"
	out, _ := execute(t, 0, lines, args...)
	wantAll(t, out, "user: I am Ines.")
	if out, _ := execute(t, 0, lines, append(args, "--memory", "summary")...); !strings.Contains(out, "summary: ") || strings.Contains(out, "user: I am Ines.") {
		t.Errorf("with summaries, it printed %q", out)
	}
}
