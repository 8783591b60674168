package labelled

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"
)

func readText(t *testing.T, text, textColumn, labelColumn string) (string, error) {
	t.Helper()
	path := filepath.Join(t.TempDir(), "data.csv")
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	set, err := ReadCSV(path, &Columns{Text: textColumn, Label: labelColumn})
	if err != nil {
		return "", err
	}
	var examples string
	for _, e := range set.Examples {
		examples += fmt.Sprintf("[%s=%s]", e.Text, set.Labels[e.Label])
	}
	return examples, nil
}

func TestFilesAsPeopleSaveThemReadAlike(t *testing.T) {
	const clean = "text,intent\n\"bye, then\",leave\ncafé,order\nciao,leave\n"
	const want = "[bye, then=leave][café=order][ciao=leave]"
	wide, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(clean)
	for _, text := range []string{
		clean, wide, "\ufeff" + clean, strings.ReplaceAll(clean, "\n", "\r\n"), strings.ReplaceAll(clean, "\n", "\r"),
		"sep=;\nMy \"data\n\nID;Label;Text;\n1;leave;bye, then;\n;;;\n2;order;cafe\u0301;\n3;Leave ;ciao;",
		" Text \tIntent\nbye, then\tleave\n\ncafé\torder\ntext\tintent\nciao\tleave\n",
	} {
		if got, err := readText(t, text, "", ""); got != want {
			t.Errorf("%q gave %s, %v", text, got, err)
		}
	}
	if got, err := readText(t, strings.Replace(clean, "text,intent", "said,meant", 1), "Said", "meant"); got != want {
		t.Errorf("named columns gave %s, %v", got, err)
	}
}

func TestAFileThatIsUnclearNamesTheCause(t *testing.T) {
	for text, want := range map[string]string{
		"":                                  "no header",
		"bye,leave\nhi,greet\n":             "no header",
		"text,label,intent\na,b,c\n":        "which columns",
		"text,label\nbye, then,leave\n":     "line 2: it has more fields",
		"title\ntext,label\na,b\nhi,\n":     `line 4: it has "hi"`,
		"text,label\na,b\n\"open,c\nd,e\n":  "line 3",
		"text,label\ncaf\xe9,order\nhi,a\n": "not UTF-8",
		"text,label\na,x\nb,X\n":            "at least 2 labels",
	} {
		if _, err := readText(t, text, "", ""); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q gave %v, want %q", text, err, want)
		}
	}
}
