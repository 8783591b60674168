package doctor

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/sapwood/sapwood/engine/speech"
	"github.com/sapwood/sapwood/kernels/cuda"
)

func expect(t *testing.T, f Finding, state, text string) {
	t.Helper()
	if f.State != state || !strings.Contains(f.Detail+"; "+f.Fix, text) || (f.Fix == "") != (state == OK) {
		t.Errorf("got %+v, want %s with %q", f, state, text)
	}
}

func TestAGPUIsAProblemOnlyWhereThereIsOne(t *testing.T) {
	t.Setenv("CUDA_VISIBLE_DEVICES", "")
	expect(t, withoutGPU(cuda.ErrNoGPU, "/dev/nvgpu"), Absent, "CUDA_VISIBLE_DEVICES")
	os.Unsetenv("CUDA_VISIBLE_DEVICES")
	expect(t, withoutGPU(cuda.ErrNotBuilt, ""), Absent, "-cuda")
	expect(t, withoutGPU(cuda.ErrNotBuilt, "/dev/nvgpu"), Problem, "-cuda")
	expect(t, withoutGPU(cuda.ErrNoGPU, ""), Absent, "install a driver")
	expect(t, withoutGPU(cuda.ErrNoGPU, "/dev/nvgpu"), Problem, "libcuda.so.1")
	expect(t, withoutGPU(errors.New("it is sm_72"), ""), Problem, "sm_72")
}

func TestTheDefaultSoundDeviceIsNamed(t *testing.T) {
	devices := []speech.Device{{Name: "HDMI"}, {Name: "USB", Default: true}}
	expect(t, soundDevice(devices, "Speaker", false), OK, "USB, and 1 more")
	expect(t, soundDevice(devices, "Microphone", true), Absent, "connect one")
	expect(t, soundDevice([]speech.Device{{Name: "Discard all samples"}}, "Speaker", false), Absent, "--sound-device")
}

func TestACacheIsJudgedByTheFolderThatWouldHoldIt(t *testing.T) {
	dir := t.TempDir()
	at := func(name string) Finding {
		return folder("Cache", "VARIABLE", func() (string, error) { return filepath.Join(dir, name), nil })
	}
	if f := at("not/yet"); !strings.Contains(f.Detail, "not/yet, with") {
		t.Errorf("got %+v", f)
	}
	if made, _ := os.ReadDir(dir); len(made) > 0 {
		t.Errorf("it made %v", made)
	}
	if err := os.WriteFile(filepath.Join(dir, "file"), nil, 0o666); err != nil {
		t.Fatal(err)
	}
	expect(t, at("file"), Problem, "set VARIABLE")
	expect(t, at("file/below"), Problem, "not a directory")
}
