package turn

import "testing"

func TestAssentIsAWordAndHesitationIsNot(t *testing.T) {
	for text, want := range map[string]string{"Mm-hmm.": "Mm-hmm.", "Hmm, um.": "", "(coughs) Um, no.": "Um, no."} {
		if got := wordsIn(text); got != want {
			t.Errorf("%q gave %q", text, got)
		}
	}
}
