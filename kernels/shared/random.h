/* random.h: Philox4x32-10, and the transforms from its words to draws.
 *
 * The key is the seed, and the counter is (flat position / 4, call number), so a draw depends on nothing else:
 * not on the device, the split of the work, or what it was fused with. */
#ifndef GB_RANDOM_H
#define GB_RANDOM_H

#include "shared/portable.h"

typedef struct {
    gb_u32 word[4];
} gb_block;

/* Draws of 64 bits take their low halves from the block whose call number has this bit set too. */
#define GB_LOW_HALVES (1ULL << 63)

GB_INLINE gb_block gb_philox(gb_u64 seed, gb_u64 block, gb_u64 call) {
    gb_u32 a = (gb_u32)block, b = (gb_u32)(block >> 32), c = (gb_u32)call, d = (gb_u32)(call >> 32);
    gb_u32 key_low = (gb_u32)seed, key_high = (gb_u32)(seed >> 32);
#ifndef __CUDACC__
#pragma GCC unroll 10
#endif
    for (int round = 0; round < 10; round++) {
        gb_u64 first = 0xD2511F53ULL * a, second = 0xCD9E8D57ULL * c;
        a = (gb_u32)(second >> 32) ^ b ^ key_low, b = (gb_u32)second;
        c = (gb_u32)(first >> 32) ^ d ^ key_high, d = (gb_u32)first;
        key_low += 0x9E3779B9U, key_high += 0xBB67AE85U;
    }
    gb_block out = {{a, b, c, d}};
    return out;
}

GB_INLINE gb_u64 gb_join(gb_u32 high, gb_u32 low) { return (gb_u64)high << 32 | low; }

GB_INLINE float gb_uniform_f32(gb_u32 bits) { return (float)(int)(bits >> 8) * 0x1p-24f; }
GB_INLINE double gb_uniform_f64(gb_u64 bits) { return (double)(gb_i64)(bits >> 11) * 0x1p-53; }

/* Box and Muller's transform. Two neighbouring positions share `radial` and `angular`; the odd one takes the
 * sine, as a cosine a quarter turn back. */
GB_INLINE float gb_normal_f32(gb_u32 radial, gb_u32 angular, gb_u32 odd) {
    float u = ((float)radial + 0.5f) * 0x1p-32f;
    float angle = (float)(int)(angular - (odd << 30)) * (3.14159265f * 0x1p-31f);
#ifdef __CUDACC__
    /* The hardware's functions are good to about 2^-21, absolutely. Near u = 1 the logarithm needs better, so
     * there it is a series. */
    float v = 1 - u, logarithm, radius;
    float series = v * fmaf(v, fmaf(v, fmaf(v, fmaf(v, fmaf(v, 0.373f, 0.4f), 0.5f), 2.0f / 3), 1), 2);
    asm("lg2.approx.ftz.f32 %0, %1;" : "=f"(logarithm) : "f"(u));
    asm("sqrt.approx.ftz.f32 %0, %1;" : "=f"(radius) : "f"(v < 0.125f ? series : -1.38629436f * logarithm));
    return radius * __cosf(angle);
#else
    return sqrtf(-2 * logf(u)) * cosf(angle);
#endif
}

GB_INLINE double gb_normal_f64(gb_u64 radial, gb_u64 angular, gb_u64 odd) {
    double radius = sqrt(-2 * log(gb_uniform_f64(radial) + 0x1p-53));
    return radius * cos((double)(gb_i64)(angular - (odd << 62)) * (3.141592653589793 * 0x1p-63));
}

#endif
