package encoder

import (
	"math"
	"slices"

	"github.com/sapwood/sapwood/internal/checkpoint"
	"github.com/sapwood/sapwood/internal/op"
)

// pool makes a text's rows one vector of length 1. So a sum will do for a mean.
func pool(pooling string, rows []op.Result) []float32 {
	vector := slices.Clone(rows[0].Row)
	for n := 1; n < len(rows); n++ {
		row := rows[n].Row
		switch pooling {
		case checkpoint.PoolFirst:
		case checkpoint.PoolLast:
			copy(vector, row)
		case checkpoint.PoolMean:
			addScaled(vector, row, 1)
		case checkpoint.PoolWeightedMean:
			addScaled(vector, row, float32(n+1))
		case checkpoint.PoolMax:
			for i, value := range row {
				vector[i] = max(vector[i], value)
			}
		}
	}
	normalise(vector)
	return vector
}

func addScaled(sum, row []float32, factor float32) {
	for i, value := range row {
		sum[i] += factor * value
	}
}

func normalise(vector []float32) {
	var squares float64
	for _, value := range vector {
		squares += float64(value) * float64(value)
	}
	factor := float32(1 / math.Sqrt(squares))
	for i := range vector {
		vector[i] *= factor
	}
}
