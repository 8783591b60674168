package labelled

import (
	"cmp"
	"encoding/csv"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/sapwood/sapwood/labelled/internal/textfile"
)

const (
	maxCSVBytes = 64 << 20
	// maxTitleLines is how many lines may come before the header.
	maxTitleLines = 20
)

var (
	usualTextColumns  = []string{"text", "utterance", "sentence", "query", "message", "input"}
	usualLabelColumns = []string{"label", "intent", "class", "category"}
)

// ErrColumns is the error for a file whose columns of texts and of labels cannot be told.
// Naming them in [Columns] may mend it.
var ErrColumns = errors.New("it is not clear which columns to use")

// Columns name those of a CSV file. One that is left empty is found by its usual names,
// such as "text" and "label".
type Columns struct{ Text, Label string }

// ReadCSV reads a file as spreadsheets save one and as people type one: with titles above the
// header, empty rows, and commas, semicolons, tabs or bars between the fields. Columns may be nil.
func ReadCSV(path string, columns *Columns) (*Set, error) {
	set, err := readCSV(path, cmp.Or(columns, &Columns{}))
	if err != nil {
		return nil, fmt.Errorf("read %s: %w", path, err)
	}
	return set, nil
}

func readCSV(path string, columns *Columns) (*Set, error) {
	text, err := textfile.Read(path, maxCSVBytes)
	if err != nil {
		return nil, err
	}
	textNames := namesOf(columns.Text, usualTextColumns)
	labelNames := namesOf(columns.Label, usualLabelColumns)
	for number := 1; number <= maxTitleLines+1; number++ {
		var line string
		line, text, _ = strings.Cut(text, "\n")
		for _, delimiter := range ",;\t|" {
			header, _ := newReader(line, delimiter).Read() // what does not parse is no header
			texts := indexesOf(header, textNames)
			labels := indexesOf(header, labelNames)
			if len(texts) == 0 || len(labels) == 0 {
				continue
			}
			if len(texts) > 1 || len(labels) > 1 || texts[0] == labels[0] {
				return nil, lineError(number, "%w, of %q", ErrColumns, header)
			}
			t := table{header: header, text: texts[0], label: labels[0], headerLine: number}
			return t.read(newReader(text, delimiter))
		}
	}
	return nil, fmt.Errorf("%w: it has no header with one of texts (%s) and one of labels (%s)", ErrColumns, strings.Join(textNames, ", "), strings.Join(labelNames, ", "))
}

func namesOf(given string, usual []string) []string {
	if given != "" {
		return []string{fold(given)}
	}
	return usual
}

func indexesOf(header, names []string) (found []int) {
	for i, name := range header {
		if slices.Contains(names, fold(name)) {
			found = append(found, i)
		}
	}
	return found
}

func newReader(text string, delimiter rune) *csv.Reader {
	r := csv.NewReader(strings.NewReader(text))
	r.Comma = delimiter
	r.FieldsPerRecord = -1
	r.TrimLeadingSpace = delimiter != '\t'
	return r
}

func lineError(line int, format string, args ...any) error {
	return &LineError{Line: line, Err: fmt.Errorf(format, args...)}
}

// A table is where a file keeps its examples.
type table struct {
	header      []string
	text, label int // columns
	headerLine  int
}

func (t table) read(rows *csv.Reader) (*Set, error) {
	set := &Set{}
	var labels []string // of each example
	textName, labelName := fold(t.header[t.text]), fold(t.header[t.label])
	for {
		row, err := rows.Read()
		if malformed, ok := errors.AsType[*csv.ParseError](err); ok {
			return nil, lineError(t.headerLine+malformed.StartLine, "%w; put the whole field in quotes, and double those inside it", malformed.Err)
		}
		if err != nil { // the end
			break
		}
		line, _ := rows.FieldPos(0)
		line += t.headerLine
		text, label := cell(row, t.text), cell(row, t.label)
		surplus := row[min(len(row), len(t.header)):]
		repeatsHeader := fold(text) == textName && fold(label) == labelName
		switch {
		case tidy(strings.Join(surplus, "")) != "":
			return nil, lineError(line, "it has more fields than the header; put a text that holds %q in quotes", rows.Comma)
		case text == "" && label == "", repeatsHeader:
			continue
		case text == "" || label == "":
			return nil, lineError(line, "it has %.60q but lacks its text or its label; fill it in or delete the line", text+label)
		}
		set.Examples = append(set.Examples, Example{Text: text, Line: line})
		labels = append(labels, label)
	}
	set.setLabels(labels)
	if len(set.Labels) < 2 {
		return nil, fmt.Errorf("it has %d examples with %d different labels, and a choice needs at least 2 labels", len(set.Examples), len(set.Labels))
	}
	return set, nil
}

// setLabels takes each example's label. Those that differ only in case are one.
func (s *Set) setLabels(labels []string) {
	spellings := map[string]string{}
	for _, label := range slices.Backward(labels) { // so that the first stays
		spellings[fold(label)] = label
	}
	sorted := slices.Sorted(maps.Keys(spellings))
	for _, folded := range sorted {
		s.Labels = append(s.Labels, spellings[folded])
	}
	for i, label := range labels {
		s.Examples[i].Label, _ = slices.BinarySearch(sorted, fold(label))
	}
}

// cell is empty past the end of a row.
func cell(row []string, column int) string {
	if column >= len(row) {
		return ""
	}
	return tidy(row[column])
}
