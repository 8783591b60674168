// miniaudio asks PulseAudio for a standard layout of channels in place of the
// device's own. The server then mixes an array's channels into one another, its
// playback channel too, and drops those that have no place in that layout.
//
// malgo has no setting for this. So the linker sends dlsym here, and miniaudio gets
// a function that leaves the device's layout alone.

#include <stdatomic.h>
#include <stdint.h>
#include <string.h>

// The start of PulseAudio's pa_channel_map.
typedef struct {
	uint8_t channels;
} channel_map;

typedef channel_map *map_function(channel_map *map, unsigned channels, int standard);

static map_function *_Atomic standard_map;

// device_map is called with the device's own layout in map.
static channel_map *device_map(channel_map *map, unsigned channels, int standard) {
	if (map->channels == channels) return map;
	return atomic_load(&standard_map)(map, channels, standard);
}

void *__real_dlsym(void *library, const char *name);

void *__wrap_dlsym(void *library, const char *name) {
	void *symbol = __real_dlsym(library, name);
	if (!symbol || strcmp(name, "pa_channel_map_init_extend") != 0) return symbol;
	atomic_store(&standard_map, (map_function *)symbol);
	return (void *)device_map;
}
