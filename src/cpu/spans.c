#include "cpu/spans.h"

#include "cpu/cpu.h"
#include "shared/math.h"

GB_VECTORISED void gb_span_add(double *restrict sums, int64_t count, double weight, const gb_tensor *x,
                               int64_t at) {
    const uint8_t *u8 = gb_data(x);
    const float *f32 = gb_data(x);
    const double *f64 = gb_data(x);
    if (x->dtype == GB_U8)
        for (long i = 0; i < count; i++) sums[i] += weight * u8[at + i];
    else if (x->dtype == GB_F32)
        for (long i = 0; i < count; i++) sums[i] += weight * f32[at + i];
    else
        for (long i = 0; i < count; i++) sums[i] += weight * f64[at + i];
}

GB_VECTORISED void gb_span_add_products(double *restrict sums, int64_t count, const gb_tensor *x, int64_t x_at,
                                        const gb_tensor *y, int64_t y_at) {
    const float *x32 = gb_data(x), *y32 = gb_data(y);
    const double *x64 = gb_data(x), *y64 = gb_data(y);
    if (x->dtype == GB_F32)
        for (long i = 0; i < count; i++) sums[i] += x32[x_at + i] * y32[y_at + i];
    else
        for (long i = 0; i < count; i++) sums[i] += x64[x_at + i] * y64[y_at + i];
}

#define BLENDED(sum, old) (blend.alpha * (sum) + (blend.beta != 0 ? blend.beta * (old) : 0))

GB_VECTORISED void gb_span_store(const double *restrict sums, int64_t count, gb_blend blend,
                                 const gb_tensor *out, int64_t at) {
    uint8_t *u8 = gb_data(out);
    float *f32 = gb_data(out);
    double *f64 = gb_data(out);
    if (out->dtype == GB_U8)
        for (long i = 0; i < count; i++) u8[at + i] = GB_FLOAT_TO_U8(rint(sums[i]));
    else if (out->dtype == GB_F32)
        for (long i = 0; i < count; i++) f32[at + i] = (float)BLENDED(sums[i], f32[at + i]);
    else
        for (long i = 0; i < count; i++) f64[at + i] = BLENDED(sums[i], f64[at + i]);
}
