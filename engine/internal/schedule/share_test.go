package schedule

import (
	"slices"
	"testing"
	"testing/synctest"
	"time"
)

// questionsOn returns ten decisions, which each add 12 tokens to an input of 201.
func questionsOn(input int32) (jobs []Job) {
	for i := range int32(10) {
		job := straight(100+i, 213, true)
		copy(job.Trunk, slices.Repeat([]int32{input}, 201))
		jobs = append(jobs, job)
	}
	return jobs
}

func await(t *testing.T, outcomes []<-chan Outcome) {
	t.Helper()
	for _, outcome := range outcomes {
		if err := (<-outcome).Err; err != nil {
			t.Fatal(err)
		}
	}
}

func TestTheJobsOfOneCallFillTheirPasses(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		lane, device := newLane(t, &Scheduler{}, 300, 20)
		await(t, lane.StartAll(t.Context(), questionsOn(1)))
		if want := []int{128, 128, 201 + 10*12 - 256}; !slices.Equal(device.rows, want) {
			t.Errorf("passes of %v rows, want %v", device.rows, want)
		}
	})
}

func TestADecisionDoesNotCancelThePassThatItNeeds(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		lane, device := newLane(t, &Scheduler{}, 300, 20)
		var outcomes []<-chan Outcome
		for _, job := range questionsOn(1) {
			outcomes = append(outcomes, lane.Start(t.Context(), job))
			time.Sleep(5 * rowTime)
		}
		await(t, outcomes)
		computed := 0
		for _, rows := range device.rows {
			computed += rows
		}
		if computed != 201+10*12 || len(device.rows) > 4 {
			t.Errorf("passes of %v rows", device.rows)
		}
	})
}

func TestADecisionInterruptsAnotherCall(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		lane, _ := newLane(t, &Scheduler{}, 300, 20)
		outcomes := lane.StartAll(t.Context(), questionsOn(1))
		time.Sleep(5 * rowTime)
		start := time.Now()
		<-lane.Start(t.Context(), straight(2, 10, true))
		if took := time.Since(start); took != 10*rowTime {
			t.Errorf("it took %v", took)
		}
		await(t, outcomes)
	})
}

func TestTheJobsOfOneCallFinishInACacheThatHoldsOne(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		lane, _ := newLane(t, &Scheduler{}, 213, 0)
		await(t, lane.StartAll(t.Context(), slices.Concat(questionsOn(1), questionsOn(2), questionsOn(3))))
	})
}
