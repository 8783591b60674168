package main

import (
	"bytes"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/sapwood/sapwood/internal/testkit/tinymodel"
)

func TestOutputThatCannotBeWrittenFailsTheCommand(t *testing.T) {
	full, err := os.OpenFile("/dev/full", os.O_WRONLY, 0)
	if err != nil {
		t.Fatal(err)
	}
	defer full.Close()
	file := filepath.Join(t.TempDir(), "tree.xml")
	const text = `<root BTCPP_format="4"><BehaviorTree ID="A"><Conversation><Tell text="Hi"/></Conversation></BehaviorTree></root>`
	if err := os.WriteFile(file, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	for _, args := range [][]string{
		{"chat", "--mute", "--model", tinymodel.Real},
		{"tree", "run", "--mute", file},
		{"tree", "check", file},
		{"tree", "nodes"},
		{"--version"},
	} {
		var errs bytes.Buffer
		cmd := command(t, args...)
		cmd.Stdin, cmd.Stdout, cmd.Stderr = strings.NewReader("What is the capital of France?\n"), full, &errs
		_ = cmd.Run()
		if code := cmd.ProcessState.ExitCode(); code != 1 || !strings.Contains(errs.String(), "no space left") {
			t.Errorf("%q exited with %d, and said %q", args, code, &errs)
		}
	}
}
