/* vecs.c: the TEXMEX formats of the neighbour-search benchmarks. Each vector is an int32 length, then values.
 */
#include <inttypes.h>
#include <unistd.h>

#include "io/io.h"

enum { LONGEST_VECTOR = 1 << 24 };

/* A length of 35,615 is the bytes 1f 8b 00 00, and gzip starts with 1f 8b 08. Only 559,903 shares all three,
 * and then the file's size tells. */
static bool only_looks_compressed(const gb_input *input, int value_bytes) {
    int32_t length;
    if (!input->compressed || pread(input->descriptor, &length, sizeof length, 0) != sizeof length)
        return false;
    if (length < 1 || length > LONGEST_VECTOR) return false;
    return length >> 16 != 8 || input->size % (4 + (int64_t)length * value_bytes) == 0;
}

static gb_status read_vectors(gb_input *input, int value_bytes, gb_buffer *values, gb_shape *shape) {
    int32_t length;
    if (only_looks_compressed(input, value_bytes)) GB_TRY(gb_read_as_stored(input));
    GB_TRY(gb_read(input, &length, sizeof length));
    if (length < 1 || length > LONGEST_VECTOR)
        return GB_FAIL("it is not a vecs file, which starts with a length of 1 to %d: got %d", LONGEST_VECTOR,
                       length);
    int64_t bytes = (int64_t)length * value_bytes;
    if (input->size >= 0 && (input->compressed ? !gb_may_hold(input, bytes) : input->size % (4 + bytes) != 0))
        return GB_FAIL("the file is truncated or of another type: a vector of %d values takes %" PRId64
                       " bytes, and the file has %" PRId64,
                       length, 4 + bytes, input->size);
    if (input->size >= 0 && !input->compressed) GB_TRY(gb_reserve(values, input->size / (4 + bytes) * bytes));

    *shape = (gb_shape){2, {0, length}};
    for (int64_t got = sizeof length; got > 0; shape->size[0]++) {
        if (length != shape->size[1])
            return GB_FAIL("every vector must have the first one's %" PRId64
                           " values, got %d in vector %" PRId64,
                           shape->size[1], length, shape->size[0] + 1);
        GB_TRY(gb_reserve(values, bytes));
        GB_TRY(gb_read(input, values->data + values->size, bytes));
        values->size += bytes;
        GB_TRY(gb_read_some(input, &length, sizeof length, &got));
    }
    return GB_OK;
}

static gb_status read_vecs(gb_input *input, gb_dtype dtype, gb_tensor *t) {
    gb_buffer values = {.host = input->host};
    gb_shape shape;
    gb_status status = read_vectors(input, gb_dtype_size(dtype), &values, &shape);
    if (status == GB_OK) status = gb_buffer_to_tensor(&values, dtype, &shape, t);
    gb_release_buffer(&values);
    return status;
}

gb_status gb_read_fvecs(gb_input *input, gb_tensor *t) { return read_vecs(input, GB_F32, t); }
gb_status gb_read_bvecs(gb_input *input, gb_tensor *t) { return read_vecs(input, GB_U8, t); }
gb_status gb_read_ivecs(gb_input *input, gb_tensor *t) { return read_vecs(input, GB_I32, t); }
