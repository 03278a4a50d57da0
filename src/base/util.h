/* util.h: integer helpers, and files embedded at build time. */
#ifndef GB_UTIL_H
#define GB_UTIL_H

#include <stdint.h>

#define GB_COUNT(array) ((int)(sizeof(array) / sizeof *(array)))
#define GB_MIB ((int64_t)1 << 20)

static inline int64_t gb_min(int64_t a, int64_t b) { return a < b ? a : b; }
static inline int64_t gb_max(int64_t a, int64_t b) { return a > b ? a : b; }
static inline int64_t gb_clamp(int64_t x, int64_t low, int64_t high) { return gb_min(gb_max(x, low), high); }
static inline int64_t gb_ceil_div(int64_t a, int64_t b) { return (a + b - 1) / b; }
static inline int64_t gb_round_up(int64_t a, int64_t b) { return gb_ceil_div(a, b) * b; }

/* How many bits hold the values 0 to count - 1. */
static inline int gb_bits_for(int64_t count) { return count <= 1 ? 0 : 64 - __builtin_clzll(count - 1); }
static inline int64_t gb_power_of_two(int64_t at_least) { return (int64_t)1 << gb_bits_for(at_least); }

/* Defines `name` as the text of a file, given from the repository's root. */
#define GB_EMBED(name, path)                                                                                   \
    __asm__(".pushsection .rodata\n" #name ": .incbin \"" path "\"\n.byte 0\n.popsection");                    \
    extern const char name[] __attribute__((visibility("hidden"))) // NOLINT(bugprone-macro-parentheses)

#endif
