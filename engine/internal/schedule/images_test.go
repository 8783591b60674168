package schedule

import (
	"testing"
	"time"

	"github.com/sapwood/sapwood/engine/internal/cache"
)

func TestADecisionOnAnImageNeverHoldsUpOneOnTextForMoreThanAChunk(t *testing.T) {
	lane := &Lane{chunkRows: 50}
	decision := func(call int, row func(int32) []float32) *task {
		job := Job{Decision: true, Steps: []Step{{Position: 120}}, Row: row}
		return &task{Job: job, lane: lane, call: call, path: new(cache.Path)}
	}
	text := decision(1, nil)
	image := decision(2, func(int32) []float32 { return nil })
	s := &Scheduler{}
	forText, _ := s.rowBudget(text, time.Now())
	forImage, _ := s.rowBudget(image, time.Now())
	if forText != 200 || forImage != 50 {
		t.Errorf("text may keep the device for %d rows, and an image for %d", forText, forImage)
	}
	if mayJoin(image, text, 200) || !mayJoin(text, image, 200) {
		t.Error("text may join an image's pass, and not the other way round")
	}
}
