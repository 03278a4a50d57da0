/* scatter.cu: assigns or adds rows by index, with no float atomics, so the bits are the same on every run.
 * Split  The indices are sorted, which makes each target row one segment, and the sorted list is cut into
 *        pieces of equal length. A thread sums one column of one piece. It delivers the segments that lie
 *        inside the piece, and leaves the ends of the others for a second kernel to join, so one popular row
 *        costs no more than many. Single values have no columns to share out, so a warp sums each piece;
 *        or if the target is short, they go to bins.cu.
 * Bound  Memory bandwidth: the source is read once. */
#include "scatter/bins.cuh"
#include "sort/keys.cuh"

extern "C" {
#include "routines/scatter/target.h"
}

namespace {

/* Some of the bits of each word in a list. */
struct Field {
    const gb_u64 *words;
    int shift;
    gb_u64 mask;
    __device__ gb_u64 operator[](int64_t i) const { return words[i] >> shift & mask; }
};

struct Job {
    Field rows;    /* sorted */
    Field sources; /* where each came from */
    const int *refused;
    int64_t count, inner, piece, pieces;
    gb_scatter_target layout;
};

/* A contiguous target has kernels of its own, which are spared the divisions. */
template <bool STRIDED>
__device__ int64_t offset_of(const Job &job, int64_t outer, int64_t row, int64_t column) {
    int64_t position = (outer * job.layout.rows + row) * job.inner + column;
    return STRIDED ? gb_scatter_offset(&job.layout, position) : position;
}

/* Without a list for the values, each key holds its source too, in its `source_bits` lowest bits. */
__global__ void resolve(int64_t count, const gb_i64 *indices, int64_t size, Pairs pairs, int source_bits,
                        int *refused, gb_fault *fault) {
    int64_t i = thread_index();
    if (i >= count) return;
    gb_i64 row = gb_resolve_index(indices[i], size, true, fault);
    if (row < 0) *refused = true;
    pairs.keys[i] = pairs.values ? row : (gb_u64)row << source_bits | i;
    if (pairs.values) pairs.values[i] = i;
}

/* The same for a block's worth of indices, and their sort too. */
__global__ void resolve_few(int count, const gb_i64 *indices, int64_t size, gb_u64 *sorted, int source_bits,
                            int *refused, gb_fault *fault) {
    __shared__ gb_u64 words[BLOCK];
    int i = threadIdx.x;
    gb_i64 row = i < count ? gb_resolve_index(indices[i], size, true, fault) : 0;
    words[i] = (gb_u64)row << source_bits | i;
    bool any_refused = __syncthreads_or(row < 0);
    if (i == 0) *refused = any_refused;
    if (i >= count) return;
    int rank = 0;
    for (int j = 0; j < count; j++) rank += words[j] < words[i];
    sorted[rank] = words[i];
}

template <bool STRIDED, class T> __global__ void assign(int64_t count, Job job, const T *source, T *target) {
    struct Move {
        T value;
        int64_t to;
        bool is_last; /* of those with its index */
    };
    if (*job.refused) return;
    auto load = [&](int64_t t) {
        int64_t column = t % job.inner;
        int64_t i = t / job.inner % job.count;
        int64_t outer = t / job.inner / job.count;
        bool is_last = i + 1 == job.count || job.rows[i + 1] != job.rows[i];
        T value = source[(outer * job.count + job.sources[i]) * job.inner + column];
        return Move{value, offset_of<STRIDED>(job, outer, job.rows[i], column), is_last};
    };
    load_then_store(count, load, [&](int64_t, Move move) {
        if (move.is_last) target[move.to] = move.value;
    });
}

/* One thread's column and piece. */
struct Place {
    int64_t column, outer, first, end;
    __device__ Place(const Job &job, int64_t t)
        : column(t % job.inner), outer(t / job.inner / job.pieces),
          first(t / job.inner % job.pieces * job.piece), end(min(first + job.piece, job.count)) {}
};

template <bool STRIDED, class T, class Sum>
__device__ void deliver(const Job &job, const Place &at, gb_u64 row, Sum sum, T *target) {
    T &element = target[offset_of<STRIDED>(job, at.outer, row, at.column)];
    element = sum + element;
}

/* heads: the part of a segment that began in an earlier piece. tails: of one that begins here and goes on. */
template <bool STRIDED, class T, class Sum>
__global__ void add_pieces(int64_t threads, Job job, const T *__restrict__ source, Sum *heads, Sum *tails,
                           T *target) {
    constexpr int AHEAD = 8;
    int64_t t = thread_index();
    if (t >= threads || *job.refused) return;
    Place at(job, t);
    gb_u64 row = job.rows[at.first];
    bool continued = at.first > 0 && job.rows[at.first - 1] == row;
    Sum sum = 0;
    for (int64_t first = at.first; first < at.end; first += AHEAD) {
        T x[AHEAD];
#pragma unroll
        for (int u = 0; u < AHEAD; u++)
            if (first + u < at.end)
                x[u] = source[(at.outer * job.count + job.sources[first + u]) * job.inner + at.column];
#pragma unroll
        for (int u = 0; u < AHEAD; u++) {
            int64_t next = first + u + 1;
            if (next > at.end) break;
            sum += x[u];
            bool goes_on = next < job.count && job.rows[next] == row;
            if (goes_on && next < at.end) continue;
            if (continued)
                heads[t] = sum;
            else if (goes_on)
                tails[t] = sum;
            else
                deliver<STRIDED>(job, at, row, sum, target);
            if (next < at.end) row = job.rows[next], continued = false, sum = 0;
        }
    }
}

/* The same for one column, with a warp for each piece. Each lane takes one of 32 neighbouring values, and gets
 * the sum of its segment up to there. */
template <bool STRIDED, class T, class Sum>
__global__ void add_pieces_by_warps(int64_t threads, Job job, const T *__restrict__ source, Sum *heads,
                                    Sum *tails, T *target) {
    if (thread_index() >= threads || *job.refused) return;
    int64_t t = thread_index() / 32;
    int lane = threadIdx.x % 32;
    Place at(job, t);
    gb_u64 earlier_row = at.first > 0 ? job.rows[at.first - 1] : ~0ULL;
    Sum carried = 0;
    for (int64_t first = at.first; first < at.end; first += 32) {
        int64_t i = first + lane;
        bool live = i < at.end;
        gb_u64 row = live ? job.rows[i] : 0;
        bool goes_on = live && i + 1 < job.count && job.rows[i + 1] == row;
        Sum sum = live ? source[at.outer * job.count + job.sources[i]] : 0;
        if (lane == 0) sum += carried;
        unsigned earlier_ends = __ballot_sync(~0U, !goes_on) & ((1U << lane) - 1);
        int segment_start = 32 - __clz(earlier_ends);
        for (int distance = 1; distance < 32; distance *= 2) {
            Sum earlier = __shfl_up_sync(~0U, sum, distance);
            if (lane - distance >= segment_start) sum += earlier;
        }
        carried = __shfl_sync(~0U, goes_on ? sum : 0, 31);
        if (!live || (goes_on && i + 1 < at.end)) continue;
        if (row == earlier_row)
            heads[t] = sum;
        else if (goes_on)
            tails[t] = sum;
        else
            deliver<STRIDED>(job, at, row, sum, target);
    }
}

template <bool STRIDED, class T, class Sum>
__global__ void join_pieces(int64_t threads, Job job, const Sum *heads, const Sum *tails, T *target) {
    int64_t t = thread_index();
    if (t >= threads || *job.refused) return;
    Place at(job, t);
    gb_u64 row = job.rows[at.end - 1];
    if (at.end == job.count || job.rows[at.end] != row || (at.first > 0 && job.rows[at.first - 1] == row))
        return;
    Sum sum = tails[t];
    for (int64_t first = at.end; first < job.count && job.rows[first] == row; first += job.piece)
        sum += heads[t += job.inner];
    deliver<STRIDED>(job, at, row, sum, target);
}

template <bool STRIDED, class T, class Sum>
gb_status scatter(gb_device *device, const Job &job, const gb_tensor *source, const gb_tensor *target,
                  bool add) {
    if (!add)
        return launch_in_fours(device, assign<STRIDED, T>, gb_numel(&source->shape), job, data_of<T>(source),
                               data_of<T>(target));
    int64_t threads = source->shape.size[0] * job.pieces * job.inner;
    Scratch<Sum> ends(device);
    GB_TRY(ends.allocate(2 * threads));
    bool by_warps = job.inner == 1 && job.count >= 32;
    auto kernel = by_warps ? add_pieces_by_warps<STRIDED, T, Sum> : add_pieces<STRIDED, T, Sum>;
    GB_TRY(launch_each(device, kernel, by_warps ? 32 * threads : threads, job, data_of<T>(source), ends.data,
                       ends.data + threads, data_of<T>(target)));
    if (job.pieces == 1) return GB_OK;
    return launch_each(device, join_pieces<STRIDED, T, Sum>, threads, job, ends.data, ends.data + threads,
                       data_of<T>(target));
}

template <bool STRIDED>
gb_status scatter_typed(gb_device *device, const Job &job, const gb_tensor *source, const gb_tensor *target,
                        bool add) {
    switch (target->dtype) {
    case GB_F32: return scatter<STRIDED, float, double>(device, job, source, target, add);
    case GB_F64: return scatter<STRIDED, double, double>(device, job, source, target, add);
    case GB_I64: return scatter<STRIDED, gb_u64, gb_u64>(device, job, source, target, add);
    case GB_I32: return scatter<STRIDED, gb_u32, gb_u32>(device, job, source, target, add);
    default: return scatter<STRIDED, gb_u8, gb_u32>(device, job, source, target, add);
    }
}

} // namespace

gb_status gb_gpu_scatter(gb_device *device, const gb_tensor *indices, const gb_tensor *source,
                         const gb_tensor *target, bool add) {
    gb_scatter_target layout = gb_scatter_target_of(target, source);
    int64_t count = source->shape.size[1], size = layout.rows;
    bool are_single = gb_numel(&source->shape) == count;
    if (add && are_single && layout.ndim == 0 && size >= 1 && size <= MOST_BINS)
        return add_into_bins(device, indices, source, target);
    int row_bits = gb_bits_for(size);
    int source_bits = gb_bits_for(count);
    bool is_packed = row_bits + source_bits < 64; /* which halves what the sort moves */
    Scratch<gb_u64> memory(device);
    GB_TRY(memory.allocate((is_packed ? 2 : 4) * count + 1));
    int *refused = (int *)(memory.data + (is_packed ? 2 : 4) * count);
    Pairs pairs = {memory.data, memory.data + count};
    if (!is_packed) {
        pairs.values = (gb_i64 *)memory.data + 2 * count;
        pairs.spare_values = pairs.values + count;
    }
    gb_fault *fault = &device->mailbox->fault;
    if (is_packed && count <= BLOCK) {
        GB_TRY(launch(device, resolve_few, 1, BLOCK, 0, (int)count, data_of<gb_i64>(indices), size, pairs.keys,
                      source_bits, refused, fault));
    } else {
        GB_CUDA(cudaMemsetAsync(refused, 0, sizeof *refused, gb_use_gpu(device)->stream));
        GB_TRY(launch_each(device, resolve, count, data_of<gb_i64>(indices), size, pairs, source_bits, refused,
                           fault));
        GB_TRY(is_packed ? sort_keys(device, pairs.keys, pairs.spare_keys, count, source_bits, row_bits)
                         : sort_pairs(device, pairs, count, row_bits));
    }
    Field rows = {pairs.keys, is_packed ? source_bits : 0, ~0ULL};
    Field sources = {is_packed ? pairs.keys : (gb_u64 *)pairs.values, 0, (1ULL << source_bits) - 1};

    int64_t piece = gb_max(64, (int64_t)sqrt((double)count) / 4); /* balances the two kernels' longest loops */
    Job job = {rows, sources, refused, count, source->shape.size[2], piece, gb_ceil_div(count, piece), layout};
    return layout.ndim > 0 ? scatter_typed<true>(device, job, source, target, add)
                           : scatter_typed<false>(device, job, source, target, add);
}
