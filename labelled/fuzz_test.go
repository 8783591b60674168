package labelled

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/sapwood/sapwood/internal/testkit/frugal"
)

func FuzzRead(f *testing.F) {
	f.Add("\ufeffA title\r\nText;Label\r\n\"a;\"\"b\";X\r\n\r\nc; y\r\n")
	f.Add("\xff\xfet\x00e\x00x\x00t\x00,\x00c\x00l\x00a\x00s\x00s\x00\n\x00a\x00,\x00b\x00\n\x00c\x00,\x00d\x00")
	f.Add("text,label" + strings.Repeat(",", 4000) + strings.Repeat("\n,", 2000)) // short rows under a wide header
	path := filepath.Join(f.TempDir(), "a.csv")
	f.Fuzz(func(t *testing.T, file string) {
		frugal.Within(t, 16+uint64(len(file))>>10)
		if err := os.WriteFile(path, []byte(file), 0o666); err != nil {
			t.Fatal(err)
		}
		set, err := ReadCSV(path, nil)
		if err != nil {
			return
		}
		for _, example := range set.Examples {
			if example.Text == "" || example.Line < 2 || set.Find(set.Labels[example.Label]) != example.Label {
				t.Errorf("got %+v, with the labels %q", example, set.Labels)
			}
		}
	})
}
