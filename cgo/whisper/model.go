//go:build whispercpp

package whisper

/*
#include <stdio.h>
#include <string.h>
#include <whisper.h>

// What the bindings leave out: the log, and a way to stop.

static char complaint[256]; // the first since it was taken
static bool stopping;

static void note(enum ggml_log_level level, const char *text, void *unused) {
	// A file with no weights is only warned about, and then hears nothing.
	if (!complaint[0] && (level == GGML_LOG_LEVEL_ERROR || strstr(text, "no tensors loaded"))) snprintf(complaint, sizeof complaint, "%s", text);
}
static void catch_log(void) { complaint[0] = 0, whisper_log_set(note, NULL); }
static const char *complained(void) { return complaint; }

static void set_stopping(bool value) { __atomic_store_n(&stopping, value, __ATOMIC_RELAXED); }
static bool is_stopping(void *unused) { return __atomic_load_n(&stopping, __ATOMIC_RELAXED); }
static void allow_stop(struct whisper_full_params *params) { params->abort_callback = is_stopping; }
*/
import "C"

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"
	"strings"
	"unsafe"

	binding "github.com/ggerganov/whisper.cpp/bindings/go"

	"github.com/sapwood/sapwood"
	"github.com/sapwood/sapwood/cgo/foreign"
)

// turn holds a value while any model is in the library. The bindings keep their
// callbacks in unguarded global maps, and the log is global too.
var turn = make(chan struct{}, 1)

func inTurn(ctx context.Context, work func() error) error {
	select {
	case turn <- struct{}{}:
		defer func() { <-turn }()
		C.catch_log()
		return work()
	case <-ctx.Done():
		return ctx.Err()
	}
}

func complaint() string { return strings.TrimSpace(C.GoString(C.complained())) }

type model struct {
	context *binding.Context
	threads int
}

// Open loads a model, on a GPU if the library was built for one.
func Open(ctx context.Context, path string, threads int) (foreign.Whisper, error) {
	m := &model{threads: threads}
	return m, inTurn(ctx, func() error {
		if m.context = binding.Whisper_init(path); m.context != nil && complaint() == "" {
			return nil
		}
		m.context.Whisper_free()
		return fmt.Errorf("whisper.cpp cannot load it (%s); if it is cut short, download it again", complaint())
	})
}

func (m *model) Languages() []string {
	codes := []string{"en"}
	for id := 1; id <= binding.Whisper_lang_max_id() && m.context.Whisper_is_multilingual() != 0; id++ {
		if m.context.Whisper_token_lang(id) < m.context.Whisper_token_translate() {
			codes = append(codes, binding.Whisper_lang_str(id))
		}
	}
	slices.Sort(codes)
	return codes
}

// Transcribe notices the end of ctx only after the encoder and after each token.
func (m *model) Transcribe(ctx context.Context, samples []float32, positions int, language string) (result foreign.Reading, err error) {
	params := m.context.Whisper_full_default_params(binding.SAMPLING_GREEDY)
	params.SetThreads(m.threads)
	params.SetPrintProgress(false)
	params.SetSingleSegment(true)
	params.SetTemperatureFallback(0)
	params.SetAudioCtx(positions)
	id := -1
	if language != "" || m.context.Whisper_is_multilingual() == 0 {
		id = m.context.Whisper_lang_id(cmp.Or(language, "en"))
	}
	if err := params.SetLanguage(id); err != nil {
		return result, err
	}
	raw := (*C.struct_whisper_full_params)(unsafe.Pointer(&params))
	raw.no_timestamps, raw.suppress_nst, raw.no_speech_thold = true, true, 1
	C.allow_stop(raw)
	// Some versions skip a clip of under a second, and decode the last one again for an empty one.
	samples = slices.Concat(samples, make([]float32, max(0, 11*binding.SampleRate/10-len(samples))))

	err = inTurn(ctx, func() error {
		C.set_stopping(false)
		stopped := make(chan struct{})
		disarm := context.AfterFunc(ctx, func() {
			C.set_stopping(true)
			close(stopped)
		})
		err := m.context.Whisper_full(params, samples, nil, nil, nil)
		if !disarm() {
			<-stopped // or it could stop the next call
			return ctx.Err()
		} else if err != nil {
			return fmt.Errorf("whisper.cpp failed (%s)", complaint())
		}
		result = m.collect()
		result.NoSpeech, err = m.noSpeech()
		return err
	})
	return result, err
}

func (m *model) collect() foreign.Reading {
	c := m.context
	result := foreign.Reading{Language: binding.Whisper_lang_str(c.Whisper_full_lang_id()), Ended: true}
	for segment := range c.Whisper_full_n_segments() {
		for i := range c.Whisper_full_n_tokens(segment) {
			data := c.Whisper_full_get_token_data(segment, i)
			if result.Ended = data.Id() >= c.Whisper_token_eot(); !result.Ended {
				logProb := (*C.whisper_token_data)(unsafe.Pointer(&data)).plog
				result.Tokens = append(result.Tokens, sapwood.Token{ID: int(data.Id()), Text: c.Whisper_token_to_str(data.Id()), LogProb: float64(logProb)})
			}
		}
	}
	return result
}

// noSpeech asks about the token after the start token, in the window last encoded. The
// library's own figure reads a row of logits that only detecting the language fills.
func (m *model) noSpeech() (float64, error) {
	raw := (*C.struct_whisper_context)(unsafe.Pointer(m.context))
	start := C.whisper_token_sot(raw)
	if C.whisper_decode(raw, &start, 1, 0, C.int(m.threads)) != 0 {
		return 0, fmt.Errorf("whisper.cpp failed (%s)", complaint())
	}
	logits, sum := unsafe.Slice(C.whisper_get_logits(raw), C.whisper_n_vocab(raw)), 0.0
	own := logits[C.whisper_token_nosp(raw)]
	for _, logit := range logits {
		sum += math.Exp(float64(logit - own))
	}
	return 1 / sum, nil
}

func (m *model) Close() error {
	return inTurn(context.Background(), func() error {
		m.context.Whisper_free()
		return nil
	})
}
