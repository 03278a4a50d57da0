/* shifts.h: rolls and joins. Copying their parts takes a kernel for each. So inside gb.fuse and gb.scan they
 * are gathers instead, with indices worked out from positions, and share a kernel with what reads them.
 *
 *   roll{a, b, c, d} by 1     position + 3 is 3 4 5 6, which wraps to 3 0 1 2                 d a b c
 *   join {a, b}, {c, d, e}    position - 0, clamped to the first part, is 0 1 1 1 1           a b b b b
 *                             position - 2, clamped to the second, is 0 0 0 1 2               c c c d e
 *                             the second where position - 2 >= 0, and else the first          a b c d e
 *
 * `out` is a new tensor. */
#ifndef GB_SHIFTS_H
#define GB_SHIFTS_H

#include "base/tensor.h"

enum { GB_MOST_INDEXED_PARTS = 4 };

/* `shift` is from 0 to the axis's size - 1. */
gb_status gb_record_roll(const gb_tensor *x, int axis, int64_t shift, const gb_tensor *out);

/* Every position reads every part, which pays only while launches cost more than the work. */
bool gb_suits_joining_by_index(const gb_device *device, int64_t elements);
gb_status gb_record_join_by_index(const gb_tensor *const *parts, int count, int axis, const gb_tensor *out);

#endif
