/* tiling.c: a cost model of small matrix products. Its times are in microseconds, and were fitted to kernels in
 * a graph on an H100, for sides from 10 to 4,096. */
#include "cuda/tiling.h"

#include <math.h>

#include "base/util.h"
#include "routines/linalg/blas_layout.h"

/* A multiprocessor spends `tile_time` on each of its tiles, and `round_time` more for each panel. Small tiles
 * keep more multiprocessors busy, and large ones read less for each sum. */
static const struct choice {
    gb_tiling tiling;
    double tile_time, round_time;
} CHOICES[] = {
    {{16, 16, 4, 4, 128, 4}, 0.35, 0.55}, {{16, 32, 4, 4, 128, 3}, 0.25, 0.85},
    {{32, 32, 8, 4, 64, 4}, 0.3, 0.76},   {{32, 64, 8, 8, 64, 3}, 1.0, 1.17},
    {{64, 64, 8, 4, 32, 4}, 0.65, 1.1},
};

/* Tiles for each multiprocessor. With more, starting a kernel no longer matters. */
enum { MOST_WAVES = 8 };

#define LAUNCH_TIME 1.8
#define UNALIGNED_SLOWDOWN 1.3 /* of a round, when a factor is fetched an element at a time */

/* What one multiprocessor gets through in a microsecond. */
#define CUBLAS_TERMS 167e3
#define MAP_ELEMENTS 3.8e3

const gb_tiling *gb_tiling_of(const gb_product *product) { return &CHOICES[product->tiling].tiling; }

/* The larger member of the kernel's union Shared, for whichever layout of the factors needs more. */
int gb_tiling_shared_bytes(const gb_tiling *t) {
    int64_t lines = t->rows + t->columns;
    int64_t padding = 4 * (gb_max(t->rows, t->panel_depth) + gb_max(t->columns, t->panel_depth));
    int64_t panels = t->panels * (lines * t->panel_depth + padding);
    int64_t slices = GB_PRODUCT_THREADS / (t->rows / t->own_rows * (t->columns / t->own_columns));
    int64_t sums = slices * t->rows * (t->columns + 4);
    return (int)(gb_max(panels, sums) * (int64_t)sizeof(float));
}

static double time_with_tiling(const gb_product *p, const struct choice *choice, int multiprocessors) {
    const gb_tiling *t = &choice->tiling;
    int64_t tiles = gb_ceil_div(p->rows, t->rows) * gb_ceil_div(p->columns, t->columns);
    int64_t waves = gb_ceil_div(tiles, multiprocessors);
    if (waves > MOST_WAVES) return INFINITY;
    bool aligned = gb_blas_layout(p->left).leading % 4 == 0 && gb_blas_layout(p->right).leading % 4 == 0;
    double round_time = choice->round_time * (aligned ? 1 : UNALIGNED_SLOWDOWN);
    double rounds = (double)gb_ceil_div(p->depth, t->panel_depth);
    return LAUNCH_TIME + (double)waves * (choice->tile_time + rounds * round_time);
}

/* With the kernel that then uses the product, if that would be saved. */
static double time_with_cublas(const gb_product *p, bool saves_kernel, int multiprocessors) {
    double elements = (double)p->rows * (double)p->columns / multiprocessors;
    double latency = p->depth > 128 ? 7 : 4.5;
    double user = saves_kernel ? 1.3 + elements / MAP_ELEMENTS : 0;
    return latency + elements * (double)p->depth / CUBLAS_TERMS + user;
}

bool gb_choose_tiling(gb_product *product, bool saves_kernel, int multiprocessors, int shared_bytes) {
    double best = time_with_cublas(product, saves_kernel, multiprocessors);
    product->tiling = -1;
    for (int i = 0; i < GB_COUNT(CHOICES); i++) {
        double time = time_with_tiling(product, &CHOICES[i], multiprocessors);
        if (time >= best || gb_tiling_shared_bytes(&CHOICES[i].tiling) > shared_bytes) continue;
        best = time;
        product->tiling = i;
    }
    return product->tiling >= 0;
}
