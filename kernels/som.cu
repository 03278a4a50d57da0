/* som.cu: a run of online SOM steps in one persistent kernel.
 * Contract  See gb_som_run. Differences are taken in the weights' type and summed in float64, and ties go to
 * the lower unit, as in map:best_match. The same bits on every run. Split     Each block of a cooperative grid
 * owns some units, in shared memory if they fit, and a team of lanes has one unit at a time. One pass applies
 * the last step's pull and measures the next sample, so a step needs one grid barrier. A small map is one
 * block, and needs none. Bound     Latency: the barrier, and reading the blocks' best matches back. */
#include <cooperative_groups.h>

#include "launch.cuh"
#include "shared/som.h"

namespace {

constexpr int MOST_THREADS = 1024;
constexpr int ONE_BLOCK = 1 << 14; /* weights */

struct alignas(16) Match {
    double square;
    gb_i64 unit;
};

template <class T> struct Run {
    T *weights;
    const T *samples;
    const gb_i64 *order;
    const double *grid, *rate, *sigma, *radius;
    int64_t units, d, steps, units_per_block;
    int64_t pitch; /* of a unit in shared memory; 0 if the weights stay where they are */
    int team;
    gb_som_form form;
    Match *matches; /* [2][blocks], used in turn */
};

__device__ Match better(Match a, Match b) {
    return b.square < a.square || (b.square == a.square && b.unit < a.unit) ? b : a;
}

__device__ Match best_of_warp(Match m) {
    for (int distance = 16; distance > 0; distance /= 2)
        m = better(m, {__shfl_xor_sync(~0U, m.square, distance), __shfl_xor_sync(~0U, m.unit, distance)});
    return m;
}

constexpr gb_i64 NO_UNIT = INT64_MAX;

template <class T> __device__ gb_i64 agree_on_winner(const Run<T> &run, Match best, int turn) {
    __shared__ Match warps[2][MOST_THREADS / 32];
    int lane = threadIdx.x % 32;
    best = best_of_warp(best);
    if (lane == 0) warps[turn][threadIdx.x / 32] = best;
    __syncthreads();
    best = best_of_warp(lane < blockDim.x / 32 ? warps[turn][lane] : Match{INFINITY, NO_UNIT});
    if (gridDim.x == 1) return best.unit;

    Match *blocks = run.matches + turn * gridDim.x;
    if (threadIdx.x == 0) blocks[blockIdx.x] = best;
    cooperative_groups::this_grid().sync();
    for (int block = lane; block < gridDim.x; block += 32) {
        double2 other = __ldcg((const double2 *)(blocks + block));
        best = better(best, {other.x, __double_as_longlong(other.y)});
    }
    return best_of_warp(best).unit;
}

template <class T> __global__ void __launch_bounds__(MOST_THREADS) online(Run<T> run) {
    extern __shared__ double memory[];
    int64_t first = blockIdx.x * run.units_per_block, owned = min(run.units_per_block, run.units - first),
            d = run.d;
    T *home = run.weights + first * d, *weights = run.pitch ? (T *)memory : home;
    int64_t pitch = run.pitch ? run.pitch : d;
    int member = threadIdx.x % run.team, teams = blockDim.x / run.team;
    for (int64_t i = threadIdx.x; i < owned * d && run.pitch; i += blockDim.x)
        weights[i / d * pitch + i % d] = home[i];
    __syncthreads();

    gb_i64 winner = 0;
    const T *last = run.samples, *next = run.samples + (run.order[0] - 1) * d;
    for (int64_t t = 0; t <= run.steps; t++) {
        const T *after = t + 1 < run.steps ? run.samples + (run.order[t + 1] - 1) * d : next;
        Match best = {INFINITY, NO_UNIT};
        for (int64_t base = 0; base < owned; base += teams) {
            int64_t unit = base + threadIdx.x / run.team;
            double square = 0;
            if (unit < owned) {
                T pull = t > 0 ? gb_som_pull(run.form, run.grid, first + unit, winner, run.rate[t - 1],
                                             run.sigma[t - 1], run.radius[t - 1])
                               : 0;
                T *w = weights + unit * pitch;
#pragma unroll 4
                for (int64_t j = member; j < d; j += run.team) {
                    T weight = w[j], before = __ldg(last + j), x = __ldg(next + j);
                    if (pull != 0) w[j] = weight += pull * GB_TOWARD(before, weight);
                    double difference = GB_TOWARD(x, weight);
                    square += difference * difference;
                }
            }
            for (int distance = run.team / 2; distance > 0; distance /= 2)
                square += __shfl_xor_sync(~0U, square, distance);
            if (unit < owned) best = better(best, {square < INFINITY ? square : INFINITY, first + unit});
        }
        for (int64_t j = threadIdx.x * (32 / sizeof(T)); j < d && blockIdx.x == 0;
             j += blockDim.x * (32 / sizeof(T)))
            asm volatile("prefetch.global.L2 [%0];" ::"l"(after + j));
        winner = agree_on_winner(run, best, t & 1);
        last = next, next = after;
    }
    for (int64_t i = threadIdx.x; i < owned * d && run.pitch; i += blockDim.x)
        home[i] = weights[i / d * pitch + i % d];
}

template <class T> gb_status launch_online(gb_device *device, const gb_som_run *r) {
    gb_gpu *gpu = gb_use_gpu(device);
    Run<T> run = {data_of<T>(r->weights),     data_of<T>(r->samples),    data_of<gb_i64>(r->order),
                  data_of<double>(r->grid),   data_of<double>(r->rate),  data_of<double>(r->sigma),
                  data_of<double>(r->radius), r->weights->shape.size[0], r->weights->shape.size[1],
                  r->order->shape.size[0]};
    run.form = r->form;
    run.team = gb_min(gb_power_of_two(gb_ceil_div(run.d, 16)), 32);
    int64_t wanted = run.units * run.d <= ONE_BLOCK
                         ? 1
                         : gb_min(gb_ceil_div(run.units * run.team, 128), gpu->multiprocessors);
    run.units_per_block = gb_ceil_div(run.units, wanted);
    int blocks = gb_ceil_div(run.units, run.units_per_block);
    int threads = gb_min(gb_round_up(run.units_per_block * run.team, 32), MOST_THREADS);

    int64_t pitch =
        (gb_ceil_div(run.d, run.team) | 1) * run.team; /* a warp's teams then fall in different banks */
    int64_t shared_bytes = run.units_per_block * pitch * sizeof(T);
    if (shared_bytes + 2048 <= gpu->shared_bytes)
        run.pitch = pitch;
    else
        shared_bytes = 0;

    Scratch<Match> matches(device);
    GB_TRY(matches.allocate(2 * blocks));
    run.matches = matches.data;
    void *arguments[] = {&run};
    GB_CUDA(cudaFuncSetAttribute(online<T>, cudaFuncAttributeMaxDynamicSharedMemorySize, shared_bytes));
    return gb_cuda_status(
        cudaLaunchCooperativeKernel((void *)online<T>, blocks, threads, arguments, shared_bytes, gpu->stream));
}

} // namespace

gb_status gb_gpu_som_online(gb_device *device, const gb_som_run *run) {
    return run->weights->dtype == GB_F32 ? launch_online<float>(device, run)
                                         : launch_online<double>(device, run);
}
