/* online.cu: a run of online SOM steps, for a map of any size and type.
 * Split  Each block of a cooperative grid owns some units, in shared memory if they fit, and a team of lanes
 *        has one unit at a time. One pass applies the last step's pull and measures the next sample, so a step
 *        needs one grid barrier. A small map is one block, and needs none.
 * Bound  Latency: the barrier, and reading the blocks' best matches back. */
#include "som/som.cuh"

namespace {

constexpr int ONE_BLOCK = 1 << 14; /* weights */

struct Plan {
    int64_t units_per_block;
    int64_t pitch; /* of a unit in shared memory; 0 if the weights stay where they are */
};

template <class T> __global__ void __launch_bounds__(MOST_THREADS) online(Run<T> run, Plan plan) {
    extern __shared__ double memory[];
    int64_t first = blockIdx.x * plan.units_per_block, owned = min(plan.units_per_block, run.units - first),
            d = run.d;
    T *home = run.weights + first * d, *weights = plan.pitch ? (T *)memory : home;
    int64_t pitch = plan.pitch ? plan.pitch : d;
    int member = threadIdx.x % run.team, teams = blockDim.x / run.team;
    for (int64_t i = threadIdx.x; i < owned * d && plan.pitch; i += blockDim.x)
        weights[i / d * pitch + i % d] = home[i];
    __syncthreads();

    gb_i64 winner = 0;
    gb_som_step step = gb_som_step_of(0, 1, 0);
    const T *last = run.samples, *next = run.samples + (run.order[0] - 1) * d;
    for (int64_t t = 0; t <= run.steps; t++) {
        const T *after = t + 1 < run.steps ? run.samples + (run.order[t + 1] - 1) * d : next;
        Match best = {INFINITY, NO_UNIT};
        for (int64_t base = 0; base < owned; base += teams) {
            int64_t unit = base + threadIdx.x / run.team;
            double square = 0;
            if (unit < owned) {
                T pull[1];
                run.pull(step, {run.place(first + unit)}, winner, pull);
                T *w = weights + unit * pitch;
#pragma unroll 4
                for (int64_t j = member; j < d; j += run.team) {
                    T weight = w[j], before = __ldg(last + j), x = __ldg(next + j);
                    if (*pull != 0) w[j] = weight += *pull * GB_TOWARD(before, weight);
                    double difference = GB_TOWARD(x, weight);
                    square += difference * difference;
                }
            }
            square = sum_team(square, run.team);
            if (unit < owned) best = better(best, match_of(square, first + unit));
        }
        for (int64_t j = threadIdx.x * (32 / sizeof(T)); j < d && blockIdx.x == 0;
             j += blockDim.x * (32 / sizeof(T)))
            asm volatile("prefetch.global.L2 [%0];" ::"l"(after + j));
        if (t < run.steps) step = run.step(t);
        winner = agree_on_winner(run.matches, best, t & 1);
        last = next, next = after;
    }
    for (int64_t i = threadIdx.x; i < owned * d && plan.pitch; i += blockDim.x)
        home[i] = weights[i / d * pitch + i % d];
}

template <class T> gb_status launch_online(gb_device *device, Run<T> run) {
    gb_gpu *gpu = gb_use_gpu(device);
    run.team = gb_min(gb_power_of_two(gb_ceil_div(run.d, 16)), 32);
    int64_t wanted = run.units * run.d <= ONE_BLOCK
                         ? 1
                         : gb_min(gb_ceil_div(run.units * run.team, 128), gpu->multiprocessors);
    /* With this pitch, a warp's teams fall in different banks. */
    Plan plan = {gb_ceil_div(run.units, wanted), (gb_ceil_div(run.d, run.team) | 1) * run.team};
    int64_t shared_bytes = plan.units_per_block * plan.pitch * sizeof(T);
    if (shared_bytes + 2048 > gpu->shared_bytes) plan.pitch = shared_bytes = 0;
    return launch_together(device, online<T>, gb_ceil_div(run.units, plan.units_per_block),
                           gb_min(gb_round_up(plan.units_per_block * run.team, 32), MOST_THREADS), shared_bytes,
                           run, plan);
}

} // namespace

gb_status gb_gpu_som_online(gb_device *device, const gb_tensor *weights, const gb_tensor *grid,
                            const gb_tensor *samples, const gb_tensor *order, const gb_tensor *rate,
                            const gb_tensor *sigma, const gb_tensor *radius, bool gaps,
                            gb_neighborhood neighborhood, double height, double width) {
    gb_som_form form = {neighborhood, height < INFINITY, height, width};
    const gb_som_run whole = {weights, grid, samples, order, rate, sigma, radius, form, gaps}, *run = &whole;
    if (fits_in_registers(device, run)) return run_in_registers(device, run);
    return run->weights->dtype == GB_F32 ? launch_online(device, Run<float>(run))
                                         : launch_online(device, Run<double>(run));
}
