package sqlite

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/sapwood/sapwood"
	"github.com/sapwood/sapwood/internal/testkit/stub"
	"github.com/sapwood/sapwood/tree"
	"github.com/sapwood/sapwood/tree/btxml"
	"github.com/sapwood/sapwood/tree/dialog"
)

// The first release's command saved testdata/version1-forms.db, from the trees beside it.
const formsSum = "555fb5288848a8b5be3536c94de0865aa2c3aa6728ff3d3fd39874c64b3fc0c9"

func TestTheFirstReleasesFormsAreSafeInAnEditedTree(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) { t.Errorf("%s was sent again", r.URL) }))
	defer server.Close()
	const (
		age       = `<Question prompts="Adult?"><On one_of="adult=yes"><AlwaysSuccess/></On></Question>`
		namedAge  = `<Question name="age" prompts="Adult?"><On one_of="adult=yes"><AlwaysSuccess/></On></Question>`
		pizzas    = `<Question prompts="How many pizzas?"><On number="count"><Tell text="{{ context.count }} pizzas."/></On></Question>`
		more      = `<Question prompts="Anything else?"><Otherwise><Tell text="Order placed."/></Otherwise></Question>`
		confirmed = `<Tell text="{{ context.count }} pizzas."/>`
		notAgain  = "* its outcome is unknown"
	)
	for _, test := range []struct{ name, saved, file, old, edited, script string }{
		{"unchanged", "pizza", "pizza", "", "", "Anything else? / > no / Order placed. / (end)"},
		{"inserted first", "pizza", "pizza", pizzas, age + pizzas, "Adult? / > yes / How many pizzas?"},
		{"inserted between", "pizza", "pizza", more, age + more, "How many pizzas? / > 1 / 1 pizzas. / Adult?"},
		{"inserted with a name", "pizza", "pizza", pizzas, namedAge + pizzas, "Adult? / > yes / How many pizzas?"},
		{"inserted in a route", "pizza", "pizza", confirmed, "<Sequence>" + age + confirmed + "</Sequence>", "How many pizzas? / > 1 / Adult?"},
		{"added later", "pizza", "pizza", more, more + age, "Anything else? / > no / Order placed. / Adult?"},
		{"replaced", "pizza", "pizza", "How many pizzas?", "How old?", "How old?"},
		{"removed", "pizza", "pizza", pizzas + "\n" + more, more + age, "Anything else? / > no / Order placed. / Adult?"},
		{"swapped", "pizza", "pizza", pizzas + "\n" + more, more + pizzas, "Anything else? / > no / Order placed. / How many pizzas?"},
		{"after a request", "order", "order", "", "", "Anything else? / > no / Bye. / (end)"},
		{"after a skipped question", "skipped", "order", "", "", "Anything else? / > no / Bye. / (end)"},
		{"edited after a request", "order", "order", "Welcome.", "Hello.", "Hello. / Where to? / > Oslo, 3 / " + notAgain + " / 3 to Oslo. / Anything else?"},
		{"killed in a request", "killed", "slow", "", "", notAgain + " / (end)"},
	} {
		t.Run(test.name, func(t *testing.T) {
			source, err := os.ReadFile("testdata/" + test.file + ".xml")
			must(t, err)
			if !strings.Contains(string(source), test.old) {
				t.Fatal("the edit changes nothing")
			}
			file := filepath.Join(t.TempDir(), "tree.xml")
			must(t, os.WriteFile(file, []byte(strings.Replace(string(source), test.old, test.edited, 1)), 0o600))
			history := openHistory(t, openFixture(t, "version1-forms.db", formsSum), test.saved)
			script, err := dialog.ParseScript(strings.ReplaceAll(test.script, " / ", "\n"))
			must(t, err)
			must(t, script.Play(t.Context(), func(channel dialog.Channel, _ tree.Clock) (*tree.Tree, error) {
				var registry btxml.Registry
				registry.Add(btxml.Agent{Channel: channel, Dialog: dialog.Options{History: history, Properties: map[string]any{"api": server.URL}}}.Models()...)
				root, err := registry.Load(file)
				return tree.New(root, nil), err
			}))
		})
	}
}

func openHistory(t *testing.T, db *DB, name string) *dialog.History {
	history, err := dialog.OpenHistory(t.Context(), &dialog.HistoryOptions{Store: db.Conversation(name)})
	must(t, err)
	t.Cleanup(func() { must(t, history.Close()) })
	return history
}

func TestTheFirstReleasesSummarisedChatGetsItsWordsBack(t *testing.T) {
	history := openHistory(t, openFixture(t, "version1-forms.db", formsSum), fmt.Sprintf("web/%032x", 1))
	transcript, err := history.Transcript(t.Context())
	must(t, err)
	if kept := history.Load(); len(kept) != 14 || len(transcript) != 14 || !strings.Contains(kept[0].Content, "peanuts") {
		t.Errorf("the transcript has %d messages, and the memory is %v", len(transcript), kept)
	}
}

func TestTheFirstReleasesSummarisedTurnsAreRecalled(t *testing.T) {
	store := openFixture(t, "version1.db", fixtureSum).Conversation("web/Zoë's")
	history, err := dialog.OpenHistory(t.Context(), &dialog.HistoryOptions{Store: store, Window: 1, Embedder: stub.Encoder{}})
	must(t, err)
	defer history.Close()
	shown := append(history.Load(), sapwood.Message{Role: sapwood.User, Content: "And my bike?"})
	if recalled := history.Recall(t.Context(), shown); len(recalled) != 1 || recalled[0].Content != "My bike is red." {
		t.Errorf("it recalled %v", recalled)
	}
}
