package main

import (
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"
	"testing"
)

func TestDoctorFindsTheLibrariesAndNamesABrokenOneWithItsFix(t *testing.T) {
	out, _ := execute(t, 0, "", "doctor")
	for _, subject := range []string{"CPU", "ONNX Runtime", "espeak-ng", "Silero VAD", "speexdsp", "Downloads", "Converted", "Kept"} {
		if !regexp.MustCompile(`\nok +` + subject + ` +\S`).MatchString(out) {
			t.Errorf("%s is not ok in\n%s", subject, out)
		}
	}
	broken := filepath.Join(t.TempDir(), "broken")
	if err := os.WriteFile(broken, []byte("<html>"), 0o666); err != nil {
		t.Fatal(err)
	}
	for _, variable := range []string{"SAPWOOD_ONNXRUNTIME", "SAPWOOD_SILERO", "SAPWOOD_SPEEXDSP", "HF_HUB_CACHE", "SAPWOOD_CACHE"} {
		t.Run(variable, func(t *testing.T) {
			t.Setenv(variable, broken)
			if out, _ := execute(t, 1, "", "doctor"); !regexp.MustCompile(`\nproblem .*broken.*\n +fix: .*` + variable).MatchString(out) {
				t.Errorf("got\n%s", out)
			}
		})
	}
}

func TestVersionNamesTheReleaseAndTheBuild(t *testing.T) {
	if out, _ := execute(t, 0, "", "--version"); !strings.HasPrefix(out, "sapwood "+release+" (linux/"+runtime.GOARCH+", go1.") {
		t.Errorf("got %q", out)
	}
}
