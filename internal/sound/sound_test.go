package sound

import (
	"context"
	"errors"
	"math"
	"math/rand/v2"
	"slices"
	"sync/atomic"
	"testing"
	"testing/synctest"

	"github.com/sapwood/sapwood"
)

// manual returns a player whose device takes sound only when the test does.
func manual(t *testing.T, stop func()) (player *Player, take func(n int) []int16) {
	t.Helper()
	player, err := NewPlayer(func(int, func([]int16)) (func(), error) { return stop, nil }, 1000)
	if err != nil {
		t.Fatal(err)
	}
	return player, func(n int) []int16 {
		out := slices.Repeat([]int16{-1}, n)
		player.fill(out)
		return out
	}
}

func TestClipsJoinWithNoGapWhateverTheBufferSize(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	player, take := manual(t, func() {})
	var want, got []int16
	for range 200 {
		clip := make([]int16, random.IntN(30))
		for i := range clip {
			clip[i] = int16(1 + random.IntN(1000))
		}
		want = append(want, clip...)
		player.Play(t.Context(), clip, nil)
	}
	for len(got) <= len(want) {
		got = append(got, take(1+random.IntN(50))...)
	}
	if !slices.Equal(got, append(want, make([]int16, len(got)-len(want))...)) {
		t.Error("the device did not get the clips and then silence")
	}
}

func TestCancellingSilencesTheNextBuffer(t *testing.T) {
	player, take := manual(t, func() {})
	ctx, cancel := context.WithCancel(t.Context())
	first, second := player.Play(ctx, []int16{1}, nil), player.Play(ctx, []int16{2, 2}, nil)
	player.Play(ctx, []int16{3}, nil)
	take(2)
	cancel()
	player.Play(t.Context(), []int16{4}, nil)
	if got := take(3); !slices.Equal(got, []int16{4, 0, 0}) || !first.Played() || second.Played() {
		t.Errorf("got %v; played: %v, %v", got, first.Played(), second.Played())
	}
}

func TestWaitOutlastsTheDevicesBuffer(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		player, take := manual(t, func() {})
		clip := player.Play(t.Context(), make([]int16, 10), nil)
		done := make(chan error, 1)
		go func() { done <- player.Wait(t.Context(), clip) }()
		take(10 + int(player.latency) - 1)
		if synctest.Wait(); len(done) > 0 {
			t.Fatal("returned while the clip was still in the device")
		}
		take(1)
		if err := <-done; err != nil {
			t.Error(err)
		}
	})
}

func TestUnpluggedDeviceHangsNeitherWaitNorClose(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		hang := make(chan struct{})
		defer close(hang)
		player, _ := manual(t, func() { <-hang })
		clip := player.Play(t.Context(), []int16{1}, nil)
		if err := player.Wait(t.Context(), clip); !errors.Is(err, ErrNoDevice) {
			t.Errorf("Wait: %v", err)
		}
		if err := player.Close(); !errors.Is(err, ErrNoDevice) {
			t.Errorf("Close: %v", err)
		}
		if err := player.Wait(t.Context(), clip); !errors.Is(err, sapwood.ErrClosed) {
			t.Errorf("Wait after Close: %v", err)
		}
	})
}

func TestHeldClipWaitsAndLosesNothing(t *testing.T) {
	player, take := manual(t, func() {})
	var hold atomic.Bool
	player.Play(t.Context(), []int16{1, 2, 3}, &hold)
	got := take(1)
	hold.Store(true)
	got = append(got, take(2)...)
	hold.Store(false)
	if got = append(got, take(3)...); !slices.Equal(got, []int16{1, 0, 0, 2, 3, 0}) {
		t.Errorf("got %v", got)
	}
}

func TestDeviceOfAnotherRateGetsTheSameTone(t *testing.T) {
	tone := func(i, rate int) float64 { return math.Sin(2*math.Pi*7000*float64(i)/float64(rate)) / 2 }
	made := 0
	fill, err := Filling(22050, func(samples []int16) {
		for i := range samples {
			samples[i], made = int16(tone(made, 22050)*(1<<15)), made+1
		}
	})(48000, 1)
	if err != nil {
		t.Fatal(err)
	}
	random, got := rand.New(rand.NewPCG(1, 2)), []float32(nil)
	for len(got) < 48000 {
		buffer := make([]float32, 1+random.IntN(2000))
		fill(buffer)
		got = append(got, buffer...)
	}
	for i := 200; i < len(got); i++ {
		if math.Abs(float64(got[i])-tone(i, 48000)) > 0.001 {
			t.Fatalf("sample %d is %v, want %v", i, got[i], tone(i, 48000))
		}
	}
}

func TestUnpluggedMicrophoneHangsNeitherReadNorClose(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		hang := make(chan struct{})
		defer close(hang)
		recorder, _ := NewRecorder(func(int, func([]float32)) (func(), error) { return func() { <-hang }, nil }, 1000)
		for range 100 {
			recorder.take(make([]float32, 1000))
		}
		if samples, err := recorder.Read(t.Context(), nil); err != nil || len(samples) > backlogSeconds*1000 {
			t.Errorf("the backlog was %d samples: %v", len(samples), err)
		}
		if _, err := recorder.Read(t.Context(), nil); !errors.Is(err, ErrNoDevice) {
			t.Errorf("Read: %v", err)
		}
		if err := recorder.Close(); !errors.Is(err, ErrNoDevice) {
			t.Errorf("Close: %v", err)
		}
	})
}
