/* reader.c: reads PNG and JPEG, through stb_image. */
#include <endian.h>
#include <errno.h>
#include <stb/stb_image.h>
#include <string.h>
#include <zlib.h>

#include "base/device.h"
#include "base/util.h"
#include "io/io.h"

enum { MOST_BYTES = 1 << 30 }; /* the library counts in int */
enum { PNG_MAGIC_BYTES = 8 };

static uint32_t word_at(const char *bytes) {
    uint32_t word;
    memcpy(&word, bytes, sizeof word);
    return be32toh(word);
}

/* The library ignores checksums. A chunk is a length, a type, the data and a checksum of the last two. */
static gb_status check_png(const gb_buffer *file) {
    for (int64_t at = PNG_MAGIC_BYTES; at + 12 <= file->size;) {
        const char *type = file->data + at + 4;
        int64_t length = word_at(type - 4);
        at += 12 + length;
        if (at > file->size) break;
        if (crc32(0, (const Bytef *)type, 4 + length) != word_at(type + 4 + length))
            return GB_FAIL("the picture is damaged: a checksum is wrong");
        if (memcmp(type, "IEND", 4) == 0) return GB_OK;
    }
    return GB_FAIL("the picture is truncated");
}

static gb_status read_whole(gb_input *input, gb_buffer *file) {
    for (int64_t got = 1; got > 0; file->size += got) {
        if (gb_max(file->size, input->size) > MOST_BYTES)
            return GB_FAIL("a picture's file has at most %d bytes, and this has more", MOST_BYTES);
        GB_TRY(gb_reserve(file, GB_MIB));
        GB_TRY(gb_read_some(input, file->data + file->size, GB_MIB, &got));
    }
    if (file->size >= PNG_MAGIC_BYTES && memcmp(file->data, "\x89PNG", 4) == 0) return check_png(file);
    if (file->size >= 2 && memcmp(file->data, "\xff\xd8", 2) == 0) return GB_OK;
    return GB_FAIL("it is neither a PNG nor a JPEG picture, whatever its name says");
}

static gb_status fail_to_decode(void) {
    if (errno == ENOMEM) return GB_FAIL_MEMORY("out of memory while decoding the picture");
    return GB_FAIL("the picture is truncated, damaged or of a rare kind (%s)", stbi_failure_reason());
}

static gb_status decode(gb_device *host, const stbi_uc *bytes, int size, gb_tensor *t) {
    int width, height, channels;
    errno = 0; /* the library's own reason for a failure does not always tell of memory */
    if (!stbi_info_from_memory(bytes, size, &width, &height, &channels)) return fail_to_decode();
    if ((int64_t)width * height * channels > GB_MOST_PIXEL_VALUES)
        return GB_FAIL("a picture has at most %d values, got %dx%dx%d", GB_MOST_PIXEL_VALUES, channels, height,
                       width);
    if ((int64_t)width * height / 8 / GB_BEST_COMPRESSION > size)
        return GB_FAIL("the picture is truncated: its header promises %dx%d pixels, and the file has %d bytes",
                       height, width, size);
    bool deep = stbi_is_16_bit_from_memory(bytes, size);
    void *pixels = deep ? (void *)stbi_load_16_from_memory(bytes, size, &width, &height, &channels, 0)
                        : stbi_load_from_memory(bytes, size, &width, &height, &channels, 0);
    if (!pixels) return fail_to_decode();
    gb_shape shape = {3, {height, width, channels}};
    gb_status status = gb_tensor_new(t, host, deep ? GB_I32 : GB_U8, &shape, GB_REACHABLE);
    if (status == GB_OK) status = gb_storage_allocate(t->storage);
    if (status == GB_OK && !deep) memcpy(gb_data(t), pixels, gb_numel(&shape));
    for (int64_t i = 0, count = status == GB_OK && deep ? gb_numel(&shape) : 0; i < count; i++)
        ((int32_t *)gb_data(t))[i] = ((const stbi_us *)pixels)[i];
    stbi_image_free(pixels);
    return status;
}

gb_status gb_read_picture(gb_input *input, gb_tensor *t) {
    gb_buffer file = {.host = input->host};
    gb_status status = read_whole(input, &file);
    if (status == GB_OK) status = decode(input->host, (const stbi_uc *)file.data, (int)file.size, t);
    gb_release_buffer(&file);
    return status;
}
