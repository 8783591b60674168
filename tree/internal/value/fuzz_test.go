package value_test

import (
	"net/netip"
	"reflect"
	"testing"
	"time"

	"github.com/sapwood/sapwood/internal/testkit/frugal"
	"github.com/sapwood/sapwood/tree"
	"github.com/sapwood/sapwood/tree/internal/value"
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
			got, err := value.Parse(text, kind)
			if err != nil {
				continue
			}
			if reflect.TypeOf(got) != kind {
				t.Errorf("got a %T for a %v", got, kind)
			}
			if kind.Kind() <= reflect.Float64 && !value.Reads(value.Format(got), got) {
				t.Errorf("the %v %v is written as %q", kind, got, value.Format(got))
			}
		}
	})
}
