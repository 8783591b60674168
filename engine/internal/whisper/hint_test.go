package whisper

import "testing"

func TestAHintMayRespellWordsAndNotAddOrDropThem(t *testing.T) {
	for _, c := range []struct {
		plain, hinted string
		want          bool
	}{
		{"Take it toward A.", "Take it to ward A.", true},
		{"Ask Doctor Win.", "Ask Doctor Nguyen.", true},
		{"Thank you.", "ward A, ward B", false},
		{"Stop.", "ward A", false},
		{"Go to the lab.", "Go to the lab, ward A, ward B.", false},
		{"Take the linen toward A.", "ward A", false},
		{"Don't take it toward A.", "Take it to ward A.", false},
	} {
		if respells(c.hinted, c.plain) != c.want {
			t.Errorf("it is wrong about %q for %q", c.hinted, c.plain)
		}
	}
}
