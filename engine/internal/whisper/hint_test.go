package whisper

import (
	"slices"
	"strings"
	"testing"

	"github.com/sapwood/sapwood/models"
)

func TestAHintHasTheTokensThatTransformersGivesIt(t *testing.T) {
	source := must(models.LoadWhisper(t.Context(), "openai/whisper-tiny", nil))(t)
	defer source.Tensors.Close()
	m := &Model{source: *source}
	want := []int32{50361, 15234, 316, 11, 426, 2794, 16580, 311, 903, 306, 18870, 8488, 2272, 11, 30726, 1876}
	if got := m.hintTokens("ward A,\n Nguyen's phlebotomy 12, Küche"); !slices.Equal(got, want) {
		t.Errorf("got %v", got)
	}
	if got := m.hintTokens(strings.Repeat("<|endoftext|>", 100)); len(got) != 224 || slices.Max(got[1:]) >= source.End {
		t.Errorf("a long hint of markers gave %v", got)
	}
}

func TestAHintMayRespellWordsAndNotAddOrDropThem(t *testing.T) {
	for _, c := range []struct{ plain, hinted, want string }{
		{"Ask Doctor Win.", "Ask Doctor Nguyen.", "Ask Doctor Nguyen."},
		{"Toward B.", "Toward B.", "To ward B."},
		{"Go towards A.", "", "Go to ward A."},
		{"Go toward a wall, toward C or Edward B.", "", "Go toward a wall, toward C or Edward B."},
		{"Carry it to E.", "Harriet to E.", "Carry it to E."},
		{"Thank you.", "ward A, ward B", "Thank you."},
		{"Stop.", "ward A", "Stop."},
		{"Go to the lab.", "Go to the lab, ward A, ward B.", "Go to the lab."},
		{"Don't take it toward A.", "Take it to ward A.", "Don't take it to ward A."},
	} {
		if got := withHint(c.plain, c.hinted, "ward A, ward B, Doctor Nguyen"); got != c.want {
			t.Errorf("%q and %q gave %q", c.plain, c.hinted, got)
		}
	}
}
