/* som.c: a run of online SOM steps. Each thread owns some units. One pass over a unit applies the last step's
 * pull and measures the next sample, so a step needs one barrier. */
#include <math.h>
#include <omp.h>

#include "core/util.h"
#include "cpu/cpu.h"
#include "shared/som.h"

enum { LANES = 16 };

/* Differences are taken in the weights' type and summed in float64, as map:distances does. */
#define ADVANCE(name, T)                                                                                       \
    GB_VECTORISED static double name(void *weights, double pull, const void *last, const void *next,           \
                                     int64_t d) {                                                              \
        typedef T real;                                                                                        \
        real *w = weights, h = (real)pull;                                                                     \
        const real *from = last, *x = next;                                                                    \
        if (h != 0)                                                                                            \
            for (int64_t j = 0; j < d; j++) w[j] += h * GB_TOWARD(from[j], w[j]);                              \
        double sums[LANES] = {0}, sum = 0;                                                                     \
        int64_t j = 0;                                                                                         \
        for (; j + LANES <= d; j += LANES) _Pragma("omp simd") for (long lane = 0; lane < LANES; lane++) {     \
                double difference = GB_TOWARD(x[j + lane], w[j + lane]);                                       \
                sums[lane] += difference * difference;                                                         \
            }                                                                                                  \
        for (; j < d; j++) sum += (double)GB_TOWARD(x[j], w[j]) * GB_TOWARD(x[j], w[j]);                       \
        for (int half = LANES / 2; half > 0; half /= 2)                                                        \
            for (long lane = 0; lane < half; lane++) sums[lane] += sums[lane + half];                          \
        return sum + sums[0];                                                                                  \
    }

ADVANCE(advance_f32, float)
ADVANCE(advance_f64, double)

typedef struct {
    _Alignas(64) double square;
    int64_t unit;
} match;

static void run_thread(const gb_som_run *run, match *matches) {
    int64_t units = run->weights->shape.size[0], d = run->weights->shape.size[1],
            steps = run->order->shape.size[0];
    int64_t row_bytes = d * gb_dtype_size(run->weights->dtype), winner = 0;
    int64_t threads = omp_get_num_threads(), thread = omp_get_thread_num();
    const int64_t *order = gb_data(run->order);
    const double *grid = gb_data(run->grid), *rate = gb_data(run->rate), *sigma = gb_data(run->sigma),
                 *radius = gb_data(run->radius);
    char *weights = gb_data(run->weights);
    const char *samples = gb_data(run->samples), *last = samples;

    for (int64_t t = 0; t <= steps; t++) {
        const char *next = t < steps ? samples + (order[t] - 1) * row_bytes : last;
        match best = {INFINITY, units * thread / threads}, *shared = matches + t % 2 * threads;
        for (int64_t unit = best.unit; unit < units * (thread + 1) / threads; unit++) {
            double pull =
                t > 0 ? gb_som_pull(run->form, grid, unit, winner, rate[t - 1], sigma[t - 1], radius[t - 1])
                      : 0;
            double square = (run->weights->dtype == GB_F32 ? advance_f32 : advance_f64)(
                weights + unit * row_bytes, pull, last, next, d);
            if (square < best.square) best = (match){square, unit};
        }
        shared[thread] = best;
#pragma omp barrier
        best = shared[0];
        for (int64_t other = 1; other < threads; other++)
            if (shared[other].square < best.square) best = shared[other];
        winner = best.unit, last = next;
    }
}

gb_status gb_cpu_som_online(gb_device *device, const gb_som_run *run) {
    int64_t work = gb_numel(&run->weights->shape) + 32 * run->weights->shape.size[0];
    int threads = gb_cpu_threads(gb_min(work >> 14, run->weights->shape.size[0]), 2 * work);
    int64_t bytes = (int64_t)sizeof(match) * 2 * threads;
    match *matches;
    GB_TRY(gb_allocate(device, bytes, (void **)&matches));
#pragma omp parallel num_threads(threads)
    run_thread(run, matches);
    gb_deallocate(device, matches, bytes);
    return GB_OK;
}
