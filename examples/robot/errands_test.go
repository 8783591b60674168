package main

import (
	"strings"
	"testing"
	"time"

	"github.com/sapwood/sapwood/tree"
	"github.com/sapwood/sapwood/tree/dialog"
)

func tryErrands(t *testing.T, test func(*trial)) {
	try(t, func(r *trial) {
		if err := r.bt.Halt(); err != nil {
			t.Fatal(err)
		}
		r.body = body{}
		channel := dialog.Channel{Lines: r.typed, OnNotice: func(string) {}}
		r.bt = tree.New(r.errands(channel), nil)
		test(r)
	})
}

func TestAStopPreemptsAnErrandAndThoseThatWait(t *testing.T) {
	tryErrands(t, func(r *trial) {
		r.typed <- "someone is knocking"
		r.pass(time.Second)
		r.typed <- "go to the kitchen" // the model is working on this one
		if still := r.pass(time.Second); still > 0 {
			t.Errorf("stood still for %d ticks on the way", still)
		}
		r.typed <- "STOP!"
		if still := r.pass(period); still != 1 {
			t.Error("did not brake on the tick of the stop")
		}
		here := spot{"where it stopped", r.x, r.y}
		r.pass(10 * thinking)
		r.mustBeAt(here)
	})
}

func TestAStopInOtherWordsTakesOneDecision(t *testing.T) {
	tryErrands(t, func(r *trial) {
		r.typed <- "someone is knocking"
		r.pass(time.Second)
		r.typed <- "stand still"
		r.pass(thinking + 3*period)
		if r.pass(time.Second) != 50 || strings.Contains(r.log.String(), "at the door") {
			t.Error("it drove on")
		}
	})
}

func TestErrandsWaitTheirTurnAndAGuessIsConfirmed(t *testing.T) {
	tryErrands(t, func(r *trial) {
		r.typed <- "someone is knocking"
		r.typed <- "go to the kitchen?"
		r.pass(20 * time.Second)
		r.mustBeAt(door)
		r.typed <- "yes"
		r.pass(10 * time.Second)
		r.mustBeAt(kitchen)
	})
}
