/* png.c: writes pictures through stb_image_write. */
#include <stb/stb_image_write.h>

#include "io/io.h"

enum { MOST_BYTES = 1 << 29 }; /* the library counts in int */

static void write_bytes(void *file, void *bytes, int count) { fwrite(bytes, 1, count, file); }

gb_status gb_write_png(FILE *file, const gb_tensor *t) {
    const int64_t *size = t->shape.size;
    if (gb_numel(&t->shape) == 0 || gb_numel(&t->shape) > MOST_BYTES)
        return GB_FAIL("a picture must have 1 to %d values, got %lld", MOST_BYTES,
                       (long long)gb_numel(&t->shape));
    if (!stbi_write_png_to_func(write_bytes, file, (int)size[1], (int)size[0], (int)size[2], gb_data(t), 0))
        return GB_FAIL_MEMORY("out of memory while compressing the picture");
    return GB_OK;
}
