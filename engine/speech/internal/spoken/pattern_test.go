package spoken

import (
	"regexp"
	"testing"
)

func TestEveryPatternCompiles(t *testing.T) {
	if len(expressions) < 100 {
		t.Fatalf("there are only %d", len(expressions))
	}
	for _, expression := range expressions {
		if _, err := regexp.Compile(expression); err != nil {
			t.Error(err)
		}
	}
}
