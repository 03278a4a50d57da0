/* resident.cu: a run of online SOM steps with the whole float32 map in registers.
 * Split  A team of lanes has a unit or two for the whole run, and keeps its weights and their differences from
 *        the sample. Samples and schedules reach shared memory many steps at a time. Distances are summed in
 *        float32; if the two least are too close for that to tell, the step is decided again in float64.
 *        Blocks exchange their bids through one word each, which costs less than a grid barrier.
 * Bound  Issue rate in one block: four instructions a weight. With more, the round trip to the L2 cache. */
#include <cuda/atomic>

#include "som/som.cuh"

namespace {

constexpr int MOST_HELD = 32;            /* weights in a thread */
constexpr int MOST_BLOCKS = 160;         /* five words for each lane of the warp that polls */
constexpr int STAGING_BYTES = 96 * 1024; /* which every chip has */
constexpr int SECTOR = 4;                /* words from one block's to the next */
constexpr int PATIENCE = 650; /* cycles before the first poll, since reading a word slows the writing of it */

constexpr int most_threads(int weights_each) { return weights_each > 16 ? MOST_THREADS / 2 : MOST_THREADS; }

struct Plan {
    int held, units; /* weights of a unit, and units, in each thread */
    int blocks, threads;
    int staged; /* steps at a time */
    bool gaps;
    gb_u64 *words; /* [2][blocks], used in turn, and zero at first */
};

/* The nearest of some units. Positive floats order as their bits do. */
struct alignas(8) Bid {
    /* A term of a sum meets at most 8 + 2 + 5 roundings, each within one unit in the last place. */
    static constexpr unsigned MARGIN = 2 * 16;
    static constexpr unsigned LEAST = 0x0D000000; /* smaller sums may have underflowed, and count as equal */
    static constexpr unsigned NOBODY = 0xC0000000, CONTESTED = 1U << 31, TAG = 1 << 24, UNIT = TAG - 1;

    unsigned key, unit; /* `unit` may have CONTESTED added, and in a block's word a multiple of TAG */

    __device__ Bid merge(Bid other) const {
        unsigned contested = max(key, other.key) - min(key, other.key) <= MARGIN ? CONTESTED : 0;
        return {min(key, other.key), (other.key < key ? other.unit : unit) | contested};
    }

    __device__ Bid merge_warp() const {
        unsigned least = __reduce_min_sync(~0U, key), near = __ballot_sync(~0U, key <= least + MARGIN);
        return {least, __shfl_sync(~0U, unit, 31 - __clz(near)) | (near & (near - 1) ? CONTESTED : 0)};
    }
};

/* One warp posts its block's bid and waits for all the others. A block is never two steps ahead of another. */
__device__ Bid exchange(const Plan &plan, Bid bid, int turn) {
    using Word = cuda::atomic_ref<gb_u64, cuda::thread_scope_device>;
    constexpr int WORDS = MOST_BLOCKS / 32;
    gb_u64 *words = plan.words + turn % 2 * MOST_BLOCKS * SECTOR;
    unsigned tag = (turn + 1) * Bid::TAG, tags = 7 * Bid::TAG;
    if (threadIdx.x == 0)
        Word(words[blockIdx.x * SECTOR])
            .store((gb_u64)(bid.unit | tag) << 32 | bid.key, cuda::memory_order_relaxed);
    for (unsigned start = clock(); (unsigned)clock() - start < PATIENCE;) {
    }
    gb_u64 seen[WORDS];
    for (bool all = false; !all;) {
#pragma unroll
        for (int i = 0; i < WORDS; i++)
            seen[i] = i * 32 + threadIdx.x < gridDim.x
                          ? Word(words[(i * 32 + threadIdx.x) * SECTOR]).load(cuda::memory_order_relaxed)
                          : (gb_u64)tag << 32 | Bid::NOBODY;
        all = true;
#pragma unroll
        for (gb_u64 word : seen) all &= (word >> 32 & tags) == tag;
    }
    bid = {(unsigned)seen[0], (unsigned)(seen[0] >> 32)};
#pragma unroll
    for (int i = 1; i < WORDS; i++) bid = bid.merge({(unsigned)seen[i], (unsigned)(seen[i] >> 32)});
    return bid.merge_warp();
}

/* Every thread of the grid gets the best bid's `unit`. `turn` counts the steps modulo 4. */
template <bool ALONE> __device__ unsigned auction(const Plan &plan, Bid bid, int turn) {
    __shared__ Bid warps[2][MOST_THREADS / 32];
    __shared__ unsigned result;
    int lane = threadIdx.x % 32;
    bid = bid.merge_warp();
    if (lane == 0) warps[turn % 2][threadIdx.x / 32] = bid;
    __syncthreads();
    if (ALONE || threadIdx.x < 32) {
        bid = (lane < blockDim.x / 32 ? warps[turn % 2][lane] : Bid{Bid::NOBODY, 0}).merge_warp();
        if (ALONE) return bid.unit;
        bid = exchange(plan, bid, turn);
        if (lane == 0) result = bid.unit;
    }
    __syncthreads();
    return result;
}

/* A sample's columns are padded with zeros to `width`, a power of two. */
__device__ void stage(const Run<float> &run, int64_t first, int count, int width, float *samples,
                      gb_som_step *steps, int64_t *starts) {
    __syncthreads();
    for (int t = threadIdx.x; t < count; t += blockDim.x)
        starts[t] = (run.order[first + t] - 1) * run.d, steps[t] = run.step(first + t);
    __syncthreads();
    int shift = 31 - __clz(width), d = run.d;
    for (int i = threadIdx.x; i < count * width; i += blockDim.x) {
        int column = i & (width - 1);
        asm volatile("cp.async.ca.shared.global [%0], [%1], 4, %2;" ::"r"(
                         (unsigned)__cvta_generic_to_shared(samples + i)),
                     "l"(run.samples + starts[i >> shift] + min(column, d - 1)), "r"(column < d ? 4 : 0));
    }
    asm volatile("cp.async.wait_all;" ::: "memory");
    __syncthreads();
}

template <int HELD, int UNITS, bool ALONE>
__global__ void __launch_bounds__(most_threads(HELD *UNITS)) resident(Run<float> run, Plan plan) {
    extern __shared__ float4 memory[];
    int team = HELD < MOST_HELD ? 1 : run.team, member = threadIdx.x % team,
        unit = thread_index() / team * UNITS;
    int live = member == 0 ? run.units - unit : 0; /* of the units from `unit` on, how many it bids for */
    gb_som_step *steps = (gb_som_step *)(memory + plan.staged * HELD / 4 * team);
    auto home = [&](int u, int i) {
        int column = (i / 4 * team + member) * 4 + i % 4;
        return unit + u < run.units && column < run.d ? run.weights + (unit + u) * run.d + column : nullptr;
    };

    float w[UNITS][HELD];
    double2 places[UNITS];
    EACH(u, UNITS) places[u] = run.place(min((int64_t)unit + u, run.units - 1));
    EACH(u, UNITS) EACH(i, HELD) w[u][i] = home(u, i) ? *home(u, i) : 0;

    for (int64_t first = 0; first < run.steps; first += plan.staged) {
        int count = min((int64_t)plan.staged, run.steps - first);
        stage(run, first, count, HELD * team, (float *)memory, steps, (int64_t *)(steps + plan.staged));
        for (int t = 0; t < count; t++) {
            float toward[UNITS][HELD];
            EACH(piece, HELD / 4) {
                float4 four = memory[(t * HELD / 4 + piece) * team + member];
                float x[4] = {four.x, four.y, four.z, four.w};
                EACH(u, UNITS) EACH(i, 4) toward[u][4 * piece + i] = x[i] - w[u][4 * piece + i];
            }
            if (plan.gaps) EACH(u, UNITS) EACH(i, HELD) toward[u][i] = isnan(toward[u][i]) ? 0 : toward[u][i];
            Bid bid;
            EACH(u, UNITS) {
                float sums[4] = {};
                EACH(i, HELD) sums[i / 8] = fmaf(toward[u][i], toward[u][i], sums[i / 8]);
                float sum = HELD <= 8    ? sums[0]
                            : HELD <= 16 ? sums[0] + sums[1]
                                         : (sums[0] + sums[1]) + (sums[2] + sums[3]);
                unsigned key = max(__float_as_uint(sum_team(sum, team)), Bid::LEAST);
                Bid mine = {u < live ? key : Bid::NOBODY, (unsigned)unit + u};
                bid = u == 0 ? mine : bid.merge(mine);
            }
            unsigned best = auction<ALONE>(plan, bid, t & 3);
            int winner = best & Bid::UNIT;
            if (best & Bid::CONTESTED) {
                Match match = {INFINITY, NO_UNIT};
                EACH(u, UNITS) {
                    double square = 0;
                    EACH(i, HELD) square += (double)toward[u][i] * toward[u][i];
                    square = sum_team(square, team);
                    if (u < live) match = better(match, match_of(square, unit + u));
                }
                winner = agree_on_winner(run.matches, match, 0);
            }
            float pulls[UNITS];
            run.pull(steps[t], places, winner, pulls);
            EACH(u, UNITS) if (pulls[u] != 0) EACH(i, HELD) w[u][i] += pulls[u] * toward[u][i];
        }
    }
    EACH(u, UNITS) EACH(i, HELD) if (home(u, i)) * home(u, i) = w[u][i];
}

/* A map is one block if it can be, and else spread over as many as have four warps' work. A full block is bound
 * by its issue rate, so there two units share a thread's overheads. */
Plan plan_for(gb_device *device, Run<float> &run) {
    Plan plan = {run.d <= 4 ? 4 : run.d <= 16 ? 16 : MOST_HELD};
    plan.units =
        plan.held < MOST_HELD && run.units > 256 && run.units <= 2 * most_threads(2 * plan.held) ? 2 : 1;
    run.team = gb_power_of_two(gb_ceil_div(run.d, plan.held));
    int64_t threads = gb_round_up(gb_ceil_div(run.units, plan.units) * run.team, 32),
            blocks = gb_min(gb_use_gpu(device)->multiprocessors, MOST_BLOCKS);
    plan.threads =
        threads <= most_threads(plan.held) ? threads : gb_round_up(gb_ceil_div(threads, blocks), 128);
    plan.blocks = gb_ceil_div(threads, plan.threads);
    return plan;
}

template <int HELD> auto kernel_for(const Plan &plan) {
    if constexpr (HELD < MOST_HELD)
        if (plan.units == 2) return resident<HELD, 2, true>;
    return plan.blocks == 1 ? resident<HELD, 1, true> : resident<HELD, 1, false>;
}

} // namespace

bool fits_in_registers(gb_device *device, const gb_som_run *r) {
    Run<float> run(r);
    if (r->weights->dtype != GB_F32 || run.d > 32 * MOST_HELD || run.units > Bid::UNIT) return false;
    Plan plan = plan_for(device, run);
    return plan.threads <= most_threads(plan.held);
}

gb_status run_in_registers(gb_device *device, const gb_som_run *r) {
    Run<float> run(r);
    Plan plan = plan_for(device, run);
    Scratch<gb_u64> words(device);
    GB_TRY(words.allocate(2 * MOST_BLOCKS * SECTOR));
    GB_CUDA(
        cudaMemsetAsync(words.data, 0, 2 * MOST_BLOCKS * SECTOR * sizeof(gb_u64), gb_use_gpu(device)->stream));
    int step_bytes = plan.held * run.team * sizeof(float) + sizeof(gb_som_step) + sizeof(int64_t);
    plan.staged = STAGING_BYTES / step_bytes / 4 * 4; /* so that the turns carry on from one lot to the next */
    plan.gaps = r->gaps, plan.words = words.data;
    auto kernel = plan.held == 4    ? kernel_for<4>(plan)
                  : plan.held == 16 ? kernel_for<16>(plan)
                                    : kernel_for<MOST_HELD>(plan);
    return launch_together(device, kernel, plan.blocks, plan.threads, plan.staged * step_bytes, run, plan);
}
