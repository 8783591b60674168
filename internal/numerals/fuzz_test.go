package numerals

import (
	"math"
	"strings"
	"testing"
)

// FuzzFind finds only finite numbers, which JSON can store, and each after the one before.
func FuzzFind(f *testing.F) {
	f.Add("minus two hundred and twenty-one thousand point five, −1,000.5 or 3,5; half a dozen, one and a half million, no one")
	f.Add(strings.Repeat("9", 305) + " billion")
	f.Fuzz(func(t *testing.T, text string) {
		end := 0
		for _, n := range Find(text) {
			if n.Start < end || n.End <= n.Start || n.End > len(text) || math.IsInf(n.Value, 0) || math.IsNaN(n.Value) {
				t.Errorf("got %+v", n)
			}
			end = n.End
		}
	})
}
