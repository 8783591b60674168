package value

import (
	"net/netip"
	"reflect"
	"testing"
	"time"

	"github.com/sapwood/sapwood/internal/testkit/frugal"
	"github.com/sapwood/sapwood/tree"
)

// FuzzParse gives a value of the type that was asked for, and a number that reads the same when written again.
func FuzzParse(f *testing.F) {
	for _, text := range []string{"-12", "1e2", "TRUE", "1.5s", "running", "1; 2;", "a;1;2", `json:{"Name": "a"}`, "::1"} {
		f.Add(text)
	}
	type pose struct {
		Name string
		X    float32
		Rest []int8
	}
	f.Fuzz(func(t *testing.T, text string) {
		frugal.Within(t, 16+uint64(len(text))>>10)
		for _, example := range []any{"", false, 0, int8(0), uint64(0), 0.0, time.Second, tree.Success, []int{}, []pose{}, pose{}, &pose{}, netip.Addr{}, map[string]int{}} {
			kind := reflect.TypeOf(example)
			got, err := Parse(text, kind)
			if err != nil {
				continue
			} else if reflect.TypeOf(got) != kind {
				t.Errorf("got a %T for a %v", got, kind)
			} else if _, isStatus := got.(tree.Status); isScalar(kind) && !isStatus {
				if again, err := Parse(Text(got), kind); err != nil || Text(again) != Text(got) {
					t.Errorf("the %v %v came back as %v, %v", kind, got, again, err)
				}
			}
		}
	})
}
