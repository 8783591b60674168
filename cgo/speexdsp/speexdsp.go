package speexdsp

/*
#cgo linux LDFLAGS: -ldl
#include <dlfcn.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

enum { SET_SAMPLING_RATE = 24 }; // a request of speex_echo_ctl

typedef struct {
	void *state;
	void (*cancel)(void *state, const int16_t *recorded, const int16_t *played, int16_t *out);
	void (*destroy)(void *state);
} canceller;

// create returns 0 and writes why, if it cannot. It is one call because dlerror
// belongs to the thread.
static int create(canceller *c, const char *path, int rate, int frame, int tail, char *why, size_t size) {
	void *(*init)(int, int);
	int (*control)(void *, int, void *);
	void *library = dlopen(path, RTLD_NOW);
	if (!library || !(init = dlsym(library, "speex_echo_state_init")) || !(control = dlsym(library, "speex_echo_ctl")) ||
		!(c->cancel = dlsym(library, "speex_echo_cancellation")) || !(c->destroy = dlsym(library, "speex_echo_state_destroy"))) {
		snprintf(why, size, "%s", dlerror());
		return 0;
	}
	c->state = init(frame, tail);
	control(c->state, SET_SAMPLING_RATE, &rate);
	return 1;
}

static void cancel(canceller c, const int16_t *recorded, const int16_t *played, int16_t *out) {
	c.cancel(c.state, recorded, played, out);
}

static void destroy(canceller c) { c.destroy(c.state); }
*/
import "C"

import (
	"errors"
	"math"
	"os"
	"unsafe"

	"github.com/sapwood/sapwood/cgo/foreign"
	"github.com/sapwood/sapwood/internal/disk/cachedir"
)

const libraryName = "libspeexdsp.so.1"

type canceller struct {
	native                C.canceller
	recorded, played, out []C.int16_t // a frame each
}

// New returns a canceller that works on frames of so many samples, for an echo
// that has died away within tail samples.
func New(rate, frame, tail int) (foreign.Canceller, error) {
	path := C.CString(Library())
	defer C.free(unsafe.Pointer(path))
	var native C.canceller
	var why [1024]C.char
	if C.create(&native, path, C.int(rate), C.int(frame), C.int(tail), &why[0], C.size_t(len(why))) == 0 {
		return nil, errors.New(C.GoString(&why[0]))
	}
	return &canceller{native, make([]C.int16_t, frame), make([]C.int16_t, frame), make([]C.int16_t, frame)}, nil
}

// Library returns the path that [New] loads, or the bare name of the system's.
func Library() string {
	if path := os.Getenv("SAPWOOD_SPEEXDSP"); path != "" {
		return path
	}
	if path, err := cachedir.Path("speexdsp", libraryName); err == nil {
		if _, err := os.Stat(path); err == nil {
			return path
		}
	}
	return libraryName
}

func (c *canceller) Cancel(recorded, played []float32) {
	for frame := len(c.out); len(recorded) >= frame; recorded, played = recorded[frame:], played[frame:] {
		for i := range frame {
			c.recorded[i], c.played[i] = whole(recorded[i]), whole(played[i])
		}
		C.cancel(c.native, &c.recorded[0], &c.played[0], &c.out[0])
		for i, sample := range c.out {
			recorded[i] = float32(sample) / math.MaxInt16
		}
	}
}

func whole(sample float32) C.int16_t { return C.int16_t(max(-1, min(1, sample)) * math.MaxInt16) }

func (c *canceller) Close() { C.destroy(c.native) }
