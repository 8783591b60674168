package doctor

import (
	"context"
	"fmt"
	"os"
	"slices"

	"github.com/sapwood/sapwood/engine/speech"
)

// uses has what each library is for, and the variable that names it.
var uses = map[string]struct{ purpose, variable string }{
	"ONNX Runtime": {"to speak and listen", "SAPWOOD_ONNXRUNTIME"},
	"espeak-ng":    {"to speak", ""},
	"Silero VAD":   {"to listen", "SAPWOOD_SILERO"},
	"speexdsp":     {"to listen while speaking", "SAPWOOD_SPEEXDSP"},
}

func libraries(ctx context.Context) (findings []Finding) {
	for _, library := range speech.Libraries(ctx) {
		f := Finding{Subject: library.Name, State: OK, Detail: library.Path}
		if use := uses[library.Name]; library.Err != nil {
			f.State, f.Detail = Problem, library.Err.Error()
			f.Fix = use.purpose + `, run "make speech" in Sapwood's source, or put an archive's lib folder beside this program`
			if os.Getenv(use.variable) != "" {
				f.Fix = use.purpose + ", correct or unset " + use.variable
			} else if library.Name == "espeak-ng" && library.Path != "" {
				f.Fix = use.purpose + ", reinstall or remove " + library.Path
			}
		}
		findings = append(findings, f)
	}
	return findings
}

func sound() []Finding {
	devices := speech.Devices()
	return []Finding{soundDevice(devices, "Speaker", false), soundDevice(devices, "Microphone", true)}
}

func soundDevice(all []speech.Device, subject string, microphone bool) Finding {
	devices := slices.DeleteFunc(slices.Clone(all), func(d speech.Device) bool { return d.Microphone != microphone })
	if len(devices) == 0 {
		return Finding{subject, Absent, "PulseAudio, ALSA and JACK have none",
			"connect one, and start the sound server; without a server, install libasound2 and join the group audio"}
	}
	chosen := slices.IndexFunc(devices, func(d speech.Device) bool { return d.Default })
	if chosen < 0 { // ALSA lists its plugins even where there is no sound card
		return Finding{subject, Absent, fmt.Sprintf(`no default among the %d that "sapwood devices" lists`, len(devices)),
			"connect one, and start the sound server; or name one with --sound-device or --microphone"}
	}
	detail := devices[chosen].Name
	if len(devices) > 1 {
		detail += fmt.Sprintf(`, and %d more that "sapwood devices" lists`, len(devices)-1)
	}
	return Finding{Subject: subject, State: OK, Detail: detail}
}
