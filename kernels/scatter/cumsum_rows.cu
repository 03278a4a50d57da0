/* cumsum_rows.cu: running sums along rows, in one pass, with the same bits on every run.
 * Contract  A row's sums depend on nothing but the row.
 * Split     A block moves a tile through shared memory, so that a thread can have a run of neighbours. A
 *           tile is some whole rows, or part of one. The tiles of a long row post their totals, and each adds
 * up those before it. CUB's scan stops at the first sum that happens to be ready, so its order varies. Here a
 * tile always adds the others of its group of BLOCK, and what the group before that posted. Bound     Memory
 * bandwidth: one read and one write. */
#include "scatter/cumsum.cuh"

namespace {

constexpr int WARPS = BLOCK / 32;
template <class T> constexpr int RUN_OF = 128 / sizeof(T);

/* A sum for later blocks. It starts as zeros, and each word has half the sum and a mark, so no fence is needed.
 */
struct Post {
    gb_u64 words[2];
    static constexpr gb_u64 MARK = 1ULL << 32;

    template <class Sum> __device__ void write(Sum sum) volatile {
        gb_u64 bits;
        memcpy(&bits, &sum, sizeof bits);
        words[0] = MARK | bits % MARK;
        words[1] = MARK | bits / MARK;
    }

    template <class Sum> __device__ Sum await() const volatile {
        gb_u64 low, high;
        do {
            low = words[0];
            high = words[1];
        } while (!(low & high & MARK));
        gb_u64 bits = high * MARK | low % MARK;
        Sum sum;
        memcpy(&sum, &bits, sizeof sum);
        return sum;
    }
};

struct Rows {
    int64_t count, n;
    int team;      /* threads for each row of a tile: a power of two */
    int64_t tiles; /* of each row */
    Post *posts;   /* if those are several: for each tile, and then a counter of the blocks that have begun */
};

/* Blocks take tiles in the order in which they begin, so one never waits for another that has no place yet. */
__device__ int64_t take_tile(const Rows &rows) {
    __shared__ gb_u64 ticket;
    if (threadIdx.x == 0) ticket = atomicAdd(rows.posts[rows.count * rows.tiles].words, 1ULL);
    __syncthreads();
    return ticket;
}

/* The sum of the values of the team's earlier threads. */
template <class Sum> __device__ Sum sum_before(Sum own, int team) {
    __shared__ Sum of_warps[WARPS];
    int width = min(team, 32);
    int lane = threadIdx.x % width;
    for (int distance = 1; distance < width; distance *= 2) {
        Sum earlier = __shfl_up_sync(~0U, own, distance, width);
        if (lane >= distance) own += earlier;
    }
    if (threadIdx.x % 32 == 31) of_warps[threadIdx.x / 32] = own;
    __syncthreads();
    Sum sum = 0;
    for (int warp = threadIdx.x / team * team / 32; warp < threadIdx.x / 32; warp++) sum += of_warps[warp];
    Sum in_warp = __shfl_up_sync(~0U, own, 1, width);
    return lane > 0 ? sum + in_warp : sum;
}

/* The sum of the row's tiles before this one. The last thread has this one's total. A tile posts its own total,
 * but the last of a group posts that of the row so far. */
template <class Sum> __device__ Sum sum_of_earlier_tiles(Post *posts, int64_t tile, Sum total) {
    __shared__ Sum of_warps[WARPS];
    int in_group = tile % BLOCK;
    bool is_last_thread = threadIdx.x == BLOCK - 1;
    if (is_last_thread && in_group < BLOCK - 1) posts[tile].write(total);
    int64_t other = tile - in_group - 1 + threadIdx.x;
    Sum sum = warp_sum(other >= 0 && other < tile ? posts[other].await<Sum>() : 0);
    if (threadIdx.x % 32 == 0) of_warps[threadIdx.x / 32] = sum;
    __syncthreads();
    sum = 0;
    for (int warp = 0; warp < WARPS; warp++) sum += of_warps[warp];
    if (is_last_thread && in_group == BLOCK - 1) posts[tile].write(sum + total);
    return sum;
}

/* `out` may be `x`. */
template <class T, class Sum>
__global__ void __launch_bounds__(BLOCK) scan_tile(Rows rows, const T *x, bool exclusive, T *out) {
    constexpr int RUN = RUN_OF<T>, TILE = RUN * BLOCK;
    __shared__ T held[TILE + BLOCK];
    auto staged = [&](unsigned i) -> T & { return held[i + i / RUN]; }; /* gaps put runs in different banks */
    int64_t number = rows.posts ? take_tile(rows) : blockIdx.x;
    int64_t tile = number % rows.tiles;
    int64_t first_row = number / rows.tiles * (BLOCK / rows.team);
    int64_t start = first_row * rows.n + tile * TILE;
    int length = min(rows.n - tile * TILE, (int64_t)TILE); /* of each row here */
    int count = min(rows.count - first_row, (int64_t)BLOCK / rows.team) * length;
    T loaded[RUN];
#pragma unroll
    for (int k = 0; k < RUN; k++)
        loaded[k] = k * BLOCK + threadIdx.x < count ? x[start + k * BLOCK + threadIdx.x] : 0;
#pragma unroll
    for (int k = 0; k < RUN; k++) staged(k * BLOCK + threadIdx.x) = loaded[k];
    __syncthreads();

    int column = threadIdx.x % rows.team * RUN;
    int own_first = threadIdx.x / rows.team * length + column;
    int own_length = own_first < count ? min(length - column, RUN) : 0;
    Sum total = 0;
#pragma unroll
    for (int i = 0; i < RUN; i++)
        if (i < own_length) total += staged(own_first + i);
    Sum sum = sum_before(total, rows.team);
    if (rows.posts) sum += sum_of_earlier_tiles(rows.posts + (number - tile), tile, sum + total);
#pragma unroll
    for (int i = 0; i < RUN; i++) {
        if (i >= own_length) break;
        Sum before = sum;
        sum += staged(own_first + i);
        staged(own_first + i) = exclusive ? before : sum;
    }
    __syncthreads();
#pragma unroll
    for (int k = 0; k < RUN; k++)
        if (k * BLOCK + threadIdx.x < count)
            out[start + k * BLOCK + threadIdx.x] = staged(k * BLOCK + threadIdx.x);
}

} // namespace

template <class T, class Sum>
gb_status scan_rows(gb_device *device, int64_t count, int64_t n, const T *x, bool exclusive, T *out) {
    constexpr int RUN = RUN_OF<T>, TILE = RUN * BLOCK;
    Rows rows = {count, n, (int)gb_min(gb_power_of_two(gb_ceil_div(n, RUN)), BLOCK), gb_ceil_div(n, TILE)};
    Scratch<Post> posts(device);
    if (rows.tiles > 1) {
        int64_t post_count = count * rows.tiles + 1;
        GB_TRY(posts.allocate(post_count));
        GB_CUDA(cudaMemsetAsync(posts.data, 0, post_count * sizeof(Post), gb_use_gpu(device)->stream));
        rows.posts = posts.data;
    }
    int64_t blocks = gb_ceil_div(count, BLOCK / rows.team) * rows.tiles;
    return launch(device, scan_tile<T, Sum>, blocks, BLOCK, 0, rows, x, exclusive, out);
}
template gb_status scan_rows<float, double>(gb_device *, int64_t, int64_t, const float *, bool, float *);
template gb_status scan_rows<double, double>(gb_device *, int64_t, int64_t, const double *, bool, double *);
template gb_status scan_rows<gb_u64, gb_u64>(gb_device *, int64_t, int64_t, const gb_u64 *, bool, gb_u64 *);
