package audio

// #include <stdlib.h>
import "C"

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"
	"unsafe"

	"github.com/gen2brain/malgo"

	"github.com/sapwood/sapwood/internal/sound"
)

const (
	// A microphone hands over its sound often, and keeps much if it cannot.
	capturePeriod  = 16 * time.Millisecond
	capturePeriods = 64
)

// realBackends leaves out miniaudio's null backend, which its own list ends
// with, and which would make a machine with no sound seem to play.
var realBackends = []malgo.Backend{malgo.BackendPulseaudio, malgo.BackendAlsa, malgo.BackendJack, malgo.BackendCoreaudio}

// Speaker returns the playback device of that name, or the default one for "".
func Speaker(name string) sound.Output {
	if room := sound.RoomNamed(name); room != nil {
		return room.Output
	}
	return output(realBackends, name)
}

// Microphone returns the capture device of that name, or the default one for "".
// The channel is as in [sound.Taking].
func Microphone(name string, channel int) sound.Input {
	if room := sound.RoomNamed(name); room != nil {
		return room.Microphone(channel)
	}
	return input(realBackends, name, channel)
}

func output(backends []malgo.Backend, name string) sound.Output {
	return func(rate int, fill func([]int16)) (func(), error) {
		return open(backends, malgo.Playback, name, sound.Filling(rate, fill))
	}
}

func input(backends []malgo.Backend, name string, channel int) sound.Input {
	return func(rate int, take func([]float32)) (func(), error) {
		return open(backends, malgo.Capture, name, sound.Taking(rate, channel, take))
	}
}

// List returns the devices of the first sound system that has any.
func List() []sound.Listing { return list(realBackends) }

func list(backends []malgo.Backend) (all []sound.Listing) {
	for system := range systems(backends) {
		for _, kind := range []malgo.DeviceType{malgo.Capture, malgo.Playback} {
			for _, device := range system.devices(kind) {
				all = append(all, sound.Listing{Name: device.Name(), Microphone: kind == malgo.Capture, Default: device.IsDefault != 0})
			}
		}
		if system.close(); len(all) > 0 {
			break
		}
	}
	return all
}

// A system is a backend that has loaded.
type system struct {
	*malgo.AllocatedContext
	backend malgo.Backend
}

// systems loads each backend in turn, for the caller to close.
func systems(backends []malgo.Backend) func(func(system) bool) {
	return func(yield func(system) bool) {
		quiet()
		for _, backend := range backends {
			loaded, err := malgo.InitContext([]malgo.Backend{backend}, malgo.ContextConfig{}, nil)
			if err == nil && !yield(system{loaded, backend}) {
				return
			}
		}
	}
}

func (s system) devices(kind malgo.DeviceType) []malgo.DeviceInfo {
	devices, _ := s.Devices(kind) // a backend that cannot list has none
	return devices
}

func (s system) close() {
	_ = s.Uninit()
	s.Free()
}

// open starts the named device, or the default one for "". It returns what stops it.
func open(backends []malgo.Backend, kind malgo.DeviceType, name string, handle sound.Handler) (stop func(), err error) {
	var names []string // of the first system that has any, as in List
	found := false
	// A backend can load and still have no device, so each is tried to the end.
	for system := range systems(backends) {
		id, listed := find(system.devices(kind), name)
		if len(names) == 0 {
			names = listed
		}
		if several := holding(listed, name); name != "" && id == nil && len(several) > 1 && !found {
			system.close()
			return nil, fmt.Errorf("%w named %q, which is a part of several names; choose one of %q", sound.ErrNoDevice, name, several)
		}
		if name == "" || id != nil {
			found = true
			device, err := system.start(kind, id, handle)
			if err == nil {
				return func() { device.Uninit(); system.close() }, nil
			}
			// The handler's refusal is final: another backend would give the same device's channels mixed.
			if !errors.Is(err, errUnusable) {
				system.close()
				return nil, err
			}
		}
		system.close()
	}
	switch none := name == "" || len(names) == 0; {
	case none && kind == malgo.Capture:
		return nil, fmt.Errorf("%w: PulseAudio, ALSA and JACK have no microphone; connect one", sound.ErrNoDevice)
	case none:
		return nil, fmt.Errorf("%w: PulseAudio, ALSA and JACK have nothing to play on; connect a speaker, or write WAV files", sound.ErrNoDevice)
	case found:
		return nil, fmt.Errorf("%w: %q does not open; close the program that holds it, or choose another", sound.ErrNoDevice, name)
	}
	return nil, fmt.Errorf("%w named %q; choose one of %q", sound.ErrNoDevice, name, names)
}

// find returns the id of the named device, if any, and the names of all.
func find(devices []malgo.DeviceInfo, name string) (id *malgo.DeviceID, names []string) {
	for _, device := range devices {
		names = append(names, device.Name())
	}
	if i := match(names, name); name != "" && i >= 0 {
		id = &devices[i].ID
	}
	return id, names
}

// match returns the index of name, or else of the only name that holds it in any
// case, or else -1.
func match(names []string, name string) int {
	if i := slices.Index(names, name); i >= 0 {
		return i
	}
	if holders := holding(names, name); len(holders) == 1 {
		return slices.Index(names, holders[0])
	}
	return -1
}

func holding(names []string, part string) []string {
	return slices.DeleteFunc(slices.Clone(names), func(whole string) bool {
		return !strings.Contains(strings.ToLower(whole), strings.ToLower(strings.TrimSpace(part)))
	})
}

// errUnusable is for a device that a backend cannot start.
var errUnusable = errors.New("the device does not start")

func (s system) start(kind malgo.DeviceType, id *malgo.DeviceID, handle sound.Handler) (*malgo.Device, error) {
	if kind == malgo.Capture && s.backend == malgo.BackendPulseaudio {
		s.keepLayout()
	}
	config := s.configure(kind)
	if id != nil {
		pointer := id.Pointer() // a copy in C's memory
		defer C.free(pointer)
		config.Playback.DeviceID, config.Capture.DeviceID = pointer, pointer
	}
	var each func([]float32) // set before the device starts, as channels is
	channels := 1
	device, err := malgo.InitDevice(s.Context, config, malgo.DeviceCallbacks{
		Data: func(samples, recorded []byte, frames uint32) {
			if kind == malgo.Capture {
				samples = recorded
			}
			if len(samples) > 0 {
				each(unsafe.Slice((*float32)(unsafe.Pointer(unsafe.SliceData(samples))), int(frames)*channels))
			}
		},
	})
	if err != nil {
		return nil, errUnusable
	}
	if kind == malgo.Capture {
		channels = int(device.CaptureChannels())
	}
	if each, err = handle(int(device.SampleRate()), channels); err != nil {
		device.Uninit()
		return nil, err
	}
	if err := device.Start(); err != nil {
		device.Uninit()
		return nil, errUnusable
	}
	return device, nil
}

func (s system) configure(kind malgo.DeviceType) malgo.DeviceConfig {
	period, periods := sound.Latency/3, 3
	if kind == malgo.Capture {
		period, periods = capturePeriod, capturePeriods
	} else if s.backend == malgo.BackendPulseaudio {
		period = sound.Latency // miniaudio has it keep only one period filled
	}
	config := malgo.DefaultDeviceConfig(kind)
	config.PeriodSizeInMilliseconds, config.Periods = uint32(period.Milliseconds()), uint32(periods)
	config.NoFixedSizedCallback = 1 // which would hold one more period
	config.Playback.Format, config.Playback.Channels = malgo.FormatF32, 1
	config.Capture.Format, config.Capture.Channels = malgo.FormatF32, 0 // as many as it has
	config.Alsa.NoMMap = 1                                              // ALSA's plugins for sound servers lack it
	config.Pulse.StreamNamePlayback, config.Pulse.StreamNameCapture = "Sapwood", "Sapwood"
	return config
}
