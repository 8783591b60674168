// Package frugal has tests fail where a small input takes much memory.
package frugal

import (
	"runtime/metrics"
	"testing"
)

// Within fails a test that allocates more than so many MiB from now to its end. That
// counts what is freed meanwhile, so it bounds most kinds of work too. The limit holds
// in the ordinary test run, and not under the race detector.
func Within(t testing.TB, mebibytes uint64) {
	if !countsAreTrue {
		return
	}
	before := allocated()
	t.Cleanup(func() {
		if used := (allocated() - before) >> 20; used > mebibytes {
			t.Errorf("it allocated %d MiB, and may have %d", used, mebibytes)
		}
	})
}

func allocated() uint64 {
	sample := []metrics.Sample{{Name: "/gc/heap/allocs:bytes"}}
	metrics.Read(sample)
	return sample[0].Value.Uint64()
}
