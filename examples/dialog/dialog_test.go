// Package dialog_test plays each example's scripts.
package dialog_test

import (
	"context"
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

type model interface {
	sapwood.Chooser
	sapwood.Generator
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func playAll(t *testing.T, m model) {
	scripts, _ := filepath.Glob("*/*.txt")
	if len(scripts) < 6 {
		t.Fatalf("the scripts are %q", scripts)
	}
	for _, name := range scripts {
		t.Run(name, func(t *testing.T) {
			document, err := btxml.ReadFile(filepath.Join(filepath.Dir(name), "tree.xml"))
			must(t, err)
			text, err := os.ReadFile(name)
			must(t, err)
			script, err := dialog.ParseScript(string(text))
			must(t, err)
			options := &dialog.HistoryOptions{}
			if strings.HasPrefix(name, "summary") {
				options.Summarizer = m
			}
			history, err := dialog.OpenHistory(t.Context(), options)
			must(t, err)
			defer history.Close()
			must(t, script.Play(t.Context(), func(channel dialog.Channel, clock tree.Clock) (*tree.Tree, error) {
				var registry btxml.Registry
				registry.Add(btxml.Agent{Chooser: m, Generator: m, Channel: channel, Dialog: dialog.Options{History: history}}.Models()...)
				root, err := registry.Build(document, "")
				return tree.New(root, &tree.Options{Clock: clock}), err
			}))
			must(t, history.Wait(t.Context()))
			kept := history.Load()
			if t.Log(kept); options.Summarizer != nil && (len(kept) != 3 || !strings.Contains(kept[0].Content, "Istanbul")) {
				t.Error("three turns left no summary of Istanbul")
			}
		})
	}
}

func TestScriptsWithAScriptedModel(t *testing.T) { playAll(t, scripted{}) }

type scripted struct{ sapwood.Chooser }

// lastOf returns the answer whose key comes last in a text.
func lastOf(text string, answers map[string]string) (answer string) {
	last := -1
	for key, value := range answers {
		if at := strings.LastIndex(text, key); at > last {
			last, answer = at, value
		}
	}
	return answer
}

func (scripted) Decide(ctx context.Context, request sapwood.DecideRequest) (sapwood.Decision, error) {
	return stub.Decider(func(text string, question sapwood.Question) (string, float64) {
		if question.None == nil && !strings.Contains(text, "story") { // which gesture suits?
			return "wave", 1
		}
		return lastOf(text, map[string]string{
			"hallo": "say hello", "bye bye": "say goodbye", "talking to": "ask who the bot is", "yes": "yes", "wrong": "no",
		}), 1
	}).Decide(ctx, request)
}

func (scripted) Generate(_ context.Context, request sapwood.GenerateRequest) (sapwood.Reply, error) {
	messages := request.Prompt.Messages
	text := lastOf(messages[len(messages)-1].Content, map[string]string{
		"France": "Paris.", "first name": `{"answer": "Maria"}`, "products": `{"answer": ["Coffee", "toast"]}`,
		"fun fact": `{"answer": "Owls swallow mice whole."}`,
	})
	if text == "" {
		text = "Istanbul lies in Europe and Asia."
	}
	if request.Stream != nil {
		return sapwood.Reply{Text: text}, request.Stream(sapwood.Chunk{Text: text})
	}
	return sapwood.Reply{Text: text}, nil
}
