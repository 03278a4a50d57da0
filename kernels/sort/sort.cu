/* sort.cu: stable sorting of rows, and searching in sorted ones.
 * Split  A short row is ranked by counting, a thread to an element. Longer rows all go through CUB's radix sort
 *        together: by value, and by row in the same key or in a second pass.
 * Bound  Memory bandwidth: a pass for every eight bits of key. */
#include <cub/device/device_radix_sort.cuh>

#include "launch.cuh"
#include "shared/order.h"

namespace {

constexpr int SHORT_ROW = 256;

struct Keys {
    const void *data;
    gb_dtype dtype;
    gb_u64 flip;
    __device__ gb_u64 operator[](int64_t i) const { return gb_sort_key(data, dtype, i) ^ flip; }
};

/* A block holds as many whole rows as fit. */
__global__ void rank_short_rows(Keys x, int64_t count, int n, gb_i64 *order) {
    __shared__ gb_u64 keys[SHORT_ROW];
    int held = SHORT_ROW / n * n, column = threadIdx.x % n;
    int64_t i = (int64_t)blockIdx.x * held + threadIdx.x;
    bool live = threadIdx.x < held && i < count;
    if (live) keys[threadIdx.x] = x[i];
    __syncthreads();
    if (!live) return;
    const gb_u64 *row = keys + threadIdx.x - column, key = row[column];
    int rank = 0;
    for (int j = 0; j < n; j++) rank += row[j] < key || (row[j] == key && j < column);
    order[i - column + rank] = column + 1;
}

__global__ void make_pairs(int64_t count, Keys x, int64_t n, int row_shift, Pairs pairs) {
    int64_t i = thread_index();
    if (i < count)
        pairs.keys[i] = x[i] | (row_shift < 64 ? (gb_u64)(i / n) << row_shift : 0), pairs.values[i] = i;
}

__global__ void key_by_row(int64_t count, int64_t n, Pairs pairs) {
    int64_t i = thread_index();
    if (i < count) pairs.keys[i] = pairs.values[i] / n;
}

__global__ void write_order(int64_t count, int64_t n, const gb_i64 *positions, gb_i64 *order) {
    int64_t i = thread_index();
    if (i < count) order[i] = positions[i] % n + 1;
}

__global__ void search(int64_t count, const void *sorted, int64_t n, Keys values, bool right,
                       gb_i64 *positions) {
    int64_t i = thread_index();
    if (i < count) positions[i] = gb_insertion_point(sorted, values.dtype, n, values[i], right);
}

} // namespace

gb_status sort_pairs(gb_device *device, Pairs &pairs, int64_t count, int bits) {
    cudaStream_t stream = gb_use_gpu(device)->stream;
    cub::DoubleBuffer<gb_u64> keys(pairs.keys, pairs.spare_keys);
    cub::DoubleBuffer<gb_i64> values(pairs.values, pairs.spare_values);
    Scratch<char> scratch(device);
    size_t bytes = 0;
    bits = gb_max(bits, 1);
    GB_CUDA(cub::DeviceRadixSort::SortPairs(nullptr, bytes, keys, values, count, 0, bits, stream));
    GB_TRY(scratch.allocate(bytes));
    GB_CUDA(cub::DeviceRadixSort::SortPairs(scratch.data, bytes, keys, values, count, 0, bits, stream));
    pairs = {keys.Current(), keys.Alternate(), values.Current(), values.Alternate()};
    return GB_OK;
}

gb_status gb_gpu_argsort(gb_device *device, const gb_tensor *x, const gb_tensor *order, bool descending) {
    int64_t n = x->shape.size[1], count = gb_numel(&x->shape);
    int bits = 8 * gb_dtype_size(x->dtype), row_bits = gb_bits_for(x->shape.size[0]);
    Keys keys = {gb_data(x), x->dtype, descending ? ~0ULL >> (64 - bits) : 0};
    gb_i64 *out = data_of<gb_i64>(order);
    if (n <= SHORT_ROW)
        return launch(device, rank_short_rows, gb_ceil_div(count, SHORT_ROW / n * n), SHORT_ROW, 0, keys, count,
                      n, out);

    Scratch<gb_u64> memory(device);
    GB_TRY(memory.allocate(3 * count));
    Pairs pairs = {memory.data, memory.data + count, (gb_i64 *)memory.data + 2 * count, out};
    bool one_pass = bits + row_bits <= 64;
    GB_TRY(launch_each(device, make_pairs, count, keys, n, one_pass ? bits : 64, pairs));
    GB_TRY(sort_pairs(device, pairs, count, one_pass ? bits + row_bits : bits));
    if (!one_pass) {
        GB_TRY(launch_each(device, key_by_row, count, n, pairs));
        GB_TRY(sort_pairs(device, pairs, count, row_bits));
    }
    return launch_each(device, write_order, count, n, pairs.values, out);
}

gb_status gb_gpu_searchsorted(gb_device *device, const gb_tensor *sorted, const gb_tensor *values,
                              const gb_tensor *positions, bool right) {
    return launch_each(device, search, gb_numel(&values->shape), gb_data(sorted), gb_numel(&sorted->shape),
                       Keys{gb_data(values), values->dtype, 0}, right, data_of<gb_i64>(positions));
}
