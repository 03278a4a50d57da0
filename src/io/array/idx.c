/* idx.c: the format of the MNIST files: two zero bytes, a type, a count of axes, then big-endian sizes and
 * data. */
#include <endian.h>

#include "io/io.h"

gb_status gb_read_idx(gb_input *input, gb_tensor *t) {
    static const struct {
        char kind;
        int bytes;
    } types[16] = {
        [8] = {'u', 1}, [9] = {'i', 1}, [11] = {'i', 2}, [12] = {'i', 4}, [13] = {'f', 4}, [14] = {'f', 8}};
    uint8_t magic[4];
    GB_TRY(gb_read(input, magic, sizeof magic));
    if (magic[0] != 0 || magic[1] != 0 || magic[2] >= 16 || !types[magic[2]].kind)
        return GB_FAIL("it is not an IDX file, which starts with two zero bytes and a type code");
    if (magic[3] > GB_MAX_AXES)
        return GB_FAIL("a tensor has at most %d axes, and the file has %d", GB_MAX_AXES, magic[3]);
    gb_array_header header = {types[magic[2]].kind, types[magic[2]].bytes, .big_endian = true,
                              .shape.ndim = magic[3]};
    for (int axis = 0; axis < header.shape.ndim; axis++) {
        uint32_t size;
        GB_TRY(gb_read(input, &size, sizeof size));
        header.shape.size[axis] = be32toh(size);
    }
    return gb_read_array(input, &header, t);
}
