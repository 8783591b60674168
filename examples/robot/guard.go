package main

import (
	"time"

	"github.com/sapwood/sapwood"
	"github.com/sapwood/sapwood/tree"
	"github.com/sapwood/sapwood/tree/agent"
)

var view = tree.NewKey[sapwood.Image]("view", "the camera's newest frame")

const (
	longestFrameGap = time.Second
	sureOfNoHazard  = 0.7
)

// A guard lets the robot drive only while a vision model sees no hazard.
type guard struct {
	camera
	model  sapwood.Chooser
	hazard string        // a question whose answer must be no
	maxAge time.Duration // of that answer, from when its frame was replaced

	shown *shot  // the frame on the blackboard
	told  string // what it last printed
}

// guarded runs a drive while the way is clear, and otherwise halts it, which brakes. The way is not
// clear if the frames have stopped, the model is late or unsure, or it sees the hazard.
func (r *robot) guarded(drive tree.Node) tree.Node {
	g := r.guard
	if g == nil {
		return drive
	}
	tell := func(news string) {
		if news != g.told {
			r.say("guard: %s", news)
		}
		g.told = news
	}
	refuse := func(reason string) tree.Node {
		return tree.Action(reason, func(*tree.Place) (tree.Status, error) {
			tell("holds, since " + reason)
			return tree.Failure, nil
		})
	}
	hazard := agent.AskWith("hazard", g.model, agent.Inquiry{Image: view, Question: g.hazard, Threshold: sureOfNoHazard, MaxAge: g.maxAge})
	hazard = hazard.Guard(func(place *tree.Place) (tree.Status, error) {
		if place.Status() == tree.Running {
			tell("holds, since the model has no recent answer")
		}
		return tree.Idle, nil
	})
	noHazard := tree.Fallback("no hazard", tree.Inverter("", hazard), refuse("the answer is yes"))
	return tree.ReactiveFallback("guard",
		tree.ReactiveSequence("while the way is clear",
			tree.Fallback("camera works", tree.Condition("new frame", g.showFrame), refuse("there is no new frame")),
			agent.IfUnsure("sure", noHazard, refuse("the model is unsure")),
			tree.AlwaysSuccess("clear").After(func(*tree.Place, tree.Status) { tell("the way is clear") }),
			drive,
		),
		tree.Action("hold", func(*tree.Place) (tree.Status, error) { return tree.Running, nil }),
	)
}

// showFrame puts the newest frame on the blackboard, and reports whether it is recent. MaxAge alone
// would not do: the answer about a camera's last frame stays good, since nothing replaces that frame.
func (g *guard) showFrame(place *tree.Place) bool {
	newest := g.newest.Load()
	if newest == nil || place.Now().Sub(newest.taken) > longestFrameGap {
		return false
	}
	if newest != g.shown {
		view.Set(place.Board(), newest.image)
		g.shown = newest
	}
	return true
}
