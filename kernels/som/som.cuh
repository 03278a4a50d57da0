/* som.cuh: what the two kernels for a run of online SOM steps share.
 *
 * Both are persistent, and pick each winner as map:best_match does: differences are taken in the weights' type
 * and summed in float64, and ties go to the lower unit. They give the same bits on every run. */
#pragma once

#include <cooperative_groups.h>

#include "launch.cuh"
#include "routines/som/som.h"
#include "shared/som.h"

#define EACH(i, count) _Pragma("unroll") for (int i = 0; i < (count); i++)

constexpr int MOST_THREADS = 1024;
constexpr gb_i64 NO_UNIT = INT64_MAX;

struct alignas(16) Match {
    double square;
    gb_i64 unit;
};

template <class T> struct Run {
    T *weights;
    const T *samples;
    const gb_i64 *order;
    const double *grid, *rate, *sigma, *radius;
    int64_t units, d, steps;
    gb_som_form form;
    int team;       /* lanes that share a unit */
    Match *matches; /* [2][blocks], used in turn */

    explicit Run(const gb_som_run *r)
        : weights(data_of<T>(r->weights)), samples(data_of<T>(r->samples)), order(data_of<gb_i64>(r->order)),
          grid(data_of<double>(r->grid)), rate(data_of<double>(r->rate)), sigma(data_of<double>(r->sigma)),
          radius(data_of<double>(r->radius)), units(r->weights->shape.size[0]), d(r->weights->shape.size[1]),
          steps(r->order->shape.size[0]), form(r->form) {}

    __device__ gb_som_step step(int64_t t) const { return gb_som_step_of(rate[t], sigma[t], radius[t]); }

    __device__ double2 place(gb_i64 unit) const { return {__ldg(grid + 2 * unit), __ldg(grid + 2 * unit + 1)}; }

    template <int UNITS>
    __device__ void pull(gb_som_step step, const double2 (&places)[UNITS], gb_i64 winner,
                         T (&pulls)[UNITS]) const {
        double2 centre = place(winner);
        auto weigh = [&](gb_som_form as) {
            EACH(u, UNITS) {
                double scaled = gb_som_scaled(as, step, places[u].x - centre.x, places[u].y - centre.y);
                pulls[u] = (T)step.rate * GB_SOM_STRENGTH(T, as.neighborhood, scaled);
            }
        };
        if (form.neighborhood == GB_GAUSSIAN && !form.toroidal)
            weigh({GB_GAUSSIAN, false}); /* the usual case is spared the branches */
        else
            weigh(form);
    }
};

template <class Sum> __device__ Sum sum_team(Sum sum, int team) {
    EACH(level, 5) if (team > 1 << level) sum += __shfl_xor_sync(~0U, sum, 1 << level);
    return sum;
}

__device__ inline Match match_of(double square, gb_i64 unit) {
    return {square < INFINITY ? square : INFINITY, unit};
}

__device__ inline Match better(Match a, Match b) {
    return b.square < a.square || (b.square == a.square && b.unit < a.unit) ? b : a;
}

__device__ inline Match best_of_warp(Match m) {
    for (int distance = 16; distance > 0; distance /= 2)
        m = better(m, {__shfl_xor_sync(~0U, m.square, distance), __shfl_xor_sync(~0U, m.unit, distance)});
    return m;
}

/* Every thread of the grid calls it with its own best. */
__device__ inline gb_i64 agree_on_winner(Match *matches, Match best, int turn) {
    __shared__ Match warps[2][MOST_THREADS / 32];
    int lane = threadIdx.x % 32;
    best = best_of_warp(best);
    if (lane == 0) warps[turn][threadIdx.x / 32] = best;
    __syncthreads();
    best = best_of_warp(lane < blockDim.x / 32 ? warps[turn][lane] : Match{INFINITY, NO_UNIT});
    if (gridDim.x == 1) return best.unit;

    Match *blocks = matches + turn * gridDim.x;
    if (threadIdx.x == 0) blocks[blockIdx.x] = best;
    cooperative_groups::this_grid().sync();
    for (int block = lane; block < gridDim.x; block += 32) {
        double2 other = __ldcg((const double2 *)(blocks + block));
        best = better(best, {other.x, __double_as_longlong(other.y)});
    }
    return best_of_warp(best).unit;
}

template <class T, class Plan>
gb_status launch_together(gb_device *device, void (*kernel)(Run<T>, Plan), int blocks, int threads,
                          int shared_bytes, Run<T> run, Plan plan) {
    Scratch<Match> matches(device);
    GB_TRY(matches.allocate(2 * blocks));
    run.matches = matches.data;
    void *arguments[] = {&run, &plan};
    cudaStream_t stream = gb_use_gpu(device)->stream;
    GB_TRY(gb_allow_shared_memory((const void *)kernel, shared_bytes));
    return gb_cuda_status(
        cudaLaunchCooperativeKernel((void *)kernel, blocks, threads, arguments, shared_bytes, stream));
}

/* resident.cu, for float32 maps that fit in the chip's registers. */
bool fits_in_registers(gb_device *device, const gb_som_run *run);
gb_status run_in_registers(gb_device *device, const gb_som_run *run);
