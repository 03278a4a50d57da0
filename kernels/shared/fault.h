/* fault.h: how a kernel reports bad data without stopping. The host reads the record at its next wait.
 * The first fault is kept, since later ones may only be its consequences. */
#ifndef GB_FAULT_H
#define GB_FAULT_H

#include "shared/portable.h"

enum { GB_NO_FAULT, GB_BAD_INDEX, GB_BAD_RATE };

typedef struct {
    gb_i64 kind, value, limit;
} gb_fault;

/* The position from 0 of an index from 1, or -1 after recording a fault. */
GB_INLINE gb_i64 gb_resolve_index(gb_i64 index, gb_i64 size, int allow_negative, gb_fault *fault) {
    gb_i64 position = index < 0 && allow_negative ? index + size : (gb_i64)((gb_u64)index - 1);
    if ((gb_u64)position < (gb_u64)size) return position;
    if (fault->kind == GB_NO_FAULT) fault->value = index, fault->limit = size, fault->kind = GB_BAD_INDEX;
    return -1;
}

#endif
