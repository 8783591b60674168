package main

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/sapwood/sapwood/engine"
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
