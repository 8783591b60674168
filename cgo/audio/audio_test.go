package audio

import (
	"errors"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/gen2brain/malgo"
	"golang.org/x/sync/errgroup"

	"github.com/sapwood/sapwood/internal/sound"
)

// nullBackend takes sound in real time. malgo.BackendNull has the wrong value.
var nullBackend = []malgo.Backend{14}

func TestDeviceRunsAtTheCallersRateInMono(t *testing.T) {
	for _, rate := range []int{16000, 22050} {
		began := time.Now()
		player, err := sound.NewPlayer(output(nullBackend, ""), rate)
		if err != nil {
			t.Fatal(err)
		}
		if err := errors.Join(player.Wait(t.Context(), player.Play(t.Context(), make([]int16, rate), nil)), player.Close()); err != nil {
			t.Fatal(err)
		}
		// Only a lower bound, which no load on the machine can break.
		if took := time.Since(began); took < 900*time.Millisecond {
			t.Errorf("a second at %d Hz lasted %v", rate, took)
		}
	}
}

func TestManyOpensAndClosesDoNotHang(t *testing.T) {
	var cycles errgroup.Group
	cycles.SetLimit(10)
	for range 500 {
		cycles.Go(func() error {
			player, err := sound.NewPlayer(output(nullBackend, ""), 22050)
			if err != nil {
				return err
			}
			player.Play(t.Context(), make([]int16, 22050), nil)
			recorder, err := sound.NewRecorder(input(nullBackend, "", 0), 16000)
			if err != nil {
				return errors.Join(err, player.Close())
			}
			return errors.Join(player.Close(), recorder.Close())
		})
	}
	if err := cycles.Wait(); err != nil {
		t.Error(err)
	}
}

func TestDeviceIsChosenByListedName(t *testing.T) {
	const listed = "NULL Playback Device"
	if _, err := sound.NewPlayer(output(slices.Repeat(nullBackend, 2), "kitchen"), 22050); !errors.Is(err, sound.ErrNoDevice) || strings.Count(err.Error(), listed) != 1 {
		t.Errorf("an unknown name gave %v", err)
	}
	player, err := sound.NewPlayer(output(nullBackend, listed), 22050)
	if err != nil {
		t.Fatal(err)
	}
	if err := player.Close(); err != nil {
		t.Error(err)
	}
}

func TestMicrophoneIsChosenByListedNameOrPartOfIt(t *testing.T) {
	listed := list(nullBackend)
	if len(listed) != 2 || !listed[0].Microphone || listed[1].Microphone {
		t.Fatalf("listed %v", listed)
	}
	if _, err := sound.NewRecorder(input(nullBackend, "kitchen", 0), 16000); !errors.Is(err, sound.ErrNoDevice) || !strings.Contains(err.Error(), listed[0].Name) {
		t.Errorf("an unknown name gave %v", err)
	}
	for _, name := range []string{listed[0].Name, "capture "} {
		recorder, err := sound.NewRecorder(input(nullBackend, name, 0), 16000)
		if err != nil {
			t.Fatal(err)
		}
		var samples []float32
		for len(samples) == 0 && err == nil {
			samples, err = recorder.Read(t.Context(), nil)
		}
		if err := errors.Join(err, recorder.Close()); err != nil {
			t.Error(err)
		}
	}
	if i := match([]string{"USB left", "USB right"}, "usb"); i >= 0 {
		t.Errorf("a part of two names chose %d", i)
	}
}
