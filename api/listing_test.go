// Package api holds Sapwood to the listings in this folder. See README.md.
package api

import (
	"errors"
	"flag"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

var record = flag.Bool("record", false, "add what is new to the listings; no line is ever removed")

// check holds a listing to what is present. Of that, what the manual shows must be listed.
func check(t *testing.T, file string, present []string, isShown func(line string) bool) {
	t.Helper()
	if err := compare(file, present, isShown, *record); err != nil {
		t.Error(err)
	}
}

// compare returns an error if a listed line is not present, or a present line is shown and
// not listed. With record, it adds the second kind to the file.
func compare(file string, present []string, isShown func(string) bool, record bool) error {
	text, err := os.ReadFile(file)
	if err != nil && (!record || !errors.Is(err, fs.ErrNotExist)) {
		return err
	}
	listed := strings.FieldsFunc(string(text), func(r rune) bool { return r == '\n' || r == '\r' })
	present = slices.Compact(slices.Sorted(slices.Values(present)))
	gone := without(listed, present)
	added := slices.DeleteFunc(without(present, listed), func(line string) bool { return !isShown(line) })
	switch {
	case len(gone) > 0:
		return fmt.Errorf("these lines of api/%s no longer hold:\n%s%s\nPut them back or, if users gain by the change, "+
			"delete the lines and give the upgrade step in CHANGELOG.md", file, marked("-", gone), marked("+", added))
	case len(added) == 0:
		return nil
	case record:
		all := slices.Sorted(slices.Values(append(listed, added...)))
		return os.WriteFile(file, []byte(marked("", all)), 0o666)
	}
	return fmt.Errorf("api/%s lacks these lines:\n%s\nIf they are meant to be promised, run: go test ./api -record", file, marked("+", added))
}

func without(lines, others []string) []string {
	return slices.DeleteFunc(slices.Clone(lines), func(line string) bool { return slices.Contains(others, line) })
}

func marked(mark string, lines []string) string {
	var text strings.Builder
	for _, line := range lines {
		text.WriteString(mark + line + "\n")
	}
	return text.String()
}

// output runs a program in the module's root.
func output(t *testing.T, program string, args ...string) []byte {
	t.Helper()
	var errs strings.Builder
	command := exec.CommandContext(t.Context(), program, args...)
	command.Dir, command.Stderr = "..", &errs
	out, err := command.Output()
	if err != nil {
		t.Fatalf("%s %q: %v\n%s", program, args, err, &errs)
	}
	return out
}

// dependOnSource lists every folder, since go test keeps a result until something
// changes that the test has read itself, and not through another program.
func dependOnSource(t *testing.T) {
	t.Helper()
	err := filepath.WalkDir("..", func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() && (path == "../.git" || path == "../build") {
			return fs.SkipDir
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
}

func TestRecordingAddsLinesAndDropsNone(t *testing.T) {
	file := filepath.Join(t.TempDir(), "listing.txt")
	for _, step := range []struct {
		present, complaint, after string
		record                    bool
	}{
		{present: "b a", complaint: "no such file"},
		{present: "b a", record: true, after: "a b"},
		{present: "a b c", complaint: "+c\n\nIf they", after: "a b"},
		{present: "a c", record: true, complaint: "-b\n+c\n", after: "a b"},
		{present: "c b a", record: true, after: "a b c"},
		{present: "a b c", after: "a b c"},
		{present: "a b c unshown", record: true, after: "a b c"},
	} {
		err := compare(file, strings.Fields(step.present), func(line string) bool { return line != "unshown" }, step.record)
		text, _ := os.ReadFile(file)
		if (err == nil) != (step.complaint == "") || !strings.Contains(fmt.Sprint(err), step.complaint) || strings.Join(strings.Fields(string(text)), " ") != step.after {
			t.Errorf("%+v gave %v, and left %q", step, err, text)
		}
	}
}
