package main

import (
	"bufio"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"
)

// writeProgram returns the path of a new shell script.
func writeProgram(t *testing.T, script string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "lift")
	if err := os.WriteFile(path, []byte("#!/bin/sh\n"+script), 0o755); err != nil {
		t.Fatal(err)
	}
	return path
}

func TestTreeRunBindsNodesToPrograms(t *testing.T) {
	lift := writeProgram(t, `cat >&2; echo "{\"height\": ${1:-0}}"`)
	file := writeTree(t, `<Sequence><Lift to="0.4" height="{height}"/><Say text="up"/></Sequence>`)
	bindings := filepath.Join(filepath.Dir(lift), "robot.yaml")
	if err := os.WriteFile(bindings, []byte("\ufeffprograms:\r\n  Lift: ./lift 1\r\n  Say: cat\r\n  Horn: cat\r\n"), 0o644); err != nil {
		t.Fatal(err)
	}
	out, errs := execute(t, 0, "", "tree", "run", file, "--board", "--bindings", bindings)
	if out != "height = 1\n" || !strings.Contains(errs, `Lift: {"to":0.4}`) || !strings.Contains(errs, "not in this tree: Horn\n") {
		t.Errorf("it wrote %q and %q", out, errs)
	}
	out, _ = execute(t, 0, "", "tree", "run", file, "--board", "--bindings", bindings, "--bind", "Lift="+lift+" 2", "-s", "Say")
	if out != "Say text=up: success\nheight = 2\n" {
		t.Errorf("with flags over the file, it wrote %q", out)
	}
	for flag, want := range map[string]string{
		"Lfit=" + lift:   "--bind: the tree has no node Lfit",
		"Lift":           "write it as ID=COMMAND",
		"Lift=./lfit.py": "--bind Lift: there is no file",
	} {
		if _, errs := execute(t, 1, "", "tree", "run", file, "--bind", flag); !strings.Contains(errs, want) {
			t.Errorf("--bind %s gives %q", flag, errs)
		}
	}
}

func TestNoProgramOutlivesTheCommand(t *testing.T) {
	for _, signal := range []syscall.Signal{syscall.SIGINT, syscall.SIGKILL} {
		lift := writeProgram(t, `cd "$(dirname "$0")"
trap 'sleep 0.3; echo braked > log; exit' TERM
setsid sh -c 'trap "" TERM; echo $$ > stubborn; exec sleep 600' &
until [ -s stubborn ]; do sleep 0.01; done
sleep 600 &
echo $$ $! $(cat stubborn) >&2
wait`)
		cmd := command(t, "tree", "run", writeTree(t, `<Lift/>`), "--bind", fmt.Sprintf("Lift={action: %s, grace: 1500ms}", lift))
		cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
		stderr, _ := cmd.StderrPipe()
		if err := cmd.Start(); err != nil {
			t.Fatal(err)
		}
		var pids [3]int
		if _, err := fmt.Fscanf(bufio.NewReader(stderr), "Lift: %d %d %d", &pids[0], &pids[1], &pids[2]); err != nil {
			t.Fatal(err)
		}
		_ = syscall.Kill(-cmd.Process.Pid, signal) // to the whole group, as a terminal does
		_ = cmd.Wait()

		patience := time.Now()
		if signal == syscall.SIGKILL {
			patience = patience.Add(10 * time.Second)
		} else if log, _ := os.ReadFile(filepath.Join(filepath.Dir(lift), "log")); string(log) != "braked\n" {
			t.Errorf("after Ctrl-C, the program logged %q", log)
		}
		for _, pid := range pids {
			for syscall.Kill(pid, 0) == nil {
				if time.Now().After(patience) {
					t.Fatalf("%v: process %d of %v is still there", signal, pid, pids)
				}
				time.Sleep(10 * time.Millisecond)
			}
		}
	}
}
