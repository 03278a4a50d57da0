/* math.h: the vocabulary of functors.def and reductions.def. T is the type being computed in, and F is T if
 * that is a float, else double. These are macros because C has no overloads; compilers merge the repeated
 * arguments. */
#ifndef GB_MATH_H
#define GB_MATH_H

#include "shared/portable.h"

#define GB_I64_MAX 0x7fffffffffffffffLL

/* Casts truncate toward zero and saturate, and NaN gives 0. */
#define GB_FLOAT_TO_U8(x) ((gb_u8)(int)((x) >= 255 ? 255 : (x) > 0 ? (x) : 0))
#define GB_FLOAT_TO_I32(x)                                                                                     \
    ((x) >= 0x1p31f ? 0x7fffffff : (int)((x) < -0x1p31f ? -0x1p31f : (x) == (x) ? (x) : 0))
#define GB_FLOAT_TO_I64(x)                                                                                     \
    ((x) >= 0x1p63f ? GB_I64_MAX : (gb_i64)((x) < -0x1p63f ? -0x1p63f : (x) == (x) ? (x) : 0))

#define GB_T_IS_FLOAT ((T)0.5 != 0)
#define GB_BY_KIND(for_floats, for_integers) (GB_T_IS_FLOAT ? (T)(for_floats) : (T)(for_integers))
#define GB_HIGHEST (GB_T_IS_FLOAT ? (T)INFINITY : (T)GB_I64_MAX)
#define GB_LOWEST (-GB_HIGHEST - 1)
#define GB_IS_INFINITE(x) (GB_T_IS_FLOAT && fabs((F)(x)) == (F)INFINITY)
#define GB_LARGEST (sizeof(F) == 4 ? (F)0x1.fffffep127 : (F)0x1.fffffffffffffp1023)
#define GB_FINITE(x) ((T)GB_CLAMP((F)(x), -GB_LARGEST, GB_LARGEST))

/* NaN passes through all of these. */
#define GB_LESSER(x, y) (((x) < (y)) | ((x) != (x)) ? (x) : (y))
#define GB_GREATER(x, y) (((x) > (y)) | ((x) != (x)) ? (x) : (y))
#define GB_CLAMP(x, low, high) GB_LESSER(GB_GREATER(x, low), high)
#define GB_POSITIVE_PART(x) ((x) <= 0 ? (T)0 : (x))
#define GB_SHRINK(x, threshold)                                                                                \
    ((x) < 0 ? 0 - GB_POSITIVE_PART(-(x) - (threshold)) : GB_POSITIVE_PART((x) - (threshold)))

#define GB_SIGN(x) ((x) > 0 ? (T)1 : (x) < 0 ? (T)-1 : (T)0)
#define GB_SQUARE(x) ((x) * (x))
#define GB_FMA(x, y, z)                                                                                        \
    (sizeof(T) == 4 ? (T)fmaf((float)(x), (float)(y), (float)(z))                                              \
                    : (T)fma((double)(x), (double)(y), (double)(z)))
#define GB_REMAINDER(x, y) (fmod(x, y) != 0 && (fmod(x, y) < 0) != ((y) < 0) ? fmod(x, y) + (y) : fmod(x, y))
#define GB_BELOW(x, low, high) ((x) < (high) ? (x) : nextafter(high, low))

/* Neither takes the exponential of a positive number, so neither overflows. */
#define GB_LOG1P_EXP(x) log1p(exp(-fabs((T)(x))))
#define GB_SIGMOID(u) (((u) < 0 ? exp(-fabs(u)) : 1) / (1 + exp(-fabs(u))))

#define GB_PROBABILITY(p, eps) ((eps) == 0 ? (p) : (p) < (eps) ? (eps) : (p) > 1 - (eps) ? 1 - (eps) : (p))
#define GB_KL_TERM(p, q) ((p)*log((p) == 0 ? (T)1 : (p) / (q)))
#define GB_KL(p, q) (GB_KL_TERM(p, q) + GB_KL_TERM(1 - (p), 1 - (q)))
#define GB_KL_GRAD(p, q) ((p) == 0 ? 1 / (1 - (q)) : (p) == 1 ? -1 / (q) : ((q) - (p)) / ((q) * (1 - (q))))

/* For argmin and argmax, whose state is a value and its position. The first NaN beats everything. */
#define GB_BEATS(x, no_better, best)                                                                           \
    ((!((x)no_better(best))) & ((best) == (best))) // NOLINT(bugprone-macro-parentheses)
#define GB_TAKE(no_better, value, position, wins_tie)                                                          \
    (s[1] = GB_BEATS(value, no_better, s[0]) | (wins_tie) ? (position) : s[1],                                 \
     s[0] = GB_BEATS(value, no_better, s[0]) ? (value) : s[0])
#define GB_BEST_STEP(no_better) GB_TAKE(no_better, x, y, 0)
#define GB_BEST_MERGE(no_better)                                                                               \
    GB_TAKE(no_better, t[0], t[1], (!GB_BEATS(s[0], no_better, t[0])) & (t[1] < s[1]))

/* Integer arithmetic wraps and never traps. */
GB_INLINE gb_i64 gb_floor_divide(gb_i64 x, gb_i64 y) {
    if (y == 0) return 0;
    if (y == -1) return (gb_i64)(0 - (gb_u64)x);
    return x / y - (x % y != 0 && (x < 0) != (y < 0));
}

GB_INLINE gb_i64 gb_remainder(gb_i64 x, gb_i64 y) {
    if (y == 0 || y == -1) return 0;
    return x % y != 0 && (x < 0) != (y < 0) ? x % y + y : x % y;
}

/* A negative exponent gives the true power, truncated toward zero. */
GB_INLINE gb_i64 gb_power(gb_i64 base, gb_i64 exponent) {
    if (exponent < 0) return base == 1 || base == -1 ? (exponent & 1 ? base : 1) : 0;
    gb_u64 result = 1;
    for (gb_u64 factor = base; exponent > 0; exponent >>= 1, factor *= factor)
        if (exponent & 1) result *= factor;
    return (gb_i64)result;
}

GB_INLINE gb_i64 gb_integer_between(gb_i64 bits, gb_i64 low, gb_i64 high) {
    gb_u64 count = (gb_u64)high - (gb_u64)low + 1;
    return count == 0 ? bits : (gb_i64)((gb_u64)low + (gb_u64)bits % count);
}

#endif
