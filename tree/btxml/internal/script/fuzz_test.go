package script

import (
	"strings"
	"testing"

	"github.com/sapwood/sapwood/internal/testkit/frugal"
	"github.com/sapwood/sapwood/tree"
)

// FuzzScript never shows a user the translation, or a failure of the library that runs it.
func FuzzScript(f *testing.F) {
	f.Add(`a := 0x1F + 2.5e+1 * -RED; b := 'é' .. a; a += ~3 & 5 | 1 ^ 2; @c := a < 2 <= 3 && !false || b == "x" ? (a /= 0) : 1`)
	f.Fuzz(func(t *testing.T, source string) {
		frugal.Within(t, 512)
		enums := map[string]int{"RED": -1}
		if _, err := translate(source, enums); err != nil {
			return
		}
		script, err := Compile(source, enums)
		if err != nil {
			t.Fatalf("the translation does not compile: %v", err)
		}
		if _, err := script.Run(tree.New(tree.AlwaysSuccess(""), nil).Board()); err != nil && strings.Contains(err.Error(), "(Board, ") && !strings.Contains(source, "Board") {
			t.Error(err)
		}
	})
}
