package speech

import (
	"context"
	"errors"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/sapwood/sapwood"
	"github.com/sapwood/sapwood/cgo/audio"
	"github.com/sapwood/sapwood/internal/sound"
	"github.com/sapwood/sapwood/internal/sound/resample"
)

func listenerIn(t *testing.T, room *sound.Room, options ListenerOptions) *Listener {
	t.Helper()
	t.Cleanup(room.Close)
	options.Device = room.Name
	listener, err := OpenListener(t.Context(), &options)
	must(t, err)
	t.Cleanup(func() { must(t, listener.Close()) })
	return listener
}

func TestOwnVoiceIsNoTurnAndAPersonsIs(t *testing.T) {
	voice, room := steadyVoice(t), sound.OpenRoom()
	rate, samples := synthesize(t, voice, "Open the door.")
	words, err := resample.All(sound.AppendFloats(nil, samples), rate, sound.RoomRate)
	must(t, err)
	speaker := speakerOf(t, voice, audio.Speaker(room.Name), "")
	listener := listenerIn(t, room, ListenerOptions{Speaker: speaker})
	room.Say([]float32{0.001}) // or a slow synthesis would make the microphone seem muted
	ctx, cancel := context.WithTimeout(t.Context(), 4*time.Minute)
	defer cancel()

	var asked atomic.Bool
	go func() {
		_, _ = speaker.Speak(t.Context(), sapwood.SpeakRequest{Text: "The old bridge was built of stone. It has stood for six hundred years."})
		for end, _ := room.Played(); t.Context().Err() == nil; time.Sleep(10 * time.Millisecond) {
			if now, _ := room.Played(); len(now) > len(end)+3*sound.RoomRate/2 {
				break
			}
		}
		asked.Store(true)
		room.Say(words)
	}()
	var heard sapwood.Audio
	err = listener.Listen(ctx, func(turn sapwood.Turn) {
		if turn.Stage == sapwood.TurnEnded && len(turn.Audio.Samples) > 0 {
			heard = turn.Audio
			must(t, listener.Close()) // from a handler, which must not deadlock
		}
	})
	if !errors.Is(err, sapwood.ErrClosed) || !asked.Load() || listener.WhyHalfDuplex() != "" || len(heard.Samples) < len(words)/2 || len(heard.Samples) > 2*len(words) {
		t.Errorf("heard %v (after the person spoke: %t), then %v", heard, asked.Load(), err)
	}
}

func TestSilentMicrophoneIsReportedOnceAndAnUnpluggedOneIsOpenedAgain(t *testing.T) {
	room := sound.OpenRoom()
	listener := listenerIn(t, room, ListenerOptions{})
	listen := func(ctx context.Context) error {
		return listener.Listen(ctx, func(turn sapwood.Turn) { t.Errorf("heard %v", turn) })
	}
	if err := listen(t.Context()); !errors.Is(err, ErrSilent) {
		t.Errorf("zeros gave %v", err)
	}
	room.Close()
	if err := listen(t.Context()); !errors.Is(err, ErrNoDevice) || !strings.Contains(err.Error(), "microphone") {
		t.Errorf("unplugging gave %v", err)
	}
	listener.input = func(int, func([]float32)) (func(), error) { return nil, errors.ErrUnsupported }
	if err := listen(t.Context()); !errors.Is(err, errors.ErrUnsupported) {
		t.Errorf("the next call gave %v", err)
	}
}

func TestWithoutTheCancellerItIsHalfDuplexAndSaysWhy(t *testing.T) {
	t.Setenv("SAPWOOD_SPEEXDSP", filepath.Join(t.TempDir(), "gone.so"))
	room := sound.OpenRoom()
	listener := listenerIn(t, room, ListenerOptions{Speaker: speakerOf(t, open(t, oneSpeaker, nil), audio.Speaker(room.Name), "")})
	if why := listener.WhyHalfDuplex(); !strings.Contains(why, "gone.so") || !strings.Contains(why, "setup-speech") {
		t.Errorf("got %q", why)
	}
}

func TestListenerNamesWhatIsWrong(t *testing.T) {
	if _, err := OpenListener(t.Context(), &ListenerOptions{Silence: 700}); err == nil || !strings.Contains(err.Error(), "700ns") {
		t.Errorf("a silence with no unit gave %v", err)
	}
	t.Setenv("SAPWOOD_SILERO", filepath.Join(t.TempDir(), "gone.onnx"))
	if _, err := OpenListener(t.Context(), nil); !errors.Is(err, ErrNoLibraries) || !strings.Contains(err.Error(), "Silero") {
		t.Errorf("no detector gave %v", err)
	}
}

func TestHeldSpeechIsMadeButNotPlayedOrSaved(t *testing.T) {
	var d device
	for _, output := range []sound.Output{d.open, nil} {
		var hold atomic.Bool
		hold.Store(true)
		folder, ready, done := t.TempDir(), make(chan struct{}), make(chan sapwood.Speech)
		speaker := speakerOf(t, open(t, oneSpeaker, nil), output, folder)
		ctx, cancel := context.WithCancel(t.Context())
		go func() {
			said, _ := speaker.Speak(ctx, sapwood.SpeakRequest{Text: "One. Two.", Hold: &hold, OnSound: func() { close(ready) }})
			done <- said
		}()
		<-ready
		sound := slices.Concat(d.take(sentenceSamples), d.take(sentenceSamples))
		cancel()
		said := <-done
		if files, _ := filepath.Glob(filepath.Join(folder, "*")); said.Text != "" || audible(sound) || len(files) > 0 {
			t.Errorf("it said %q, and left %v", said.Text, files)
		}
	}
}
