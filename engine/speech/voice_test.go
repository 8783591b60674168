package speech

import (
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/sapwood/sapwood"
	"github.com/sapwood/sapwood/internal/sound/voices"
	"github.com/sapwood/sapwood/internal/testkit/tinymodel"
)

// These voices say every phrase as a second of a tone.
const (
	oneSpeaker   = "testdata/one-speaker.onnx"   // 16,000 Hz
	fourSpeakers = "testdata/four-speakers.onnx" // 22,050 Hz

	sentenceSamples = 16000 + 16000/5 // of oneSpeaker, with the pause
)

func open(t testing.TB, name string, options *VoiceOptions) *Voice {
	t.Helper()
	voice, err := OpenVoice(t.Context(), name, options)
	must(t, err)
	t.Cleanup(func() { must(t, voice.Close()) })
	return voice
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func readWAV(t testing.TB, path string) (rate int, samples []int16) {
	t.Helper()
	data, err := os.ReadFile(path)
	must(t, err)
	samples = make([]int16, binary.LittleEndian.Uint32(data[40:])/2)
	_, err = binary.Decode(data[44:], binary.LittleEndian, samples)
	must(t, err)
	return int(binary.LittleEndian.Uint32(data[24:])), samples
}

func synthesize(t testing.TB, voice *Voice, text string) (rate int, samples []int16) {
	t.Helper()
	path := filepath.Join(t.TempDir(), "out.wav")
	must(t, voice.WriteWAV(t.Context(), path, text))
	return readWAV(t, path)
}

func TestRealVoiceSaysTheWordsAndNotTheMarkup(t *testing.T) {
	voice := open(t, "", nil)
	for text, seconds := range map[string][2]float64{
		"The quick brown fox jumps over the lazy dog. It costs $5.20.": {4, 8},
		"**Ready** 😀": {0.4, 1.5},
	} {
		rate, samples := synthesize(t, voice, text)
		var energy float64
		for _, sample := range samples {
			energy += float64(sample) * float64(sample)
		}
		length, loudness := float64(len(samples))/float64(rate), math.Sqrt(energy/float64(len(samples)))
		if rate != 22050 || length < seconds[0] || length > seconds[1] || loudness < 1000 || loudness > 12000 {
			t.Errorf("%q: %.1f s at %d Hz, RMS %.0f", text, length, rate, loudness)
		}
	}
}

func TestRateSpeakerAndSpeedReachTheGraph(t *testing.T) {
	for _, c := range []struct {
		name         string
		options      VoiceOptions
		rate, cycles int
		seconds      float64
	}{
		{oneSpeaker, VoiceOptions{Speaker: "0"}, 16000, 200, 1.2},
		{fourSpeakers, VoiceOptions{}, 22050, 200, 1.2},
		{fourSpeakers, VoiceOptions{Speaker: "3"}, 22050, 500, 1.2},
		{fourSpeakers, VoiceOptions{Speaker: "high", Speed: 2}, 22050, 200, 0.7},
	} {
		rate, samples := synthesize(t, open(t, c.name, &c.options), "a")
		cycles := 0
		for i := 1; i < len(samples); i++ {
			if samples[i-1] <= 0 && samples[i] > 0 {
				cycles++
			}
		}
		if rate != c.rate || cycles != c.cycles || math.Abs(float64(len(samples))/float64(rate)-c.seconds) > 1e-3 {
			t.Errorf("%+v: got %d cycles in %d samples at %d Hz", c, cycles, len(samples), rate)
		}
	}
}

// edited copies fourSpeakers, with a change to its graph or its settings.
func edited(t *testing.T, old, replacement string) string {
	path := filepath.Join(t.TempDir(), "my voice.onnx")
	for _, suffix := range []string{"", ".json"} {
		data, err := os.ReadFile(fourSpeakers + suffix)
		must(t, err)
		must(t, os.WriteFile(path+suffix, bytes.Replace(data, []byte(old), []byte(replacement), 1), 0o666))
	}
	return path
}

func TestSettingsMayBeSavedOnWindows(t *testing.T) {
	if rate := open(t, edited(t, `{"audio"`, "\ufeff{\r\n\"audio\""), nil).SampleRate(); rate != 22050 {
		t.Errorf("got %d Hz", rate)
	}
}

func TestPhonemeTypeMayHavePythonsSpelling(t *testing.T) {
	for _, spelling := range []string{"PhonemeType.ESPEAK", "PhonemeType.TEXT"} {
		voice := open(t, edited(t, `"audio"`, `"phoneme_type": "`+spelling+`", "audio"`), nil)
		if _, samples := synthesize(t, voice, "a"); len(samples) == 0 {
			t.Errorf("%s said nothing", spelling)
		}
	}
}

func TestDamagedDownloadOfAVoiceIsRefused(t *testing.T) {
	const name = "en_US-tiny-low"
	for _, suffix := range []string{".onnx", ".onnx.json"} {
		file := "en/en_US/tiny/low/" + name
		snapshot := tinymodel.InHubCache(t, voices.Repository, map[string]string{file + ".onnx": oneSpeaker, file + ".onnx.json": oneSpeaker + ".json"})
		open(t, name, nil)
		tinymodel.Damage(t, filepath.Join(snapshot, file+suffix))
		if _, err := OpenVoice(t.Context(), name, nil); err == nil || !strings.Contains(err.Error(), `"sapwood pull --update `+name+`"`) {
			t.Errorf("%s: got %v", suffix, err)
		}
	}
}

func TestBadVoiceIsOneLineThatNamesTheCause(t *testing.T) {
	alone := edited(t, "", "")
	must(t, os.Remove(alone+".json"))
	for _, c := range []struct {
		name    string
		options VoiceOptions
		want    string
	}{
		{fourSpeakers, VoiceOptions{Speaker: "9"}, "from 0 to 3, or a name such as high"},
		{oneSpeaker, VoiceOptions{Speaker: "1"}, "only speaker 0"},
		{oneSpeaker, VoiceOptions{Speed: math.NaN()}, "from 0.25 to 4"},
		{oneSpeaker, VoiceOptions{Threads: -1}, "threads"},
		{"ljspeech", VoiceOptions{}, "such as en_US-ljspeech-medium"},
		{"absent.onnx", VoiceOptions{}, "no such file"},
		{alone, VoiceOptions{}, ".onnx.json beside it"},
		{edited(t, "Range", ""), VoiceOptions{}, "not a whole ONNX model"},
		{edited(t, `"num_speakers": 4`, `"num_speakers": 1`), VoiceOptions{}, "sid"},
		{edited(t, `"audio"`, `"video"`), VoiceOptions{}, "sample_rate"},
		{edited(t, `"^"`, `"x"`), VoiceOptions{}, "phoneme_id_map"},
		{edited(t, `"audio"`, `"phoneme_type": "pinyin", "audio"`), VoiceOptions{}, "pinyin"},
		{edited(t, `"en-us"`, `"zz"`), VoiceOptions{}, `espeak-ng with its voice "zz"`},
	} {
		_, err := OpenVoice(t.Context(), c.name, &c.options)
		if err == nil || !strings.Contains(err.Error(), c.want) || strings.Contains(err.Error(), "\n") || errors.Is(err, ErrNoLibraries) {
			t.Errorf("got %v, want %q in it", err, c.want)
		}
	}
}

func TestCancelledOpenDoesNotBlameTheVoice(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := OpenVoice(ctx, oneSpeaker, nil); !errors.Is(err, context.Canceled) || strings.Contains(err.Error(), "delete") {
		t.Errorf("got %v", err)
	}
}

func TestFailedWriteLeavesTheOldFileAndNoOther(t *testing.T) {
	voice, folder := open(t, oneSpeaker, nil), t.TempDir()
	path := filepath.Join(folder, "out.wav")
	must(t, os.WriteFile(path, []byte("old"), 0o666))
	ctx, cancel := context.WithTimeout(t.Context(), 50*time.Millisecond)
	defer cancel()
	if err := voice.WriteWAV(ctx, path, strings.Repeat("Hi. ", 1e6)); !errors.Is(err, context.DeadlineExceeded) {
		t.Errorf("got %v", err)
	}
	if err := voice.WriteWAV(t.Context(), path, "😀"); err == nil || !strings.Contains(err.Error(), "no words") {
		t.Errorf("got %v", err)
	}
	entries, _ := os.ReadDir(folder)
	if data, _ := os.ReadFile(path); string(data) != "old" || len(entries) != 1 {
		t.Errorf("left %v, and %.10q", entries, data)
	}
}

func TestLinksAndPipesAreWrittenThrough(t *testing.T) {
	voice, folder := open(t, oneSpeaker, nil), t.TempDir()
	target, link, pipe := filepath.Join(folder, "target"), filepath.Join(folder, "link"), filepath.Join(folder, "pipe")
	must(t, errors.Join(os.WriteFile(target, nil, 0o666), os.Symlink(target, link), exec.Command("mkfifo", pipe).Run()))
	must(t, voice.WriteWAV(t.Context(), link, "Hi."))
	if _, samples := readWAV(t, target); len(samples) != sentenceSamples {
		t.Errorf("the link's target has %d samples", len(samples))
	}
	written := make(chan error)
	go func() { written <- voice.WriteWAV(t.Context(), pipe, "Hi.") }()
	data, err := os.ReadFile(pipe)
	must(t, errors.Join(err, <-written))
	if len(data) != 44+2*sentenceSamples {
		t.Errorf("the pipe carried %d bytes", len(data))
	}
}

func TestClosedVoiceIsAnError(t *testing.T) {
	voice := open(t, oneSpeaker, nil)
	speaker := speakerOf(t, voice, nil, "")
	must(t, voice.Close())
	_, speakErr := speaker.Speak(t.Context(), sapwood.SpeakRequest{Text: "Hi."})
	_, newErr := OpenSpeaker(t.Context(), voice, nil)
	for _, err := range []error{speakErr, newErr, voice.WriteWAV(t.Context(), filepath.Join(t.TempDir(), "a.wav"), "Hi.")} {
		if !errors.Is(err, sapwood.ErrClosed) {
			t.Errorf("got %v", err)
		}
	}
}

func BenchmarkSynthesis(b *testing.B) {
	for name, threads := range map[string]int{"one thread": 1, "default threads": 0} {
		b.Run(name, func(b *testing.B) {
			voice := open(b, "", &VoiceOptions{Threads: threads})
			var seconds float64
			for b.Loop() {
				rate, samples := synthesize(b, voice, "The battery is nearly empty, so I am going back to the dock.")
				seconds += float64(len(samples)) / float64(rate)
			}
			b.ReportMetric(seconds/b.Elapsed().Seconds(), "x-real-time")
		})
	}
}
