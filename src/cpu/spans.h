/* spans.h: vector loops between a stretch of a contiguous tensor and float64 sums. A stretch is `count`
 * elements from the flat position `at`, and the tensors are float or, where it says so, uint8. */
#ifndef GB_SPANS_H
#define GB_SPANS_H

#include "ops/record.h"

enum { GB_SPAN = 512 }; /* sums that stay in the first cache */

/* One float or uint8 element. */
static inline double gb_element(const gb_tensor *x, int64_t at) {
    const void *data = gb_data(x);
    if (x->dtype == GB_U8) return ((const uint8_t *)data)[at];
    return x->dtype == GB_F32 ? ((const float *)data)[at] : ((const double *)data)[at];
}

/* sums += weight x, which may be uint8. */
void gb_span_add(double *sums, int64_t count, double weight, const gb_tensor *x, int64_t at);

/* sums += x y, which have one type. */
void gb_span_add_products(double *sums, int64_t count, const gb_tensor *x, int64_t x_at, const gb_tensor *y,
                          int64_t y_at);

/* Blends the sums into `out`. If that is uint8, they are rounded and saturated instead. */
void gb_span_store(const double *sums, int64_t count, gb_blend blend, const gb_tensor *out, int64_t at);

#endif
