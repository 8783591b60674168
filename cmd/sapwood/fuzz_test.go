package main

import (
	"fmt"
	"strings"
	"testing"

	"github.com/sapwood/sapwood/internal/testkit/frugal"
)

// FuzzIntents lets no aliases make more of a file than the limit.
func FuzzIntents(f *testing.F) {
	f.Add("yes: &a [yes, 007]\nno: *a\nbye: |\n  - go\n  away\nhi:\n  - 'a: b'\n---\n")
	f.Add(`{"a": ["\ud83e\udd16", "b"],	"c": "d"}`)
	f.Fuzz(func(t *testing.T, text string) {
		frugal.Within(t, 512)
		if intents, _ := parseIntents(text); len(fmt.Sprint(intents)) > maxIntentBytes+8*len(text)+2 {
			t.Errorf("got %d intents", len(intents))
		}
	})
}

func TestAliasesOfNothingCountAgainstTheLimit(t *testing.T) {
	_, err := parseIntents("a: &a [" + strings.Repeat("'',", 5000) + "]\n" + strings.Repeat("b: *a\n", 5000))
	if err == nil || !strings.Contains(err.Error(), "limit of 4 MiB") {
		t.Errorf("got %v", err)
	}
}

func FuzzSize(f *testing.F) {
	f.Add(" 5.5 GiB")
	f.Fuzz(func(t *testing.T, text string) {
		var size byteSize
		if err := size.Set(text); err == nil && size < 0 {
			t.Errorf("got %d", size)
		}
	})
}
