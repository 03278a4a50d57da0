/* order.h: the order that sorting and searching use. NaN is the largest value, and the two zeros are equal. */
#ifndef GB_ORDER_H
#define GB_ORDER_H

#include "base/dtype.h"
#include "shared/portable.h"

/* An unsigned number, as wide as the element, that orders as element i does. */
GB_INLINE gb_u64 gb_sort_key(const void *data, gb_dtype dtype, gb_i64 i) {
    gb_scalar x;
    switch (dtype) {
    case GB_F32:
        x.f32 = ((const float *)data)[i] + 0.0f;
        return x.f32 != x.f32 ? ~0U : x.i32 < 0 ? ~(gb_u32)x.i32 : (gb_u32)x.i32 | 1U << 31;
    case GB_F64:
        x.f64 = ((const double *)data)[i] + 0.0;
        return x.f64 != x.f64 ? ~0ULL : x.i64 < 0 ? ~(gb_u64)x.i64 : (gb_u64)x.i64 | 1ULL << 63;
    case GB_I32: return ((const gb_u32 *)data)[i] ^ 1U << 31;
    case GB_I64: return ((const gb_u64 *)data)[i] ^ 1ULL << 63;
    default: return ((const gb_u8 *)data)[i];
    }
}

/* The position, from 1, before the first of n sorted elements that is at least (or if `right`, above) the key.
 */
GB_INLINE gb_i64 gb_insertion_point(const void *sorted, gb_dtype dtype, gb_i64 n, gb_u64 key, bool right) {
    gb_i64 low = 0, high = n;
    while (low < high) {
        gb_i64 middle = low + (high - low) / 2;
        gb_u64 other = gb_sort_key(sorted, dtype, middle);
        if (other < key || (right && other == key))
            low = middle + 1;
        else
            high = middle;
    }
    return low + 1;
}

#endif
