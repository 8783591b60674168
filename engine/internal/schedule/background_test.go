package schedule

import (
	"testing"
	"testing/synctest"
	"time"

	"github.com/sapwood/sapwood/internal/background"
)

func TestAWarmUpDelaysNoDecisionAndFinishesBetweenThem(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		lane, device := newLane(t, &Scheduler{}, 1000, 100)
		warmUp := lane.Start(background.With(t.Context()), straight(1, 600, true))
		for i := int32(0); len(warmUp) == 0; i++ {
			if i == 20 {
				t.Fatalf("it is starved, by passes of %v rows", device.rows)
			}
			time.Sleep(70 * rowTime)
			start, before := time.Now(), len(device.rows)
			rows := []int{3, 250}[i%2] // the second is long enough for other work to be promoted
			<-lane.Start(t.Context(), straight(2+i, rows, true))
			if took := time.Since(start); took != time.Duration(rows)*rowTime {
				t.Errorf("%d rows took %v", rows, took)
			}
			if first := device.rows[before]; first < min(rows, preemptibleRows) {
				t.Errorf("%d rows began with a pass of %d", rows, first)
			}
		}
		await(t, []<-chan Outcome{warmUp})
	})
}

func TestAWarmUpAloneTakesLargePasses(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		lane, device := newLane(t, &Scheduler{}, 1000, 0)
		<-lane.Start(background.With(t.Context()), straight(1, 2*preemptibleRows, true))
		if len(device.rows) != 2 {
			t.Errorf("passes of %v rows", device.rows)
		}
	})
}

func TestALeaseInTheBackgroundGetsATurnEachSecond(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		lane, _ := newLane(t, &Scheduler{}, 3000, 0)
		decision := lane.Start(t.Context(), straight(1, 3000, true))
		start := time.Now()
		err := lane.Lease(background.With(t.Context()), true, (*Lease).awaitTurn)
		if waited := time.Since(start); err != nil || waited < time.Second || waited > 1200*time.Millisecond {
			t.Errorf("it waited %v: %v", waited, err)
		}
		await(t, []<-chan Outcome{decision})
	})
}
