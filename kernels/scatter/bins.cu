/* bins.cu: adds single values by index into a short target, with no sort and no float atomics.
 * Contract  See scatter in src/routines/scatter/routines.def.
 * Split     Each warp has sums of its own in shared memory, and takes 32 values at a time. Lanes that have the
 *           same index take turns, in their order. A second kernel adds up the blocks' sums.
 * Bound     Issue rate: a vote for each bit of the index, and a turn for each repeat among 32 values. */
#include "scatter/bins.cuh"

namespace {

constexpr int WARPS = 4, THREADS = 32 * WARPS;
constexpr int AHEAD = 4; /* values that a thread has on their way from memory */

/* Adding it changes nothing, not even the sign of a zero. */
template <class Sum> __device__ Sum nothing() { return -(Sum)0; }

/* How many earlier lanes have the same number, which has `bits` bits. */
__device__ int count_earlier_equals(unsigned number, int bits) {
    unsigned equals = (1U << threadIdx.x % 32) - 1;
    for (int bit = 0; bit < bits; bit++) {
        bool is_set = number >> bit & 1;
        unsigned lanes = __ballot_sync(~0U, is_set);
        equals &= is_set ? lanes : ~lanes;
    }
    return __popc(equals);
}

struct Job {
    const gb_i64 *indices;
    int64_t count, stretch; /* of all the values, and of a block's */
    int size, bits;         /* of the target, and of the numbers from 0 to that */
    int *refusals;          /* whether each block met a bad index */
    gb_fault *fault;
};

/* `partials` is [size, blocks]. */
template <class T, class Sum>
__global__ void __launch_bounds__(THREADS) add_stretch(Job job, const T *__restrict__ source, Sum *partials) {
    extern __shared__ gb_u64 memory[];
    Sum *sums = (Sum *)memory;
    for (int i = threadIdx.x; i < WARPS * job.size; i += THREADS) sums[i] = nothing<Sum>();
    __syncthreads();
    Sum *of_warp = sums + threadIdx.x / 32 * job.size;
    bool refused = false;
    int64_t end = min((blockIdx.x + (int64_t)1) * job.stretch, job.count);
    for (int64_t first = blockIdx.x * job.stretch; first < end; first += AHEAD * THREADS) {
        gb_i64 indices[AHEAD];
        T values[AHEAD];
#pragma unroll
        for (int u = 0; u < AHEAD; u++) {
            int64_t i = min(first + u * THREADS + threadIdx.x, end - 1);
            indices[u] = job.indices[i];
            values[u] = source[i];
        }
#pragma unroll
        for (int u = 0; u < AHEAD; u++) {
            int bin = gb_resolve_index(indices[u], job.size, true, job.fault);
            refused |= bin < 0;
            bool adds = bin >= 0 && first + u * THREADS + threadIdx.x < end;
            int own_turn = count_earlier_equals(adds ? bin : job.size, job.bits);
            for (int turn = 0; __any_sync(~0U, adds && turn <= own_turn); turn++) {
                if (adds && turn == own_turn) of_warp[bin] += values[u];
                __syncwarp();
            }
        }
    }
    refused = __syncthreads_or(refused);
    if (threadIdx.x == 0) job.refusals[blockIdx.x] = refused;
    for (int bin = threadIdx.x; bin < job.size; bin += THREADS) {
        Sum sum = sums[bin];
        for (int warp = 1; warp < WARPS; warp++) sum += sums[warp * job.size + bin];
        partials[(int64_t)bin * gridDim.x + blockIdx.x] = sum;
    }
}

/* A warp has an element of the target. */
template <class T, class Sum>
__global__ void deliver(int64_t threads, int blocks, const int *refusals, const Sum *partials, T *target) {
    if (thread_index() >= threads) return;
    int64_t bin = thread_index() / 32;
    Sum sum = nothing<Sum>();
    bool refused = false;
    for (int block = threadIdx.x % 32; block < blocks; block += 32) {
        sum += partials[bin * blocks + block];
        refused |= refusals[block];
    }
    sum = warp_sum(sum);
    if (!__any_sync(~0U, refused) && threadIdx.x % 32 == 0) target[bin] = sum + target[bin];
}

template <class T, class Sum>
gb_status add_typed(gb_device *device, Job job, const gb_tensor *source, const gb_tensor *target) {
    int blocks = gb_ceil_div(job.count, job.stretch);
    Scratch<Sum> partials(device);
    GB_TRY(partials.allocate((int64_t)(job.size + 1) * blocks));
    job.refusals = (int *)(partials.data + (int64_t)job.size * blocks);
    GB_TRY(launch(device, add_stretch<T, Sum>, blocks, THREADS, WARPS * job.size * sizeof(Sum), job,
                  data_of<T>(source), partials.data));
    return launch_each(device, deliver<T, Sum>, 32 * job.size, blocks, job.refusals, partials.data,
                       data_of<T>(target));
}

} // namespace

gb_status add_into_bins(gb_device *device, const gb_tensor *indices, const gb_tensor *source,
                        const gb_tensor *target) {
    constexpr int MOST_BLOCKS = 768;
    Job job = {data_of<gb_i64>(indices), gb_numel(&source->shape)};
    job.stretch = gb_round_up(gb_ceil_div(job.count, MOST_BLOCKS), AHEAD * THREADS);
    job.size = gb_numel(&target->shape);
    job.bits = gb_bits_for(job.size + 1);
    job.fault = &device->mailbox->fault;
    switch (target->dtype) {
    case GB_F32: return add_typed<float, double>(device, job, source, target);
    case GB_F64: return add_typed<double, double>(device, job, source, target);
    case GB_I64: return add_typed<gb_u64, gb_u64>(device, job, source, target);
    case GB_I32: return add_typed<gb_u32, gb_u32>(device, job, source, target);
    default: return add_typed<gb_u8, gb_u32>(device, job, source, target);
    }
}
