package sqlite

import (
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"github.com/sapwood/sapwood"
	"github.com/sapwood/sapwood/tree"
	"github.com/sapwood/sapwood/tree/dialog"
)

// The first release saved testdata/version1.db. Users have such files, so it is never made
// again: a later release must read it as it is.
const fixtureSum = "5718b7144b87c50820a6cffdb7e70b8d5340ec15dcd6ea5d1f6258f5f7e67037"

// openFixture opens a copy, which a later release may convert.
func openFixture(t *testing.T, name, wantSum string) *DB {
	data, err := os.ReadFile("testdata/" + name)
	must(t, err)
	if sum := fmt.Sprintf("%x", sha256.Sum256(data)); sum != wantSum {
		t.Fatalf("the fixture has been changed, and its sum is %s", sum)
	}
	path := filepath.Join(t.TempDir(), "a.db")
	must(t, os.WriteFile(path, data, 0o600))
	return openDB(t, path)
}

// book plays a script to the tree that had the fixture's conversation "trip".
func book(t *testing.T, db *DB, text string) {
	ask := func(prompt string, routes ...tree.Node) tree.Node {
		return dialog.Question(prompt, &dialog.QuestionOptions{Prompts: []string{prompt}, Retries: 1}, routes...)
	}
	on := func(entity dialog.Entity, child tree.Node) tree.Node {
		return dialog.On(dialog.Match{Entities: []dialog.Entity{entity}}, child)
	}
	class := ask("Class?", on(dialog.OneOf("class", "first", "second"), dialog.Tell("{{ context.seats }} {{ context.class }} to {{ context.city }}.")))
	root := tree.Sequence("", dialog.Tell("Welcome."), dialog.SetField("global.guest", "{name: 'Zoë', bags: [1, 2.5]}"),
		ask("Where?",
			on(dialog.OneOf("city", "Paris", "Oslo"), ask("Seats?", on(dialog.Number("seats"), class))),
			dialog.On(dialog.Match{Intent: dialog.Intent{Name: "weather", Examples: []string{"weather"}}}, ask("Day?", dialog.Otherwise(dialog.Tell("Sunny.")))),
		),
		dialog.Tell("Bye, {{ global.guest.name }}, with {{ global.guest.bags }}."),
	)
	history, err := dialog.OpenHistory(t.Context(), &dialog.HistoryOptions{Store: db.Conversation("trip")})
	must(t, err)
	defer history.Close()
	script, err := dialog.ParseScript(strings.ReplaceAll(text, " / ", "\n"))
	must(t, err)
	must(t, script.Play(t.Context(), func(channel dialog.Channel, clock tree.Clock) (*tree.Tree, error) {
		return tree.New(dialog.Conversation("", channel, &dialog.Options{History: history}, root), &tree.Options{Clock: clock}), nil
	}))
}

func said(t *testing.T, db *DB, name string) (all []string) {
	rows, err := db.sql.Query("SELECT role || ': ' || content FROM messages WHERE conversation = ? ORDER BY number", name)
	must(t, err)
	defer rows.Close()
	for rows.Next() {
		all = append(all, "")
		must(t, rows.Scan(&all[len(all)-1]))
	}
	must(t, rows.Err())
	return all
}

func TestTheFirstReleasesFormGoesOnFromItsDetour(t *testing.T) {
	db := openFixture(t, "version1.db", fixtureSum)
	want := "assistant: Welcome. / assistant: Where? / user: Paris, first class / assistant: Seats? / user: weather / assistant: Day?"
	if got := strings.Join(said(t, db, "trip"), " / "); got != want {
		t.Errorf("got %q, want %q", got, want)
	}
	book(t, db, "Day? / > today / Sunny. / Seats? / > two / 2 first to Paris. / Bye, Zoë, with 1, 2.5. / (end)")
}

func TestTheFirstReleasesSummaryOpensWithAllItsMessages(t *testing.T) {
	const name = "web/Zoë's"
	db := openFixture(t, "version1.db", fixtureSum)
	store := db.Conversation(name)
	got, err := store.Load(t.Context())
	want := dialog.Record{Summary: "Zoë has a red bike.", Earlier: 2, Messages: []sapwood.Message{
		{Role: sapwood.User, Content: "Où est-il? 🚲\n\"Here\""}, {Role: sapwood.Assistant, Content: "By the door."},
	}}
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v, %v", got, err)
	}
	got.Messages = append(got.Messages, sapwood.Message{Role: sapwood.User, Content: "Thanks."})
	must(t, store.Save(t.Context(), got))
	if all := said(t, db, name); len(all) != 5 || all[0] != "user: My bike is red." || all[1] != "assistant: Noted." {
		t.Errorf("the table has %q", all)
	}
}
