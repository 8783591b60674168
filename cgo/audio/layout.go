package audio

/*
#include <dlfcn.h>
#include <malloc.h>

static void *leave_layout(void *layout, unsigned channels, int standard) {
	(void)channels, (void)standard;
	return layout;
}

// keep_layout returns 0 if the context does not hold PulseAudio's function.
static int keep_layout(void **context) {
	void *library = dlopen("libpulse.so.0", RTLD_LAZY | RTLD_NOLOAD);
	if (!library) return 0;
	void *set_standard_layout = dlsym(library, "pa_channel_map_init_extend");
	dlclose(library);
	size_t words = malloc_usable_size(context) / sizeof *context;
	for (size_t i = 0; set_standard_layout && i < words; i++) {
		if (context[i] == set_standard_layout) {
			context[i] = (void *)leave_layout;
			return 1;
		}
	}
	return 0;
}
*/
import "C"

import (
	"log/slog"
	"reflect"
	"unsafe"
)

// keepLayout makes PulseAudio give a microphone's channels as they are.
//
// miniaudio reads the device's layout of channels, and then has PulseAudio's library
// overwrite that with a standard one. The server would mix an array's channels into
// one another to fit it, the playback channel too. malgo has no setting for this, so
// the function is replaced in this one context's table, and no other user of
// miniaudio or PulseAudio is affected.
func (s system) keepLayout() {
	handle := reflect.ValueOf(s.Context).Field(0) // malgo does not export its C context
	isKnown := handle.Type() == reflect.TypeFor[*unsafe.Pointer]()
	if !isKnown || C.keep_layout((*unsafe.Pointer)(handle.Elem().UnsafePointer())) == 0 {
		slog.Warn("with this version of malgo, PulseAudio may mix the channels of a microphone that has more than two")
	}
}
