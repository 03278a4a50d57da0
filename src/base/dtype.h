/* dtype.h: element types, and single values of them. */
#ifndef GB_DTYPE_H
#define GB_DTYPE_H

#include <stdbool.h>
#include <stdint.h>

typedef enum {
#define DTYPE(id, ...) GB_##id,
#include "base/dtypes.def"
#undef DTYPE
    GB_DTYPES
} gb_dtype;

/* One value, in the member that its type names. */
typedef union {
    int64_t i64;
    double f64;
    float f32;
    int32_t i32;
    uint8_t u8; /* and bool */
} gb_scalar;

static const struct {
    const char *name, *kernel_type, *member;
    int bytes;
    char kind;
} gb_dtypes[GB_DTYPES] = {
#define DTYPE(id, name, kernel_type, member, bytes, kind) {name, #kernel_type, #member, bytes, kind},
#include "base/dtypes.def"
#undef DTYPE
};

static inline bool gb_is_float(gb_dtype type) { return type >= GB_F32; }
static inline int gb_dtype_size(gb_dtype type) { return gb_dtypes[type].bytes; }

static inline bool gb_is_whole(double x) { return x > -0x1p53 && x < 0x1p53 && x == (double)(int64_t)x; }

/* The type that sums of `type` accumulate in. */
static inline gb_dtype gb_widest(gb_dtype type) { return gb_is_float(type) ? GB_F64 : GB_I64; }

/* Converts as a cast in a kernel does. */
gb_scalar gb_convert(gb_scalar value, gb_dtype from, gb_dtype to);

/* Whether `to` holds the value, give or take rounding or a dropped fraction. */
bool gb_fits(gb_scalar value, gb_dtype from, gb_dtype to);

#endif
