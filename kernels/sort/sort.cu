/* sort.cu: stable sorting of rows.
 * Split  Short rows are left to short.cu. Longer rows all go through CUB's radix sort
 *        together, in the fewest bytes that will do:
 *
 *          the values of one long row    its keys alone
 *          elements of up to 4 bytes     words that hold the row, the key and the column
 *          otherwise                     keys with positions; sorted again by row if there are several
 * Bound  Memory bandwidth: a pass for every eight bits of key and row. */
#include <cub/device/device_radix_sort.cuh>

#include "select/compact.cuh"
#include "sort/keys.cuh"

template <class Key>
gb_status sort_keys(gb_device *device, Key *&keys, Key *&spare, int64_t count, int low, int bits) {
    cudaStream_t stream = gb_use_gpu(device)->stream;
    cub::DoubleBuffer<Key> halves(keys, spare);
    Scratch<char> scratch(device);
    size_t bytes = 0;
    int high = low + gb_max(bits, 1);
    GB_CUDA(cub::DeviceRadixSort::SortKeys(nullptr, bytes, halves, count, low, high, stream));
    GB_TRY(scratch.allocate(bytes));
    GB_CUDA(cub::DeviceRadixSort::SortKeys(scratch.data, bytes, halves, count, low, high, stream));
    keys = halves.Current();
    spare = halves.Alternate();
    return GB_OK;
}
template gb_status sort_keys(gb_device *, gb_u64 *&, gb_u64 *&, int64_t, int, int);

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

namespace {

constexpr int64_t LONG_ROW = 1 << 16; /* is worth the extra kernels that sorting its keys alone takes */

/* ---- Keys alone */

template <gb_dtype DTYPE> __global__ void make_keys(int64_t count, Keys x, KeyOf<DTYPE> *keys) {
    load_then_store(
        count, [&](int64_t i) { return x.key<DTYPE>(i); }, [&](int64_t i, gb_u64 key) { keys[i] = key; });
}

template <class Key> __global__ void write_keys(int64_t count, const Key *keys, Result result) {
    load_then_store(
        count, [&](int64_t i) { return keys[i]; }, [&](int64_t i, Key key) { result.write_by_key(i, key); });
}

/* Copies the zeros and the NaNs, which that leaves out, to their places in the order that they came in. */
template <gb_dtype DTYPE> struct ZerosAndNans {
    static constexpr int CLASSES = 2;
    Result result;
    const KeyOf<DTYPE> *sorted;
    int64_t n;

    __device__ gb_u64 zero() const { return gb_zero_key(DTYPE) ^ result.x.flip; }

    /* Descending, the NaNs come first in the row, and ascending they come last. */
    __device__ int class_of(int64_t row, int64_t i) const {
        gb_u64 key = result.x.key<DTYPE>(i);
        int nan_class = result.x.flip ? 0 : 1;
        if (key == zero()) return 1 - nan_class;
        return key == (gb_nan_key(DTYPE) ^ result.x.flip) ? nan_class : -1;
    }

    __device__ int64_t count_below(gb_u64 key) const {
        int64_t below = 0;
        for (int64_t left = n; left > 1; left -= left / 2)
            below += sorted[below + left / 2] < key ? left / 2 : 0;
        return below + (sorted[below] < key);
    }

    /* A NaN is counted from its end of the row, and a zero from the zeros' end that is far from there. */
    __device__ void take(int64_t row, int64_t i, int64_t number, int64_t chosen) const {
        bool is_zero = result.x[i] == zero();
        if (result.x.flip)
            result.write(is_zero ? count_below(zero() + 1) - chosen + number : number, 0, i);
        else
            result.write(is_zero ? count_below(zero()) + number : n - chosen + number, 0, i);
    }
};

template <gb_dtype DTYPE> gb_status sort_keys_alone(gb_device *device, Result result, int64_t n) {
    using Key = KeyOf<DTYPE>;
    Scratch<Key> memory(device);
    GB_TRY(memory.allocate(2 * n));
    Key *keys = memory.data;
    Key *spare = keys + n;
    GB_TRY(launch_in_fours(device, make_keys<DTYPE>, n, result.x, keys));
    GB_TRY(sort_keys(device, keys, spare, n, 0, result.x.bits));
    GB_TRY(launch_in_fours(device, write_keys<Key>, n, keys, result));
    if constexpr (DTYPE == GB_F32 || DTYPE == GB_F64)
        return compact(device, 1, n, ZerosAndNans<DTYPE>{result, keys, n});
    return GB_OK;
}

/* ---- Words */

__global__ void make_words(int64_t count, Keys x, int64_t n, int column_bits, gb_u64 *words) {
    int64_t i = thread_index();
    if (i < count) words[i] = ((gb_u64)(i / n) << x.bits | x[i]) << column_bits | i % n;
}

/* `words` may be the result's own memory. */
__global__ void write_words(int64_t count, const gb_u64 *words, int64_t n, int column_bits, Result result) {
    int64_t i = thread_index();
    if (i >= count) return;
    gb_u64 word = words[i];
    gb_u64 row_and_key = word >> column_bits;
    if (result.write_by_key(i, row_and_key & ((1ULL << result.x.bits) - 1))) return;
    result.write(i, (row_and_key >> result.x.bits) * n, word & ((1ULL << column_bits) - 1));
}

gb_status sort_words(gb_device *device, Result result, int64_t rows, int64_t n) {
    int64_t count = rows * n;
    int column_bits = gb_bits_for(n);
    Scratch<gb_u64> memory(device);
    GB_TRY(memory.allocate(result.order ? count : 2 * count));
    gb_u64 *words = memory.data;
    gb_u64 *spare = result.order ? (gb_u64 *)result.order : words + count;
    GB_TRY(launch_each(device, make_words, count, result.x, n, column_bits, words));
    GB_TRY(sort_keys(device, words, spare, count, column_bits, result.x.bits + gb_bits_for(rows)));
    return launch_each(device, write_words, count, words, n, column_bits, result);
}

/* ---- Pairs */

__global__ void make_pairs(int64_t count, Keys x, Pairs pairs) {
    int64_t i = thread_index();
    if (i >= count) return;
    pairs.keys[i] = x[i];
    pairs.values[i] = i;
}

__global__ void key_by_row(int64_t count, int64_t n, Pairs pairs) {
    int64_t i = thread_index();
    if (i < count) pairs.keys[i] = pairs.values[i] / n;
}

/* `positions` may be the result's own memory. */
__global__ void write_pairs(int64_t count, const gb_i64 *positions, int64_t n, Result result) {
    int64_t i = thread_index();
    if (i >= count) return;
    int64_t column = positions[i] % n;
    result.write(i, positions[i] - column, column);
}

gb_status sort_with_positions(gb_device *device, Result result, int64_t rows, int64_t n) {
    int64_t count = rows * n;
    gb_i64 *room = result.order ? result.order : result.x.bits == 64 ? (gb_i64 *)result.values : nullptr;
    Scratch<gb_u64> memory(device);
    GB_TRY(memory.allocate(room ? 3 * count : 4 * count));
    gb_i64 *positions = (gb_i64 *)memory.data + 2 * count;
    Pairs pairs = {memory.data, memory.data + count, positions, room ? room : positions + count};
    GB_TRY(launch_each(device, make_pairs, count, result.x, pairs));
    GB_TRY(sort_pairs(device, pairs, count, result.x.bits));
    if (rows > 1) {
        GB_TRY(launch_each(device, key_by_row, count, n, pairs));
        GB_TRY(sort_pairs(device, pairs, count, gb_bits_for(rows)));
    }
    return launch_each(device, write_pairs, count, pairs.values, n, result);
}

gb_status sort_rows(gb_device *device, Result result, int64_t rows, int64_t n) {
    if (n <= LONGEST_SHORT_ROW) return sort_short_rows(device, result, rows, n, {n});
    if (result.values && rows == 1 && n >= LONG_ROW)
        return with_key_type(result.x.dtype, [&](auto dtype) {
            return sort_keys_alone<decltype(dtype)::value>(device, result, n);
        });
    bool fits_a_word = gb_bits_for(rows) + result.x.bits + gb_bits_for(n) <= 64;
    return (fits_a_word ? sort_words : sort_with_positions)(device, result, rows, n);
}

} // namespace

gb_status order_rows(gb_device *device, Keys x, int64_t rows, int64_t n, gb_i64 *order) {
    return sort_rows(device, {x, order, nullptr}, rows, n);
}

gb_status gb_gpu_argsort(gb_device *device, const gb_tensor *x, const gb_tensor *order, bool descending) {
    return order_rows(device, Keys(x, descending), x->shape.size[0], x->shape.size[1], data_of<gb_i64>(order));
}

gb_status gb_gpu_sort(gb_device *device, const gb_tensor *x, const gb_tensor *sorted, bool descending) {
    return sort_rows(device, {Keys(x, descending), nullptr, gb_data(sorted)}, x->shape.size[0],
                     x->shape.size[1]);
}
