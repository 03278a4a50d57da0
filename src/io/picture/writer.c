/* writer.c: writes PNG and JPEG, through stb_image_write. */
#include <stdlib.h>
#include <zlib.h>

#include "base/util.h"
#include "io/io.h"

/* When memory runs out, the library's own compressor aborts, and its caller leaks what was compressed. */
static _Thread_local unsigned char *deflated;

static unsigned char *deflate_rows(unsigned char *rows, int size, int *compressed_size, int quality) {
    uLongf room = compressBound(size);
    deflated = malloc(room);
    if (!deflated || compress(deflated, &room, rows, size) != Z_OK) return NULL;
    *compressed_size = (int)room;
    return deflated;
}

static void free_unless_deflated(void *block) {
    if (block != deflated) free(block);
}

#define STBIW_MALLOC malloc
#define STBIW_REALLOC realloc
#define STBIW_FREE free_unless_deflated
#define STBIW_ZLIB_COMPRESS deflate_rows
#define STB_IMAGE_WRITE_IMPLEMENTATION
#define STB_IMAGE_WRITE_STATIC
#include <stb/stb_image_write.h>

enum { LONGEST_JPEG_SIDE = 65535 };

static void write_bytes(void *file, void *bytes, int count) { fwrite(bytes, 1, count, file); }

gb_status gb_write_picture(FILE *file, const void *contents) {
    const gb_picture *picture = contents;
    const gb_tensor *t = picture->pixels;
    if (gb_numel(&t->shape) == 0 || gb_numel(&t->shape) > GB_MOST_PIXEL_VALUES)
        return GB_FAIL("a picture must have 1 to %d values, got %lld", GB_MOST_PIXEL_VALUES,
                       (long long)gb_numel(&t->shape));
    int height = (int)t->shape.size[0], width = (int)t->shape.size[1], channels = (int)t->shape.size[2];
    if (picture->quality && gb_max(height, width) > LONGEST_JPEG_SIDE)
        return GB_FAIL("a JPEG's sides are at most %d, got %dx%d", LONGEST_JPEG_SIDE, height, width);
    int written =
        picture->quality
            ? stbi_write_jpg_to_func(write_bytes, file, width, height, channels, gb_data(t), picture->quality)
            : stbi_write_png_to_func(write_bytes, file, width, height, channels, gb_data(t), 0);
    free(deflated), deflated = NULL;
    return written ? GB_OK : GB_FAIL_MEMORY("out of memory while compressing the picture");
}
