package main

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"math"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/sapwood/sapwood/cgo/audio"
	"github.com/sapwood/sapwood/internal/sound"
)

// addMicrophone adds one whose channels carry a tone, each at its own level.
func (s soundServer) addMicrophone(name, layout string, levels ...float64) {
	channels := fmt.Sprint("channels=", len(levels))
	s.control("load-module", "module-null-sink", "sink_name="+name, "rate=16000", channels, "channel_map="+layout, "norewinds=1", "sink_properties=device.description="+name)
	var period []byte
	for frame := range 40 {
		for _, level := range levels {
			sample := level * math.Sin(2*math.Pi*float64(frame)/40)
			period = binary.LittleEndian.AppendUint16(period, uint16(int16(sample*math.MaxInt16)))
		}
	}
	player := exec.Command("pacat", "--device="+name, "--rate=16000", "--format=s16le", "--"+channels, "--channel-map="+layout)
	player.Stdin = bytes.NewReader(bytes.Repeat(period, 400*60))
	s.background(player)
}

// level returns the peak of what is recorded, once there has been sound for a while.
func (s soundServer) level(name string, channel int) float64 {
	recorder, err := sound.NewRecorder(audio.Microphone(name, channel), 16000)
	if err != nil {
		s.Fatal(err)
	}
	defer recorder.Close()
	var samples []float32
	for waited := 0; len(samples) < 2400; {
		if samples, err = recorder.Read(s.Context(), samples); err != nil {
			s.Fatal(err)
		}
		if waited < 10*16000 && len(samples) > 0 && slices.Max(samples) == 0 {
			waited += len(samples)
			samples = samples[:0]
		}
	}
	return float64(slices.Max(samples[1200:]))
}

func TestMicrophonesChannelsAreNeitherCancelledNorMixedUp(t *testing.T) {
	server := startSoundServer(t)
	server.addMicrophone("opposed", "front-left,front-right", 0.4, -0.4)
	server.addMicrophone("surround", "front-left,front-right,rear-left,rear-right,front-center,lfe", 0.1, 0.2, 0.3, 0.4, 0.5, 0.9)
	server.addMicrophone("numbered", "aux0,aux1,aux2,aux3", 0.1, 0.2, 0.3, 0.9)
	for _, c := range []struct {
		name    string
		channel int
		want    float64
	}{
		{"opposed", 0, 0.4}, {"surround", 0, 0.1}, {"surround", 3, 0.3}, {"surround", 6, 0.9}, {"numbered", 0, 0.1}, {"numbered", 2, 0.2},
	} {
		if got := server.level(c.name, c.channel); math.Abs(got-c.want) > 0.005 {
			t.Errorf("channel %d of %s is at %.3f, want %v", c.channel, c.name, got, c.want)
		}
	}
	if _, errs := execute(t, 1, "", "chat", "--listen", "--mute", "--microphone", "surround", "--channel", "7"); !strings.Contains(errs, "no channel 7; choose from 1 to 6") {
		t.Errorf("it said %q", errs)
	}
}
