package whisper

import "testing"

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
