/* cpu.c: a run of online SOM steps. Each thread owns some tiles of units, which are transposed for the run so
 * that vectors lie across units. One pass over a tile applies the last step's pull and measures the next
 * sample, so a step needs one barrier. */
#include <omp.h>
#include <string.h>

#include "base/interrupt.h"
#include "base/util.h"
#include "cpu/cpu.h"
#include "cpu/vector_math.h"
#include "routines/som/som.h"
#include "shared/som.h"

enum { TILE = 32 }; /* units */

#define EACH_UNIT _Pragma("omp simd") for (long u = 0; u < TILE; u++)

typedef struct {
    double down[TILE], across[TILE];
} places;

typedef struct {
    _Alignas(64) double square;
    int64_t unit;
    bool interrupted;
} match;

typedef struct {
    const gb_som_run *run;
    int64_t units, d, tiles, bytes; /* of an element */
    places *places;
    match *matches; /* [2][threads], used in turn */
    char *buffers;  /* a tile for each thread, and then the last tile, which may be partial */
} job;

static inline __attribute__((always_inline)) void weigh_as(gb_neighborhood neighborhood, double rate,
                                                           double *pulls) {
    EACH_UNIT pulls[u] = rate * GB_SOM_STRENGTH(double, neighborhood, pulls[u]);
}

/* Returns whether any unit of the tile moves. */
GB_VECTORISED static bool weigh(gb_som_form form, gb_som_step step, const places *tile, const double *winner,
                                double *restrict pulls) {
    double down = winner[0], across = winner[1];
    long near = 0;
#pragma omp simd reduction(| : near)
    for (long u = 0; u < TILE; u++) {
        pulls[u] = gb_som_scaled(form, step, tile->down[u] - down, tile->across[u] - across);
        near |= pulls[u] < GB_SOM_FAR;
    }
    if (!near) return false;
    if (form.neighborhood == GB_GAUSSIAN) weigh_as(GB_GAUSSIAN, step.rate, pulls);
    if (form.neighborhood == GB_BUBBLE) weigh_as(GB_BUBBLE, step.rate, pulls);
    if (form.neighborhood == GB_TRIANGLE) weigh_as(GB_TRIANGLE, step.rate, pulls);
    if (form.neighborhood == GB_MEXICAN_HAT) weigh_as(GB_MEXICAN_HAT, step.rate, pulls);
    return true;
}

/* Differences are taken in the weights' type and summed in float64, as map:distances does. Returns whether any
 * of the squares is below `best`. */
#define ADVANCE(name, T)                                                                                       \
    GB_VECTORISED static bool name(void *tile, int64_t d, const double *pulls, const void *last,               \
                                   const void *next, double best, double *restrict squares) {                  \
        typedef T real;                                                                                        \
        real *restrict w = tile, h[TILE];                                                                      \
        double sums[TILE] = {0};                                                                               \
        if (pulls) EACH_UNIT h[u] = (real)pulls[u];                                                            \
        for (int64_t j = 0; j < d; j++, w += TILE) {                                                           \
            real from = ((const real *)last)[j], x = ((const real *)next)[j];                                  \
            if (pulls && from == from) EACH_UNIT w[u] = h[u] != 0 ? w[u] + h[u] * (from - w[u]) : w[u];        \
            if (x == x) EACH_UNIT sums[u] += (double)(x - w[u]) * (x - w[u]);                                  \
        }                                                                                                      \
        long better = 0;                                                                                       \
        for (long u = 0; u < TILE; u++) squares[u] = sums[u], better |= sums[u] < best;                        \
        return better;                                                                                         \
    }

ADVANCE(advance_f32, float)
ADVANCE(advance_f64, double)

static char *home_of(const job *j, int64_t tile) {
    return (char *)gb_data(j->run->weights) + tile * TILE * j->d * j->bytes;
}

static char *buffer(const job *j, int64_t index) { return j->buffers + index * TILE * j->d * j->bytes; }

static char *transposed(const job *j, int64_t tile) {
    return tile + 1 < j->tiles ? home_of(j, tile) : buffer(j, omp_get_num_threads());
}

static void transpose(const job *j, int64_t tile, bool back) {
    int64_t units = gb_min(TILE, j->units - tile * TILE), bytes = j->bytes;
    char *columns = buffer(j, omp_get_thread_num()), *rows = home_of(j, tile);
    if (back) memcpy(columns, transposed(j, tile), TILE * j->d * bytes);
    for (int64_t u = 0; u < (back ? units : TILE); u++) /* padding repeats the last unit, and so never wins */
        for (int64_t c = 0; c < j->d; c++) {
            char *in_row = rows + (gb_min(u, units - 1) * j->d + c) * bytes,
                 *in_column = columns + (c * TILE + u) * bytes;
            char *to = back ? in_row : in_column, *from = back ? in_column : in_row;
            bytes == 4 ? memcpy(to, from, 4) : memcpy(to, from, 8);
        }
    if (!back) memcpy(transposed(j, tile), columns, TILE * j->d * bytes);
}

static void run_steps(const job *j, int64_t first_tile, int64_t end_tile) {
    const gb_som_run *run = j->run;
    int64_t steps = run->order->shape.size[0], threads = omp_get_num_threads();
    const int64_t *order = gb_data(run->order);
    const double *grid = gb_data(run->grid), *rate = gb_data(run->rate), *sigma = gb_data(run->sigma),
                 *radius = gb_data(run->radius);
    const char *samples = gb_data(run->samples), *last = samples;
    gb_som_step step = {0};
    match winner = {0};

    for (int64_t t = 0; t <= steps && !winner.interrupted; t++) {
        const char *next = t < steps ? samples + (order[t] - 1) * j->d * j->bytes : last;
        match best = {INFINITY, 0, gb_check_interrupt() != GB_OK}, *shared = j->matches + t % 2 * threads;
        for (int64_t tile = first_tile; tile < end_tile; tile++) {
            double pulls[TILE], squares[TILE];
            bool moves = t > 0 && weigh(run->form, step, &j->places[tile], grid + 2 * winner.unit, pulls);
            if ((j->bytes == 4 ? advance_f32 : advance_f64)(transposed(j, tile), j->d, moves ? pulls : NULL,
                                                            last, next, best.square, squares))
                for (int64_t u = 0; u < gb_min(TILE, j->units - tile * TILE); u++)
                    if (squares[u] < best.square) best.square = squares[u], best.unit = tile * TILE + u;
        }
        shared[omp_get_thread_num()] = best;
        if (threads > 1) {
#pragma omp barrier
        }
        winner = shared[0];
        for (int64_t other = 1; other < threads; other++)
            if (shared[other].square < winner.square)
                winner.square = shared[other].square, winner.unit = shared[other].unit;
        if (t < steps) step = gb_som_step_of(rate[t], sigma[t], radius[t]), last = next;
    }
}

static void run_thread(const job *j) {
    int64_t threads = omp_get_num_threads(), thread = omp_get_thread_num();
    int64_t first = j->tiles * thread / threads, end = j->tiles * (thread + 1) / threads;
    for (int64_t unit = first * TILE; unit < end * TILE; unit++) {
        const double *place = (const double *)gb_data(j->run->grid) + 2 * gb_min(unit, j->units - 1);
        j->places[unit / TILE].down[unit % TILE] = place[0];
        j->places[unit / TILE].across[unit % TILE] = place[1];
    }
    for (int64_t tile = first; tile < end; tile++) transpose(j, tile, false);
    run_steps(j, first, end);
    for (int64_t tile = first; tile < end; tile++) transpose(j, tile, true);
}

gb_status gb_cpu_som_online(gb_device *device, const gb_tensor *weights, const gb_tensor *grid,
                            const gb_tensor *samples, const gb_tensor *order, const gb_tensor *rate,
                            const gb_tensor *sigma, const gb_tensor *radius, bool gaps,
                            gb_neighborhood neighborhood, double height, double width) {
    gb_som_form form = {neighborhood, height < INFINITY, height, width};
    const gb_som_run whole = {weights, grid, samples, order, rate, sigma, radius, form, gaps}, *run = &whole;
    job j = {run, run->weights->shape.size[0], run->weights->shape.size[1]};
    j.tiles = gb_ceil_div(j.units, TILE), j.bytes = gb_dtype_size(run->weights->dtype);
    int64_t work = j.units * (j.d + 16), threads = gb_cpu_threads(gb_min(work >> 15, j.tiles), work);
    int64_t bytes = 2 * threads * (int64_t)sizeof(match) + j.tiles * (int64_t)sizeof(places) +
                    (threads + 1) * TILE * j.d * j.bytes;
    GB_TRY(gb_allocate(device, bytes, (void **)&j.matches));
    j.places = (places *)(j.matches + 2 * threads), j.buffers = (char *)(j.places + j.tiles);
#pragma omp parallel num_threads(threads)
    run_thread(&j);
    gb_deallocate(device, j.matches, bytes);
    return gb_check_interrupt();
}
