package main

import (
	"bufio"
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/sapwood/sapwood/internal/testkit/installed"
	"github.com/sapwood/sapwood/internal/testkit/tinymodel"
)

// A soundServer is a PulseAudio of the test's own, with a virtual speaker, and a
// virtual microphone into which it plays samples.
type soundServer struct {
	*testing.T
	process *exec.Cmd
}

func startSoundServer(t *testing.T) soundServer {
	installed.Need(t, "pulseaudio and pulseaudio-utils", "pulseaudio", "pactl", "parec")
	folder, err := os.MkdirTemp("", "pulse") // a socket's path must be short
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = os.RemoveAll(folder) })
	socket := filepath.Join(folder, "socket")
	t.Setenv("PULSE_SERVER", "unix:"+socket)
	t.Setenv("PULSE_COOKIE", filepath.Join(folder, "cookie"))
	s := soundServer{t, exec.Command("pulseaudio", "-n", "--daemonize=no", "--exit-idle-time=-1", "--disable-shm", "--use-pid-file=no",
		"-L", "module-null-sink sink_name=speaker rate=44100 norewinds=1 sink_properties=device.description=Loudspeaker",
		"-L", "module-null-sink sink_name=mouth rate=48000 norewinds=1 sink_properties=device.description=Mouth",
		"-L", "module-native-protocol-unix auth-anonymous=1 socket="+socket)}
	s.process.Env = []string{"HOME=" + folder, "XDG_RUNTIME_DIR=" + folder}
	s.background(s.process)
	s.until("PulseAudio does not answer", func() bool { return exec.Command("pactl", "info").Run() == nil })
	s.control("set-default-sink", "speaker")
	return s
}

func (s soundServer) until(complaint string, ready func() bool) {
	s.Helper()
	for deadline := time.Now().Add(2 * time.Minute); !ready(); time.Sleep(50 * time.Millisecond) {
		if time.Now().After(deadline) {
			s.Fatal(complaint)
		}
	}
}

func (s soundServer) background(process *exec.Cmd) {
	s.Helper()
	if err := process.Start(); err != nil {
		s.Fatal(err)
	}
	s.Cleanup(func() {
		_ = process.Process.Kill()
		_ = process.Wait()
	})
}

func (s soundServer) control(args ...string) {
	s.Helper()
	if output, err := exec.Command("pactl", args...).CombinedOutput(); err != nil {
		s.Fatalf("pactl %q: %v: %s", args, err, output)
	}
}

// learn gives the server a sample to play by itself, so that no load can break it up.
func (s soundServer) learn(name, text string) {
	path := filepath.Join(s.TempDir(), name+".wav")
	execute(s.T, 0, "", "say", "--voice", steadyVoice(s.T, "en_US-john-medium"), "-o", path, text)
	s.control("upload-sample", path, name)
}

func steadyVoice(t *testing.T, name string) string {
	path, _ := execute(t, 0, "", "pull", name)
	return tinymodel.SteadyVoice(t, strings.TrimSpace(path))
}

// A spokenChat is the command, and what it has written.
type spokenChat struct {
	soundServer
	cmd     *exec.Cmd
	replies bytes.Buffer
	lines   *bufio.Scanner
}

func (s soundServer) chat(args ...string) *spokenChat {
	return s.start(append([]string{"chat", "--listen", "--microphone", "mouth", "--model", tinymodel.Real, "--seed", "1"}, args...)...)
}

func (s soundServer) start(args ...string) *spokenChat {
	c := &spokenChat{soundServer: s, cmd: command(s.T, args...)}
	c.cmd.Stdout = &c.replies
	errs, _ := c.cmd.StderrPipe()
	c.lines = bufio.NewScanner(errs)
	s.background(c.cmd)
	// Every wait is for an event. This only makes a hang end with the log.
	hung := time.AfterFunc(4*time.Minute, func() { _ = c.cmd.Process.Kill() })
	s.Cleanup(func() { hung.Stop() })
	return c
}

// await reads standard error up to lines that hold each of parts in turn.
func (c *spokenChat) await(parts ...string) {
	c.Helper()
	if !c.reads(parts...) {
		c.Fatalf("it ended before all of %q", parts)
	}
}

func (c *spokenChat) reads(parts ...string) bool {
	c.Helper()
	for len(parts) > 0 && c.lines.Scan() {
		if c.Log(c.lines.Text()); strings.Contains(strings.ToLower(c.lines.Text()), parts[0]) {
			parts = parts[1:]
		}
	}
	return len(parts) == 0
}

func (c *spokenChat) end(wantCode int) {
	c.Helper()
	for c.lines.Scan() {
		c.Log(c.lines.Text())
	}
	if err := c.cmd.Wait(); c.cmd.ProcessState.ExitCode() != wantCode {
		c.Fatalf("got %v, want exit status %d", err, wantCode)
	}
}

func TestSpokenQuestionIsAnsweredAloudAndAFarewellEndsTheChat(t *testing.T) {
	server := startSoundServer(t)
	server.learn("question", "What is the capital of France?")
	farewells := []string{"I have to go now. Goodbye!", "Goodbye!", "Bye."}
	for i, text := range farewells {
		server.learn(fmt.Sprint("farewell", i), text)
	}
	chat := server.chat("--voice", steadyVoice(t, "en_US-ljspeech-medium"), "--system", "Answer in one short sentence.")
	chat.await("[listening]")

	recording := filepath.Join(t.TempDir(), "speaker.wav")
	recorder := exec.Command("parec", "-d", "speaker.monitor", "--rate=16000", "--channels=1", "--format=s16le", "--latency-msec=100", "--file-format=wav", recording)
	server.background(recorder)
	server.until("parec records nothing", func() bool {
		info, err := os.Stat(recording)
		return err == nil && info.Size() >= 1000
	})
	server.control("play-sample", "question", "mouth")
	chat.await("capital of france", "[listening]")
	// So small a model misses some farewells. A person would say another.
	for i := range farewells {
		server.control("play-sample", fmt.Sprint("farewell", i), "mouth")
		if !chat.reads("> ", "[listening]") {
			break
		}
	}
	chat.end(0)

	_ = recorder.Process.Signal(os.Interrupt)
	_ = recorder.Wait()
	heard, _ := execute(t, 0, "", "transcribe", "--language", "en", recording)
	if written := chat.replies.String(); !strings.Contains(written, "Paris") || !strings.HasSuffix(written, "\nGoodbye!\n") || !strings.Contains(heard, "Paris") {
		t.Errorf("it wrote %q, and the speaker said %q", written, heard)
	}
}

func TestWrongSilentAndUnpluggedMicrophonesAreNamed(t *testing.T) {
	server := startSoundServer(t)
	if out, _ := execute(t, 0, "", "devices"); !strings.Contains(out, "Monitor of Mouth\n") || !strings.Contains(strings.Join(strings.Fields(out), " "), "speaker (default) Loudspeaker") {
		t.Errorf("devices wrote %q", out)
	}
	for name, want := range map[string]string{"kitchen": `"Monitor of Mouth"]`, "monitor": "a part of several names"} {
		if _, errs := execute(t, 1, "", "chat", "--listen", "--mute", "--microphone", name); !strings.Contains(errs, want) {
			t.Errorf("the name %q gave %q", name, errs)
		}
	}
	t.Setenv("SAPWOOD_SPEEXDSP", filepath.Join(t.TempDir(), "gone.so"))
	tone, _ := filepath.Abs("../../engine/speech/testdata/one-speaker.onnx") // which loads at once
	chat := server.chat("--voice", tone)
	chat.await("half duplex", "[listening]", "the microphone is silent")
	noise := exec.Command("pacat", "--device=mouth")
	noise.Stdin = strings.NewReader(strings.Repeat("a hum, and then nothing ", 2000))
	server.background(noise)
	chat.await("the microphone is silent")
	_ = server.process.Process.Kill()
	chat.await("check that it is still connected")
	chat.end(1)
}

func TestLanguageIsTheVoicesUnlessGiven(t *testing.T) {
	for _, c := range [][3]string{{"", "de_DE-thorsten-high", "de"}, {"", "voices/fr_FR-a-low.onnx", "fr"}, {"", "my.onnx", ""}, {"auto", "en_US-a-low", ""}, {"es", "en_US-a-low", "es"}} {
		if got := (&listenFlags{language: c[0]}).languageBeside(c[1]); got != c[2] {
			t.Errorf("%q gave %q", c, got)
		}
	}
}
