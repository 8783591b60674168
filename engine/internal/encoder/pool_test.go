package encoder

import (
	"math"
	"testing"

	"github.com/sapwood/sapwood/internal/checkpoint"
	"github.com/sapwood/sapwood/internal/op"
)

func TestEachPoolingGivesItsDirectionAtLengthOne(t *testing.T) {
	rows := []op.Result{{Row: []float32{1, -2}}, {Row: []float32{4, -5}}, {Row: []float32{-2, -3}}}
	for pooling, want := range map[string][2]float64{
		checkpoint.PoolFirst: {1, -2}, checkpoint.PoolLast: {-2, -3}, checkpoint.PoolMax: {4, -2},
		checkpoint.PoolMean: {3, -10}, checkpoint.PoolWeightedMean: {3, -21},
	} {
		got, length := pool(pooling, rows), math.Hypot(want[0], want[1])
		if !(math.Hypot(float64(got[0])-want[0]/length, float64(got[1])-want[1]/length) < 1e-6) {
			t.Errorf("%s gave %v, want the direction of %v", pooling, got, want)
		}
	}
}
