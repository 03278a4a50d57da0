/* dtype.h: element types, and single values of them. */
#ifndef GB_DTYPE_H
#define GB_DTYPE_H

#include <stdbool.h>
#include <stdint.h>

/* In promotion order: of two types, the later one wins. */
typedef enum { GB_BOOL, GB_U8, GB_I32, GB_I64, GB_F32, GB_F64, GB_DTYPES } gb_dtype;

/* One value, in the member that its type names. */
typedef union {
    int64_t i64;
    double f64;
    float f32;
    int32_t i32;
    uint8_t u8; /* and bool */
} gb_scalar;

extern const char *const gb_dtype_names[GB_DTYPES];

static inline bool gb_is_float(gb_dtype type) { return type >= GB_F32; }
static inline int gb_dtype_size(gb_dtype type) {
    return type <= GB_U8 ? 1 : type == GB_I32 || type == GB_F32 ? 4 : 8;
}

static inline bool gb_is_whole(double x) { return x > -0x1p53 && x < 0x1p53 && x == (double)(int64_t)x; }

/* The type that sums of `type` accumulate in. */
static inline gb_dtype gb_widest(gb_dtype type) { return gb_is_float(type) ? GB_F64 : GB_I64; }

/* Converts as a cast in a kernel does. */
gb_scalar gb_convert(gb_scalar value, gb_dtype from, gb_dtype to);

/* Whether `to` holds the value, give or take rounding or a dropped fraction. */
bool gb_fits(gb_scalar value, gb_dtype from, gb_dtype to);

#endif
