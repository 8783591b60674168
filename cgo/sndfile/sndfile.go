// Package sndfile decodes sound files with libsndfile, which it loads at run time, so that
// building needs neither it nor its headers.
//
// It is not meant for users, and its API may change.
package sndfile

/*
#cgo linux LDFLAGS: -ldl
#include <dlfcn.h>
#include <stdint.h>
#include <stdio.h>

enum { SFM_READ = 0x10 };

typedef struct { // SF_INFO
	int64_t frames;
	int rate, channels, format, sections, seekable;
} sound_info;

typedef struct {
	void *handle;
	sound_info info;
	int64_t (*read)(void *handle, float *samples, int64_t frames);
	int (*error)(void *handle);
	const char *(*describe)(void *handle);
	int (*close)(void *handle);
} sound_file;

enum { OPENED, NO_LIBRARY, REFUSED };

// open_sound writes why, if it fails. It is one call because dlerror belongs to the thread.
static int open_sound(sound_file *f, int descriptor, char *why, size_t size) {
	void *(*open_fd)(int descriptor, int mode, sound_info *info, int close_descriptor);
	void *library = dlopen("libsndfile.so.1", RTLD_NOW);
	if (!library || !(open_fd = dlsym(library, "sf_open_fd")) || !(f->read = dlsym(library, "sf_readf_float")) ||
		!(f->error = dlsym(library, "sf_error")) || !(f->describe = dlsym(library, "sf_strerror")) ||
		!(f->close = dlsym(library, "sf_close"))) {
		snprintf(why, size, "%s", dlerror());
		return NO_LIBRARY;
	}
	// The descriptor is now the library's, even if it refuses the file.
	f->handle = open_fd(descriptor, SFM_READ, &f->info, 1);
	if (!f->handle) {
		snprintf(why, size, "%s", f->describe(NULL));
		return REFUSED;
	}
	return OPENED;
}

static int64_t read_sound(sound_file f, float *samples, int64_t frames) { return f.read(f.handle, samples, frames); }
static const char *sound_error(sound_file f) { return f.error(f.handle) ? f.describe(f.handle) : NULL; }
static void close_sound(sound_file f) { f.close(f.handle); }
*/
import "C"

import (
	"errors"
	"fmt"
	"io"
	"os"
	"sync"

	"golang.org/x/sys/unix"
)

// A File belongs to one goroutine, and must be closed.
type File struct {
	Rate, Channels int
	native         C.sound_file
}

// opening guards the library's one record of why a file was refused.
var opening sync.Mutex

// Open reads a file's header. The caller may close its own file at once.
func Open(file *os.File) (*File, error) {
	descriptor, err := unix.FcntlInt(file.Fd(), unix.F_DUPFD_CLOEXEC, 0)
	if err != nil {
		return nil, err
	}
	opening.Lock()
	defer opening.Unlock()
	var native C.sound_file
	var why [1024]C.char
	switch C.open_sound(&native, C.int(descriptor), &why[0], C.size_t(len(why))) {
	case C.NO_LIBRARY:
		_ = unix.Close(descriptor)
		return nil, fmt.Errorf("it needs libsndfile, as from 'sudo apt-get install libsndfile1': %s", C.GoString(&why[0]))
	case C.REFUSED:
		return nil, errors.New("libsndfile says: " + C.GoString(&why[0]))
	}
	return &File{Rate: int(native.info.rate), Channels: int(native.info.channels), native: native}, nil
}

// Read fills samples with whole frames, of which it must have room for one, and returns how many samples that is.
func (f *File) Read(samples []float32) (int, error) {
	frames := C.read_sound(f.native, (*C.float)(&samples[0]), C.int64_t(len(samples)/f.Channels))
	if why := C.sound_error(f.native); why != nil {
		return 0, errors.New("libsndfile says: " + C.GoString(why))
	}
	if frames <= 0 {
		return 0, io.EOF
	}
	return int(frames) * f.Channels, nil
}

// Close frees the file.
func (f *File) Close() { C.close_sound(f.native) }
