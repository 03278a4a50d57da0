/* array.c: the block of numbers that follows a binary format's header. */
#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "core/device.h"
#include "io/io.h"

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "the file formats assume a little-endian host");

enum { BEST_COMPRESSION = 1032 }; /* that deflate can reach */

static gb_dtype dtype_for(const gb_array_header *h) {
    if (h->kind == 'b') return GB_BOOL;
    if (h->kind == 'f') return h->bytes == 8 ? GB_F64 : GB_F32;
    if (h->kind == 'u') return h->bytes == 1 ? GB_U8 : h->bytes == 2 ? GB_I32 : GB_I64;
    return h->bytes == 8 ? GB_I64 : GB_I32;
}

static float from_half(uint64_t bits) {
    int exponent = (int)(bits >> 10 & 31), fraction = (int)(bits & 1023);
    float magnitude = exponent == 31  ? (fraction ? NAN : INFINITY)
                      : exponent == 0 ? ldexpf((float)fraction, -24)
                                      : ldexpf((float)(fraction + 1024), exponent - 25);
    return bits >> 15 ? -magnitude : magnitude;
}

/* Converts in place. Elements can only grow, so it works from the end. */
static gb_status decode(const gb_array_header *h, char *data, int64_t count, int size) {
    int unused_bits = 64 - 8 * h->bytes;
    for (int64_t i = count - 1; i >= 0; i--) {
        uint64_t bits = 0;
        memcpy(&bits, data + i * h->bytes, h->bytes);
        if (h->big_endian) bits = __builtin_bswap64(bits) >> unused_bits;
        gb_scalar x = {.i64 = h->kind == 'i' ? (int64_t)(bits << unused_bits) >> unused_bits : (int64_t)bits};
        if (h->kind == 'u' && x.i64 < 0)
            return GB_FAIL("it holds the uint64 value %" PRIu64 ", which int64 cannot", bits);
        if (h->kind == 'b') x.u8 = bits != 0;
        if (h->kind == 'f' && h->bytes == 2) x.f32 = from_half(bits);
        memcpy(data + i * size, &x, size);
    }
    return GB_OK;
}

static gb_status check_promise(gb_input *input, const gb_array_header *h) {
    GB_TRY(gb_check_size(&h->shape));
    int64_t promised = gb_numel(&h->shape) * h->bytes;
    int64_t room =
        gzdirect(input->stream) ? input->size - gztell(input->stream) : input->size * BEST_COMPRESSION;
    if (input->size < 0 || promised <= room) return GB_OK;
    return GB_FAIL("the file is truncated: its header promises shape %s, which takes %" PRId64
                   " bytes, and the file has %" PRId64,
                   gb_describe(&h->shape).text, promised, input->size);
}

/* Reading past the end also makes zlib verify its checksum. */
static gb_status check_end(gb_input *input) {
    int code;
    gzgetc(input->stream);
    gzerror(input->stream, &code);
    return code == Z_OK ? GB_OK : GB_FAIL("its compressed data is damaged or truncated");
}

gb_status gb_read_array(gb_input *input, const gb_array_header *h, gb_tensor *t) {
    GB_TRY(check_promise(input, h));
    GB_TRY(gb_tensor_new(t, gb_host(), dtype_for(h), &h->shape, GB_REACHABLE));
    GB_TRY(gb_storage_allocate(t->storage));
    int64_t count = gb_numel(&h->shape);
    GB_TRY(gb_read(input, gb_data(t), count * h->bytes));
    GB_TRY(check_end(input));
    for (int64_t axis = 0, stride = 1; axis < h->shape.ndim && h->column_major; stride *= h->shape.size[axis++])
        t->stride[axis] = stride;
    int size = gb_dtype_size(t->dtype);
    bool as_stored =
        size == h->bytes && (!h->big_endian || size == 1) && h->kind != 'b' && !(h->kind == 'u' && size == 8);
    return as_stored ? GB_OK : decode(h, gb_data(t), count, size);
}
