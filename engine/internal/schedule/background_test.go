package schedule

import (
	"slices"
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
				t.Fatal("it is starved")
			}
			time.Sleep(70 * rowTime)
			start := time.Now()
			rows := []int{3, 250}[i%2] // the second is long enough for other work to be promoted
			<-lane.Start(t.Context(), straight(2+i, rows, true))
			if took := time.Since(start); took != time.Duration(rows)*rowTime {
				t.Errorf("%d rows took %v", rows, took)
			}
		}
		await(t, []<-chan Outcome{warmUp})
		if !slices.Contains(device.rows, 250-preemptibleRows) {
			t.Errorf("the decisions' passes were kept small: %v", device.rows)
		}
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
