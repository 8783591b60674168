package main

import (
	"errors"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/sapwood/sapwood"
	"github.com/sapwood/sapwood/engine"
	"github.com/sapwood/sapwood/engine/openai"
	"github.com/sapwood/sapwood/internal/testkit/tinymodel"
)

func TestCommandsShowTheirImageAndChooseAModelThatSees(t *testing.T) {
	folder := t.TempDir()
	save := func(name string, data []byte) string {
		path := filepath.Join(folder, name)
		if err := os.WriteFile(path, data, 0o600); err != nil {
			t.Fatal(err)
		}
		return path
	}
	cat := save("cat.png", tinymodel.Photograph(t, "cat.png").Bytes())
	coffee := save("coffee.png", tinymodel.Photograph(t, "coffee.png").Bytes())
	file := save("look.xml", []byte(`<root BTCPP_format="4"><BehaviorTree ID="look"><ForceSuccess>
		<AskImage image="{view}" question="A cat?" probability="{yes}"/></ForceSuccess></BehaviorTree></root>`))
	imageSize := regexp.MustCompile(`of \d+ bytes`) // the board shows it
	model := tinymodel.Dir(t, tinymodel.Vision)
	t.Setenv("HF_HUB_OFFLINE", "1")
	t.Setenv("HF_HUB_CACHE", t.TempDir())

	for name, args := range map[string]func(image string) []string{
		"generate": func(image string) []string {
			return []string{"generate", "--json", "-n", "1", "--image", image, "What?"}
		},
		"score":  func(image string) []string { return []string{"score", "--image", image, "-p", "A cat?", " Yes"} },
		"decide": func(image string) []string { return []string{"decide", "--json", "--image", image, "--ask", "A cat?"} },
		"tree run": func(image string) []string {
			return []string{"tree", "run", file, "--board", "--image", "view=" + image}
		},
	} {
		ofCat, _ := execute(t, 0, "", append(args(cat), "-m", model)...)
		ofCoffee, _ := execute(t, 0, "", append(args(coffee), "-m", model)...)
		if imageSize.ReplaceAllString(ofCat, "") == imageSize.ReplaceAllString(ofCoffee, "") {
			t.Errorf("%s printed %q for both pictures", name, ofCat)
		}
		if _, said := execute(t, 1, "", args(cat)...); !strings.Contains(said, engine.DefaultVisionModel) {
			t.Errorf("with no model named or downloaded, %s said %s", name, said)
		}
	}
}

func TestATreeGivesImagesToOneModelAndTextToAnother(t *testing.T) {
	cat := tinymodel.Photograph(t, "cat.png").Bytes()
	vision := tinymodel.Dir(t, tinymodel.Vision)
	folder := t.TempDir()
	look := filepath.Join(folder, "look.xml")
	photo := filepath.Join(folder, "cat.png")
	recording := filepath.Join(folder, "run.jsonl")
	const file = `<root BTCPP_format="4"><BehaviorTree ID="look"><Sequence>
		<ForceSuccess><AskImage image="{view}" question="A cat?" probability="{seen}"/></ForceSuccess>
		<ForceSuccess><Ask input="Stop" question="An order?" probability="{heard}"/></ForceSuccess>
		</Sequence></BehaviorTree></root>`
	if err := errors.Join(os.WriteFile(look, []byte(file), 0o600), os.WriteFile(photo, cat, 0o600)); err != nil {
		t.Fatal(err)
	}
	run := func(flags ...string) (heard, seen string) {
		board, _ := execute(t, 0, "", append([]string{"tree", "run", look, "--board", "--image", "view=" + photo}, flags...)...)
		return regexp.MustCompile(`heard = .+`).FindString(board), regexp.MustCompile(`seen = .+`).FindString(board)
	}
	heardByVision, seenAlone := run("-m", vision)
	heard, seen := run("-m", "shape:tiny", "--vision", vision, "--record", recording)
	if seen == "" || seen != seenAlone || heard == heardByVision {
		t.Errorf("two models gave %q and %q, and the vision model alone %q and %q", heard, seen, heardByVision, seenAlone)
	}

	t.Setenv("HF_HUB_OFFLINE", "1")
	t.Setenv("HF_HUB_CACHE", t.TempDir())
	if heardAgain, seenAgain := run("--replay", recording); heardAgain != heard || seenAgain != seen {
		t.Errorf("the replay gave %q and %q, want %q and %q", heardAgain, seenAgain, heard, seen)
	}
	if _, said := execute(t, 1, "", "tree", "run", look, "--vision", vision); !strings.Contains(said, defaultModel) {
		t.Errorf("with no text model named or downloaded, it said %s", said)
	}
}

func TestServeGivesImagesToItsSecondModel(t *testing.T) {
	cmd, base := startServing(t, "robot", "-m", "shape:tiny", "--encoder", "none", "--vision", tinymodel.Dir(t, tinymodel.Vision))
	defer func() {
		_ = cmd.Process.Kill()
		_ = cmd.Wait()
	}()
	remote, err := openai.Open(t.Context(), base, &openai.Options{APIKey: "key"})
	if err != nil {
		t.Fatal(err)
	}
	defer remote.Close()
	shown := []sapwood.Message{{Role: sapwood.User, Image: tinymodel.Photograph(t, "cat.png")}}
	_, generating := remote.Generate(t.Context(), sapwood.GenerateRequest{Prompt: sapwood.Chat(shown...), MaxTokens: 1, LogProbs: true})
	question := sapwood.DecideRequest{Input: sapwood.Input{Messages: shown}, Questions: []sapwood.Question{{Text: "A cat?"}}}
	_, deciding := remote.Decide(t.Context(), question)
	if err := errors.Join(generating, deciding); err != nil {
		t.Error(err)
	}
}
