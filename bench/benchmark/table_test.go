package benchmark

import (
	"strings"
	"testing"
)

func TestAP99OfFewSamplesIsMarked(t *testing.T) {
	for samples, marked := range map[int]bool{99: true, 100: false} {
		var table strings.Builder
		err := Report{Results: []Result{{Rows: []Row{{Samples: samples, P99: 5}}}}}.WriteTable(&table)
		if err != nil || strings.Contains(table.String(), "5.00 ms†") != marked {
			t.Errorf("%d samples: %v\n%s", samples, err, &table)
		}
	}
}
