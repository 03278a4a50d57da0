/* rank.cu: the elements at given ranks of each row, and the first few in its order, without sorting it.
 * Contract  See src/routines/sort/routines.def. Only counts are added atomically, so every run gives the
 *           same.
 * Split     A search finds a key a byte at a time, from the top. Blocks count the next byte of the keys
 *           that agree with it so far, and a warp finds the count in which the rank falls. Short rows, and
 *           small tensors, are sorted instead, which takes fewer kernels.
 * Bound     Memory bandwidth: a read for each byte of the key, and no write. */
#include "select/compact.cuh"
#include "sort/keys.cuh"

namespace {

constexpr int DIGITS = 256;
constexpr int STRETCH = 32 * BLOCK; /* of a row, for one block */
constexpr int AHEAD = 8;            /* keys that a thread has on their way from memory */
constexpr int64_t FEW_ELEMENTS = 1 << 16, MANY_ELEMENTS = 1 << 22;
static_assert(DIGITS == BLOCK, "a thread has one digit's count");

/* A search takes a dozen kernels, and a row must be long enough to outweigh its counts. */
bool suits_searching(int64_t rows, int64_t n) {
    return n > LONGEST_SHORT_ROW ? rows * n >= FEW_ELEMENTS : n >= 12 * DIGITS && rows * n >= MANY_ELEMENTS;
}

struct Search {
    gb_u64 key;  /* its top bytes, so far */
    gb_u64 rank; /* from 0, among the keys that begin with those */
    gb_u64 counts[DIGITS];
};

struct Searches {
    Keys x;
    int64_t n, per_row;
    Search *all; /* [rows, per_row] */
};

__global__ void start_searches(int64_t count, Search *searches, const gb_i64 *ranks, int64_t common_rank) {
    int64_t i = thread_index();
    if (i < count) searches[i].rank = (ranks ? ranks[i] : common_rank) - 1;
}

/* Neighbouring blocks take one stretch for each of its row's searches, so all but the first find it cached. */
template <gb_dtype DTYPE> __global__ void count_digits(Searches s, int64_t stretches, int shift) {
    __shared__ gb_u32 counts[DIGITS];
    int64_t stretch = blockIdx.x / s.per_row;
    int64_t row = stretch / stretches;
    Search &search = s.all[row * s.per_row + blockIdx.x % s.per_row];
    gb_u64 known = search.key;
    counts[threadIdx.x] = 0;
    __syncthreads();
    int64_t first = stretch % stretches * STRETCH;
    int length = min((int64_t)STRETCH, s.n - first);
    for (int i = threadIdx.x; i < length; i += AHEAD * BLOCK) {
        gb_u64 tops[AHEAD];
#pragma unroll
        for (int u = 0; u < AHEAD; u++)
            tops[u] = s.x.key<DTYPE>(row * s.n + first + min(i + u * BLOCK, length - 1)) >> shift;
#pragma unroll
        for (int u = 0; u < AHEAD; u++)
            if (i + u * BLOCK < length && tops[u] / DIGITS == known) atomicAdd(&counts[tops[u] % DIGITS], 1U);
    }
    __syncthreads();
    if (counts[threadIdx.x] > 0) atomicAdd(&search.counts[threadIdx.x], (gb_u64)counts[threadIdx.x]);
}

/* A warp has one search, and each lane eight neighbouring digits. The counts are left at 0 for the next byte.
 */
__global__ void choose_digits(int64_t threads, Search *searches) {
    constexpr int OWN = DIGITS / 32;
    if (thread_index() >= threads) return;
    Search &search = searches[thread_index() / 32];
    int lane = threadIdx.x % 32;
    gb_u64 rank = search.rank;
    gb_u64 counts[OWN];
    gb_u64 own_total = 0;
#pragma unroll
    for (int j = 0; j < OWN; j++) {
        counts[j] = search.counts[OWN * lane + j];
        search.counts[OWN * lane + j] = 0;
        own_total += counts[j];
    }
    gb_u64 running = own_total;
    for (int distance = 1; distance < 32; distance *= 2) {
        gb_u64 earlier = __shfl_up_sync(~0U, running, distance);
        if (lane >= distance) running += earlier;
    }
    __syncwarp(); /* every lane has read the rank */
    gb_u64 before = running - own_total;
#pragma unroll
    for (int j = 0; j < OWN; j++) {
        if (before <= rank && rank < before + counts[j]) {
            search.key = search.key * DIGITS + OWN * lane + j;
            search.rank = rank - before;
        }
        before += counts[j];
    }
}

/* Without `ranks`, each row has one search, for `common_rank`. Ranks count from 1. */
gb_status find_keys(gb_device *device, Searches s, int64_t rows, const gb_i64 *ranks, int64_t common_rank) {
    int64_t count = rows * s.per_row;
    int64_t stretches = gb_ceil_div(s.n, STRETCH);
    GB_CUDA(cudaMemsetAsync(s.all, 0, count * sizeof(Search), gb_use_gpu(device)->stream));
    GB_TRY(launch_each(device, start_searches, count, s.all, ranks, common_rank));
    for (int shift = s.x.bits - 8; shift >= 0; shift -= 8) {
        GB_TRY(with_key_type(s.x.dtype, [&](auto dtype) {
            auto kernel = count_digits<decltype(dtype)::value>;
            return launch(device, kernel, count * stretches, BLOCK, 0, s, stretches, shift);
        }));
        GB_TRY(launch_each(device, choose_digits, 32 * count, s.all));
    }
    return GB_OK;
}

/* ---- Values at ranks */

__global__ void write_found(int64_t count, Searches s, void *values) {
    int64_t i = thread_index();
    if (i < count) gb_set_by_key(values, s.x.dtype, i, s.all[i].key);
}

__global__ void pick_by_order(int64_t count, Searches s, const gb_i64 *order, const gb_i64 *ranks,
                              void *values) {
    int64_t i = thread_index();
    if (i >= count) return;
    int64_t start = i / s.per_row * s.n;
    s.x.copy(start + order[start + ranks[i] - 1] - 1, values, i);
}

/* ---- The head of the order */

/* The elements before the last key that is wanted, and then the earliest that have it. */
template <gb_dtype DTYPE> struct Candidates {
    static constexpr int CLASSES = 2;
    Searches s;
    int64_t k;
    gb_i64 *columns;
    void *values;

    __device__ int class_of(int64_t row, int64_t i) const {
        gb_u64 key = s.x.key<DTYPE>(row * s.n + i);
        gb_u64 last = s.all[row].key;
        return key < last ? 0 : key == last ? 1 : -1;
    }

    __device__ void take(int64_t row, int64_t i, int64_t number, int64_t chosen) const {
        if (number >= k) return;
        columns[row * k + number] = i + 1;
        s.x.copy(row * s.n + i, values, row * k + number);
    }
};

__global__ void look_up_columns(int64_t count, int64_t k, const gb_i64 *columns, gb_i64 *order) {
    int64_t i = thread_index();
    if (i < count) order[i] = columns[i / k * k + order[i] - 1];
}

__global__ void keep_heads(int64_t count, int64_t k, int64_t n, const gb_i64 *whole, gb_i64 *order) {
    int64_t i = thread_index();
    if (i < count) order[i] = whole[i / k * n + i % k];
}

gb_status order_head_by_search(gb_device *device, Keys x, int64_t rows, int64_t n, int64_t k, gb_i64 *order) {
    Scratch<Search> searches(device);
    Scratch<gb_i64> columns(device);
    Scratch<char> values(device);
    GB_TRY(searches.allocate(rows));
    GB_TRY(columns.allocate(rows * k));
    GB_TRY(values.allocate(rows * k * x.bits / 8));
    Searches s = {x, n, 1, searches.data};
    GB_TRY(find_keys(device, s, rows, nullptr, k));
    GB_TRY(with_key_type(x.dtype, [&](auto dtype) {
        return compact(device, rows, n, Candidates<decltype(dtype)::value>{s, k, columns.data, values.data});
    }));
    x.data = values.data;
    GB_TRY(order_rows(device, x, rows, k, order));
    return launch_each(device, look_up_columns, rows * k, k, columns.data, order);
}

} // namespace

gb_status gb_gpu_at_ranks(gb_device *device, const gb_tensor *x, const gb_tensor *ranks,
                          const gb_tensor *values) {
    int64_t rows = x->shape.size[0];
    int64_t count = gb_numel(&ranks->shape);
    Searches s = {Keys(x, false), x->shape.size[1], ranks->shape.size[1]};
    if (!suits_searching(rows, s.n) && s.n <= LONGEST_SHORT_ROW)
        return sort_short_rows(device, {s.x, nullptr, gb_data(values)}, rows, s.n,
                               {s.per_row, data_of<gb_i64>(ranks)});
    if (!suits_searching(rows, s.n)) {
        Scratch<gb_i64> order(device);
        GB_TRY(order.allocate(rows * s.n));
        GB_TRY(order_rows(device, s.x, rows, s.n, order.data));
        return launch_each(device, pick_by_order, count, s, order.data, data_of<gb_i64>(ranks),
                           gb_data(values));
    }
    Scratch<Search> searches(device);
    GB_TRY(searches.allocate(count));
    s.all = searches.data;
    GB_TRY(find_keys(device, s, rows, data_of<gb_i64>(ranks), 0));
    return launch_each(device, write_found, count, s, gb_data(values));
}

gb_status gb_gpu_argsort_head(gb_device *device, const gb_tensor *x, const gb_tensor *order, bool descending) {
    int64_t rows = x->shape.size[0];
    int64_t n = x->shape.size[1];
    int64_t k = order->shape.size[1];
    Keys keys(x, descending);
    if (suits_searching(rows, n) && k <= n / 2)
        return order_head_by_search(device, keys, rows, n, k, data_of<gb_i64>(order));
    if (n <= LONGEST_SHORT_ROW) return sort_short_rows(device, {keys, data_of<gb_i64>(order)}, rows, n, {k});
    Scratch<gb_i64> whole(device);
    GB_TRY(whole.allocate(rows * n));
    GB_TRY(order_rows(device, keys, rows, n, whole.data));
    return launch_each(device, keep_heads, rows * k, k, n, whole.data, data_of<gb_i64>(order));
}
