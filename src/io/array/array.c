/* array.c: the block of numbers that follows a binary format's header. */
#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "base/device.h"
#include "io/io.h"

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "the file formats assume a little-endian host");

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

static gb_status check_promise(const gb_input *input, const gb_array_header *h) {
    GB_TRY(gb_check_size(&h->shape));
    int64_t promised = gb_numel(&h->shape) * h->bytes;
    if (gb_may_hold(input, promised)) return GB_OK;
    return GB_FAIL("the file is truncated: its header promises shape %s, which takes %" PRId64
                   " bytes, and the file has %" PRId64,
                   gb_describe(&h->shape).text, promised, input->size);
}

static gb_status new_tensor(const gb_input *input, const gb_array_header *h, gb_tensor *t) {
    GB_TRY(check_promise(input, h));
    GB_TRY(gb_tensor_new(t, input->host, dtype_for(h), &h->shape, GB_REACHABLE));
    for (int64_t axis = 0, stride = 1; axis < h->shape.ndim && h->column_major; stride *= h->shape.size[axis++])
        t->stride[axis] = stride;
    return GB_OK;
}

static bool is_native(const gb_array_header *h) {
    return gb_dtype_size(dtype_for(h)) == h->bytes && (h->bytes == 1 || (!h->big_endian && h->kind != 'u'));
}

gb_status gb_read_array(gb_input *input, const gb_array_header *h, gb_tensor *t) {
    GB_TRY(new_tensor(input, h, t));
    GB_TRY(gb_storage_allocate(t->storage));
    int64_t count = gb_numel(&h->shape), surplus;
    GB_TRY(gb_read(input, gb_data(t), count * h->bytes));
    GB_TRY(gb_read_some(input, &(char){0}, 1, &surplus)); /* reaching the end verifies a checksum */
    if (is_native(h) && h->kind != 'b') return GB_OK;
    gb_status status = decode(h, gb_data(t), count, gb_dtype_size(t->dtype));
    input->unsuited = status != GB_OK;
    return status;
}

gb_status gb_map_array(gb_input *input, const gb_array_header *h, gb_tensor *t) {
    if (input->compressed || input->size < 0)
        return GB_FAIL("mmap needs a plain file, got %s", input->compressed ? "a compressed one" : "a pipe");
    if (!is_native(h))
        return GB_FAIL("mmap needs numbers that are stored as a tensor stores them, got type '%c%c%d'; load it "
                       "without mmap, or save it as little-endian %s",
                       h->big_endian ? '>' : '<', h->kind, h->bytes, gb_dtypes[dtype_for(h)].name);
    if (input->position % h->bytes != 0)
        return GB_FAIL("mmap needs aligned numbers, and these start at byte %" PRId64 "; load it without mmap",
                       input->position);
    GB_TRY(new_tensor(input, h, t));
    return gb_storage_map(t->storage, input->descriptor, input->position);
}
