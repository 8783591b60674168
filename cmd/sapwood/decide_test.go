package main

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/sapwood/sapwood/internal/testkit/tinymodel"
)

func TestDecideAnswersArgumentsAndLines(t *testing.T) {
	t.Setenv("SAPWOOD_CACHE", t.TempDir())
	args := []string{"decide", "-m", tinymodel.Dir(t, "qwen3"), "--ask", "Late?", "--choice", "Where? lab, ward", "--none", "--rate", "How: low, high"}
	plain, _ := execute(t, 0, "", append(args, "Run", "now")...)
	const figures = `\t[01]\.\d{4}\t(un)?sure\n`
	if !regexp.MustCompile(`^Late\?\t(yes|no)` + figures + `Where\?\t(lab|ward|\(none\))` + figures + `How:\t(low|high)` + figures + `$`).MatchString(plain) {
		t.Fatalf("got %q", plain)
	}
	if got, _ := execute(t, 0, "\ufeffRun now\r\n\r\nRun now", args...); got != plain+plain {
		t.Errorf("lines gave %q", got)
	}
	out, _ := execute(t, 0, `[{"role": "user", "content": "Run"}]`, append(args, "--json", "--input", "messages")...)
	var got struct{ Answers []jsonAnswer }
	if err := json.Unmarshal([]byte(out), &got); err != nil || len(got.Answers) != 3 {
		t.Fatalf("%v in %s", err, out)
	}
	if where, how := got.Answers[1], got.Answers[2]; len(where.Probabilities) != 3 || where.Probabilities[where.Answer] != where.Probability || how.Level == nil {
		t.Errorf("got %s", out)
	}
}

func TestDecideFitsBesideTheQuestionsAndNoticesAnotherModel(t *testing.T) {
	t.Setenv("SAPWOOD_CACHE", t.TempDir())
	const text = "# Mine\nquestions:\n  late: Late?\n"
	file, model := saved(t, "orders.yaml", text), tinymodel.Dir(t, "qwen3")
	rows := "text,late\n"
	for i := range 40 {
		rows += fmt.Sprintf("order %d,yes\n", i)
	}
	csv, chart := saved(t, "rows.csv", rows), filepath.Join(t.TempDir(), "chart.svg")
	args := []string{"decide", "-q", file, "-m", model}
	before, _ := execute(t, 0, "", append(args, "order 7")...)

	_, said := execute(t, 1, "", append(args, "--labelled", csv, "--fit", "--error-rate", "0.01")...)
	wantAll(t, said, "too few rows", "takes 528")
	for _, kept := range []string{file, csv} {
		_, said = execute(t, 1, "", append(args, "--labelled", csv, "--chart", kept)...)
		wantAll(t, said, "would replace")
	}
	out, _ := execute(t, 0, "", append(args, "--labelled", csv, "--fit", "--error-rate", "0.3", "--chart", chart)...)
	wantAll(t, out, "== late", "calibration error")
	svg, _ := os.ReadFile(chart)
	wantAll(t, string(svg), "Before: late", "Cross-validated: late")
	if now, _ := os.ReadFile(file); string(now) != text {
		t.Errorf("the questions became %q", now)
	}

	moved := filepath.Join(t.TempDir(), "moved")
	if err := os.CopyFS(moved, os.DirFS(model)); err != nil {
		t.Fatal(err)
	}
	if after, said := execute(t, 0, "", "decide", "-q", file, "-m", moved, "order 7"); after == before || strings.Contains(said, "not used") {
		t.Errorf("a copy of the model gave %q and %q, and no calibration %q", after, said, before)
	}
	for _, other := range [][]string{{"-m", tinymodel.Dir(t, "llama")}, {"--bits", "8"}} {
		_, said := execute(t, 0, "", append(append(args, "order 7"), other...)...)
		wantAll(t, said, "calibration is not used")
	}
}
