//go:build cuda

package cuda

import (
	"strings"
	"testing"

	"github.com/sapwood/sapwood/internal/op"
	"github.com/sapwood/sapwood/kernels/internal/conformance"
)

func hybrid() *op.Program { return conformance.NewRandom(1).Hybrid(op.F16) }

// These passes all have one shape, and so one graph. They replay, start a snapshot, move it, and branch behind it.
func TestOneGraphServesEveryPlanOfRuns(t *testing.T) {
	var batches []*op.Batch
	for position := range 20 {
		batches = append(batches, chain(position, 1, 1))
	}
	batches = append(batches, chain(17, 1, 1), chain(18, 1, 1))
	compare(t, open(t, Options{}), hybrid(), roomy(1, 32), batches...)
}

// Each row of the spine has a leaf too, which makes the most runs with the longest branches.
func TestACombAtEveryLimitFits(t *testing.T) {
	const cached, rows = 24, 24
	comb := chain(cached, rows, rows)
	for row := rows / 2; row < rows; row++ {
		comb.Parents[row] = int32(row - rows/2)
		comb.Positions[row] = comb.Positions[row-rows/2] + 1
	}
	limits := roomy(rows, cached+rows)
	limits.Context = cached
	compare(t, open(t, Options{}), hybrid(), limits, chain(0, cached, 1), comb)
}

func TestAPositionOffItsPathIsRefused(t *testing.T) {
	runner, batch := load(t, open(t, Options{}), hybrid(), roomy(4, 16)), chain(0, 2, 1)
	batch.Positions[1] = 9
	if _, err := runner.Run(t.Context(), batch); err == nil || !strings.Contains(err.Error(), "position is 9") {
		t.Errorf("got %v", err)
	}
}
