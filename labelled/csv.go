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
	labelNames := namesOf(columns.Label, usualLabelColumns)
	t, err := readTable(path, namesOf(columns.Text, usualTextColumns), labelNames)
	if err != nil {
		return nil, err
	}
	column, err := t.column(labelNames)
	if err != nil {
		return nil, err
	}
	set, unlabelled, err := t.set(t.rows, column)
	switch {
	case err != nil:
		return nil, err
	case len(unlabelled) > 0:
		return nil, incomplete(unlabelled[0].Line, unlabelled[0].Text)
	case len(set.Labels) < 2:
		return nil, fmt.Errorf("it has %d examples with %d different labels, and a choice needs at least 2 labels", len(set.Examples), len(set.Labels))
	}
	return set, nil
}

// A table is a file's header, and the rows below it.
type table struct {
	header     []string
	headerLine int
	text       int // a column
	rows       []row
}

type row struct {
	cells []string
	line  int
}

// readTable takes for the header the first line with a name of each kind.
func readTable(path string, textNames, labelNames []string) (*table, error) {
	text, err := textfile.Read(path, maxCSVBytes)
	if err != nil {
		return nil, err
	}
	for number := 1; number <= maxTitleLines+1; number++ {
		var line string
		line, text, _ = strings.Cut(text, "\n")
		for _, delimiter := range ",;\t|" {
			header, _ := newReader(line, delimiter).Read() // what does not parse is no header
			if len(indexesOf(header, textNames)) == 0 || len(indexesOf(header, labelNames)) == 0 {
				continue
			}
			t := &table{header: header, headerLine: number, text: -1}
			if t.text, err = t.column(textNames); err != nil {
				return nil, err
			}
			return t, t.readRows(newReader(text, delimiter))
		}
	}
	return nil, fmt.Errorf("%w: it has no header with one of texts (%s) and one of labels (%s)", ErrColumns, strings.Join(textNames, ", "), strings.Join(labelNames, ", "))
}

// column returns the one column that has any of some names.
func (t *table) column(names []string) (int, error) {
	found := indexesOf(t.header, names)
	if len(found) != 1 || found[0] == t.text {
		return 0, lineError(t.headerLine, "%w, of %q", ErrColumns, t.header)
	}
	return found[0], nil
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

func incomplete(line int, has string) error {
	return lineError(line, "it has %.60q but lacks its text or its label; fill it in or delete the line", has)
}

func (t *table) readRows(reader *csv.Reader) error {
	for {
		cells, err := reader.Read()
		if malformed, ok := errors.AsType[*csv.ParseError](err); ok {
			return lineError(t.headerLine+malformed.StartLine, "%w; put the whole field in quotes, and double those inside it", malformed.Err)
		}
		if err != nil { // the end
			return nil
		}
		line, _ := reader.FieldPos(0)
		line += t.headerLine
		surplus := cells[min(len(cells), len(t.header)):]
		if tidy(strings.Join(surplus, "")) != "" {
			return lineError(line, "it has more fields than the header; put a text that holds %q in quotes", reader.Comma)
		}
		if tidy(strings.Join(cells, "")) != "" {
			t.rows = append(t.rows, row{cells, line})
		}
	}
}

// set returns the examples of some rows, with their labels from a column, and apart from them those with no label.
func (t *table) set(rows []row, column int) (_ *Set, unlabelled []Example, _ error) {
	set := &Set{}
	var labels []string // of each example
	textName, labelName := fold(t.header[t.text]), fold(t.header[column])
	for _, row := range rows {
		text, label := cell(row.cells, t.text), cell(row.cells, column)
		repeatsHeader := fold(text) == textName && fold(label) == labelName
		switch {
		case text == "" && label == "", repeatsHeader:
		case text == "":
			return nil, nil, incomplete(row.line, label)
		case label == "":
			unlabelled = append(unlabelled, Example{Text: text, Line: row.line})
		default:
			set.Examples = append(set.Examples, Example{Text: text, Line: row.line})
			labels = append(labels, label)
		}
	}
	set.setLabels(labels)
	return set, unlabelled, nil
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
