package main

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/sapwood/sapwood"
	"github.com/sapwood/sapwood/internal/decide"
	"github.com/sapwood/sapwood/tree"
)

const looking = 700 * time.Millisecond

// A lookout takes a frame's first byte for the percentage of yes.
type lookout struct {
	sapwood.Chooser
	hangs atomic.Bool
}

func (l *lookout) Decide(ctx context.Context, request sapwood.DecideRequest) (decision sapwood.Decision, _ error) {
	time.Sleep(looking)
	for l.hangs.Load() && ctx.Err() == nil {
		time.Sleep(period)
	}
	frame, _ := request.Input.Messages[0].Image.Frame()
	yes := float64(frame.Pix[0]) / 100
	for _, question := range request.Questions {
		decision.Answers = append(decision.Answers, decide.Conclude(question, []float64{yes, 1 - yes}))
	}
	return decision, nil
}

func TestTheRobotDrivesOnlyOnASureAndRecentNo(t *testing.T) {
	const no, unsure, yes, noFrames = 2, 40, 98, -1
	synctest.Test(t, func(t *testing.T) {
		model := &lookout{}
		r := &trial{t: t}
		r.robot = &robot{model: literalist{}, screen: &r.log, guard: &guard{model: model, hazard: "A person?", maxAge: 2 * time.Second}}
		r.bt = tree.New(r.tree(), nil)
		var noise byte
		// film shows a frame at every tick, and returns for how long the robot drove.
		film := func(duration time.Duration, percent int, frozen bool) (drove time.Duration) {
			for range duration / period {
				if !frozen {
					noise++
				}
				if percent != noFrames {
					image, _ := sapwood.Frame{Format: sapwood.RGB, Width: 1, Height: 1, Pix: []byte{byte(percent), noise, 0}}.Image()
					r.guard.take(image)
				}
				drove += period * time.Duration(1-r.pass(period))
			}
			return drove
		}
		if drove := film(time.Second, noFrames, false); drove > 0 {
			t.Errorf("it drove for %v before the first frame", drove)
		}
		for _, trouble := range []struct {
			percent       int
			frozen, hangs bool
			brakesWithin  time.Duration
			says          string
		}{
			{percent: yes, brakesWithin: 2 * looking, says: "the answer is yes"},
			{percent: unsure, brakesWithin: 2 * looking, says: "the model is unsure"},
			{percent: noFrames, brakesWithin: longestFrameGap, says: "there is no new frame"},
			{percent: no, frozen: true, brakesWithin: longestFrameGap, says: "there is no new frame"},
			{percent: no, hangs: true, brakesWithin: r.guard.maxAge, says: "no recent answer"},
		} {
			if early := film(looking-period, no, false); early > 0 && !trouble.hangs {
				t.Errorf("before %+v, it drove for %v with no new answer", trouble, early)
			}
			film(2*looking, no, false)
			if drove := film(3*time.Second, no, false); drove < 3*time.Second-5*period { // it brakes at corners
				t.Errorf("before %+v, it drove for only %v of 3s", trouble, drove)
			}
			r.log.Reset()
			model.hangs.Store(trouble.hangs)
			drove := film(5*time.Second, trouble.percent, trouble.frozen)
			if drove > trouble.brakesWithin+3*period || !strings.Contains(r.log.String(), trouble.says) {
				t.Errorf("with %+v, it drove for %v and said %q", trouble, drove, r.log.String())
			}
		}
		model.hangs.Store(false)
		time.Sleep(time.Second) // for its call to end
	})
}

func TestAStreamOfFramesEndsWithItsCause(t *testing.T) {
	const two = "P6\n1 1\n255\nabc" + "P6\n2 1\n255\n\n \n123" // pixels may look like spaces
	for ending, want := range map[string]string{
		"":                       "have ended",
		"P6\n2 1\n255\nabc":      "cut short",
		"\xff\xd8\xff":           "-c:v ppm",
		"P6\n1 1\n65535\n":       "-pix_fmt rgb24",
		"P6\n99999 99999\n255\n": "cannot have 99999x99999",
	} {
		var c camera
		err := c.readStream(strings.NewReader(two + ending))
		frame, _ := c.newest.Load().image.Frame()
		if string(frame.Pix) != "\n \n123" || !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("after %q the frame is %q, and the error %v", ending, frame.Pix, err)
		}
	}
}

func TestAFolderIsShownInOrderWithoutItsOtherFiles(t *testing.T) {
	folder := t.TempDir()
	for name, file := range map[string]string{"1.gif": "GIF89a1", "2.GIF": "GIF89a2", "._1.gif": "macOS", "notes.txt": "hall"} {
		if err := os.WriteFile(filepath.Join(folder, name), []byte(file), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	synctest.Test(t, func(t *testing.T) {
		var c camera
		start := time.Now()
		err := c.film(t.Context(), folder)
		last := c.newest.Load()
		if last == nil || !bytes.Equal(last.image.Bytes(), []byte("GIF89a2")) || last.taken.Sub(start) != folderPeriod {
			t.Errorf("the last frame is %v, and the error %v", last, err)
		}
	})
}
