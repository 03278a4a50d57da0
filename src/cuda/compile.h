/* compile.h: CUDA source to a loadable image, through NVRTC and a cache on disk. Nothing here needs a GPU. */
#ifndef GB_COMPILE_H
#define GB_COMPILE_H

#include <stddef.h>
#include <stdint.h>

#include "base/status.h"

/* Allocated with malloc. */
typedef struct {
    char *data;
    size_t size;
} gb_bytes;

/* `name` stands for the source in compiler messages. `compiled` is raised by 1 unless the cache had the image.
 */
gb_status gb_compile(const char *name, const char *source, int chip, gb_bytes *image, int64_t *compiled);

/* The cache is only an optimisation: a miss, a damaged entry and a folder that cannot be written all mean
 * compiling again. */
gb_bytes gb_cache_read(const char *key);
void gb_cache_write(const char *key, gb_bytes image);

#endif
