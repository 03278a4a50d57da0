#include "base/dtype.h"

#include <math.h>

#include "shared/math.h"

static gb_scalar from_integer(int64_t x, gb_dtype to) {
    gb_scalar out = {0};
    switch (to) {
    case GB_BOOL: out.u8 = x != 0; break;
    case GB_U8: out.u8 = (uint8_t)x; break;
    case GB_I32: out.i32 = (int32_t)x; break;
    case GB_I64: out.i64 = x; break;
    case GB_F32: out.f32 = (float)x; break;
    default: out.f64 = (double)x;
    }
    return out;
}

static gb_scalar from_float(double x, gb_dtype to) {
    gb_scalar out = {0};
    switch (to) {
    case GB_BOOL: out.u8 = x != 0; break;
    case GB_U8: out.u8 = GB_FLOAT_TO_U8(x); break;
    case GB_I32: out.i32 = GB_FLOAT_TO_I32(x); break;
    case GB_I64: out.i64 = GB_FLOAT_TO_I64(x); break;
    case GB_F32: out.f32 = (float)x; break;
    default: out.f64 = x;
    }
    return out;
}

gb_scalar gb_convert(gb_scalar value, gb_dtype from, gb_dtype to) {
    switch (from) {
    case GB_BOOL: return from_integer(value.u8 != 0, to);
    case GB_U8: return from_integer(value.u8, to);
    case GB_I32: return from_integer(value.i32, to);
    case GB_I64: return from_integer(value.i64, to);
    case GB_F32: return from_float(value.f32, to);
    default: return from_float(value.f64, to);
    }
}

bool gb_fits(gb_scalar value, gb_dtype from, gb_dtype to) {
    if (gb_is_float(to) || to == GB_BOOL || from <= to) return true;
    double x = trunc(gb_convert(value, from, GB_F64).f64);
    if (to == GB_U8) return x >= 0 && x <= UINT8_MAX;
    if (to == GB_I32) return x >= INT32_MIN && x <= INT32_MAX;
    return x >= -0x1p63 && x < 0x1p63;
}
