package main

import (
	"bufio"
	"context"
	"io"
	"math"
	"net/http"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/sapwood/sapwood"
	"github.com/sapwood/sapwood/internal/testkit/stub"
	"github.com/sapwood/sapwood/tree"
)

// The trials run on synctest's clock, so the scripted model can take its time.
const thinking = 3 * time.Second

// A literalist picks the description that an order equals, or else the last.
// A question mark makes it unsure.
type literalist struct{ sapwood.Chooser }

func (literalist) Decide(ctx context.Context, request sapwood.DecideRequest) (sapwood.Decision, error) {
	select {
	case <-time.After(thinking):
	case <-ctx.Done():
		return sapwood.Decision{}, ctx.Err()
	}
	return stub.Decider(func(text string, _ sapwood.Question) (string, float64) {
		option, isUnsure := strings.CutSuffix(text, "?")
		if isUnsure {
			return option, 0.6
		}
		return option, 1
	}).Decide(ctx, request)
}

// A room is a microphone and a recogniser, whose sound is one sample for each byte.
type room chan string

func (r room) Listen(ctx context.Context, report func(sapwood.Turn)) error {
	select {
	case words := <-r:
		turn := sapwood.Turn{Stage: sapwood.TurnEnded}
		for _, letter := range []byte(words) {
			turn.Audio.Samples = append(turn.Audio.Samples, float32(letter))
		}
		report(turn)
		<-ctx.Done()
	case <-ctx.Done():
	}
	return ctx.Err()
}

func (room) Transcribe(_ context.Context, request sapwood.TranscribeRequest) (transcript sapwood.Transcript, _ error) {
	for _, sample := range request.Audio.Samples {
		transcript.Text += string(rune(sample))
	}
	return transcript, nil
}

type trial struct {
	*robot
	t             *testing.T
	bt            *tree.Tree
	typed, spoken chan string
	log           strings.Builder
}

func try(t *testing.T, test func(*trial)) {
	synctest.Test(t, func(t *testing.T) {
		r := &trial{t: t, typed: make(chan string, 3), spoken: make(chan string, 1)}
		r.robot = &robot{model: literalist{}, screen: &r.log}
		r.bt = tree.New(r.tree(keyboard(r.typed), ears(room(r.spoken), room(nil))), nil)
		r.pass(time.Second)
		test(r)
		if t.Failed() {
			t.Log("\n" + r.log.String())
		}
	})
}

// pass ticks for a time, and returns on how many ticks the robot stood still.
func (r *trial) pass(duration time.Duration) (still int) {
	for range duration / period {
		if status, err := r.bt.Tick(r.t.Context()); status != tree.Running {
			r.t.Fatalf("the tick gave %v, %v", status, err)
		}
		if r.vx == 0 && r.vy == 0 {
			still++
		}
		time.Sleep(period)
	}
	return still
}

func (r *trial) mustBeAt(place spot) {
	r.t.Helper()
	if math.Hypot(r.x-place.x, r.y-place.y) > near || r.pass(period) != 1 {
		r.t.Errorf("the robot is at (%.2f, %.2f), and not at rest at %s", r.x, r.y, place.name)
	}
}

func TestPatrolGoesOnWhileTheModelThinks(t *testing.T) {
	try(t, func(r *trial) {
		r.typed <- "recharge"
		still := r.pass(thinking)
		if arrivals := strings.Count(r.log.String(), " at "); still != arrivals || r.longestGap != period || task.Get(r.bt.Board()) != "patrol" {
			t.Errorf("stood still for %d ticks, with %d arrivals and a gap of %v", still, arrivals, r.longestGap)
		}
		r.pass(10 * time.Second)
		r.mustBeAt(charger)
	})
}

func TestStopBrakesAtOnceAndCancelsEarlierOrders(t *testing.T) {
	try(t, func(r *trial) {
		r.typed <- "answer the door"   // the model is working on this one
		r.typed <- "go to the kitchen" // and this one is waiting
		r.typed <- "Whoa, STOP!"
		if still := r.pass(3 * period); still != 1 {
			t.Errorf("stood still for %d ticks, not from the third", still)
		}
		here := spot{"where it stopped", r.x, r.y}
		r.pass(10 * thinking)
		r.mustBeAt(here)

		r.typed <- "answer the door"
		r.pass(10 * time.Second)
		r.mustBeAt(door)
	})
}

func TestSpokenOrdersAreObeyedAndChatterIsNot(t *testing.T) {
	try(t, func(r *trial) {
		for _, words := range []string{"go to the kitchen", "[BLANK_AUDIO]", "nice weather"} {
			r.spoken <- words
			r.pass(10 * time.Second)
			r.mustBeAt(kitchen)
		}
		if shrugs := strings.Count(r.log.String(), "did not understand"); shrugs != 1 {
			t.Errorf("shrugged %d times", shrugs)
		}
		r.spoken <- "patrol the house"
		r.pass(2 * thinking)
		r.spoken <- "Stop."
		if still := r.pass(time.Second); still < 45 || still == 50 {
			t.Errorf("stood still for %d of 50 ticks", still)
		}
	})
}

func TestThePageShowsTheModelAtWork(t *testing.T) {
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	printed, screen := io.Pipe()
	typed := make(chan string, 1)
	typed <- "recharge"
	go func() {
		r := &robot{model: literalist{}, screen: screen}
		screen.CloseWithError(r.work(ctx, 0, true, func() tree.Node { return r.tree(keyboard(typed)) }))
	}()
	first, _ := bufio.NewReader(printed).ReadString('\n')
	ended := make(chan struct{})
	go func() { _, _ = io.Copy(io.Discard, printed); close(ended) }()
	defer func() { cancel(); <-ended }()

	request, _ := http.NewRequestWithContext(ctx, http.MethodGet, strings.TrimSpace(strings.TrimPrefix(first, "Watch at"))+"events", nil)
	page, err := http.DefaultClient.Do(request)
	if err != nil {
		t.Fatal(first, err)
	}
	defer page.Body.Close()
	for events := bufio.NewScanner(page.Body); !strings.Contains(events.Text(), `"calls":[{`); {
		if !events.Scan() {
			t.Fatal("the page showed no model call: ", events.Err())
		}
	}
}
