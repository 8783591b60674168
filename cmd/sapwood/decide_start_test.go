package main

import (
	"maps"
	"strings"
	"testing"

	"github.com/sapwood/sapwood/internal/testkit/tinymodel"
)

func TestDecideWantsTheEncoderForEveryQuestionThatUsesIt(t *testing.T) {
	cacheTiny(t, "a/one")
	for choice, usesEncoder := range map[string]bool{"Where? lab, ward": false, "stop, go on": true} {
		_, said := execute(t, 0, "", "decide", "-m", "a/one", "--choice", choice)
		if strings.Contains(said, "going on with no encoder") != usesEncoder {
			t.Errorf("for %q it said %q", choice, said)
		}
	}
}

func TestDecideRefusesAWrongQuestionBeforeItOpensTheModel(t *testing.T) {
	cacheTiny(t, "a/one")
	_, said := execute(t, 1, "", "decide", "-m", "a/absent", "--choice", "Where? lab, lab")
	wantAll(t, said, `two options are named "lab"`)
}

func TestDecideKeepsTheSharedLessonsAndNothingOfAFlag(t *testing.T) {
	t.Setenv("SAPWOOD_CACHE", t.TempDir())
	model := tinymodel.Dir(t, "qwen3")
	execute(t, 0, "", "decide", "-m", model, "--ask", "Is the code 4821?", "4821")
	first := keptFiles(t)
	execute(t, 0, "", "decide", "-m", model, "--ask", "Is the code 7356?", "7356")
	if second := keptFiles(t); len(first) == 0 || !maps.Equal(first, second) {
		t.Errorf("it kept %d files, and then %d", len(first), len(second))
	}
}
