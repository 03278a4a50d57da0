/* search.cu: where values belong among sorted ones.
 * Split  A thread has one value, and halves its range without a branch, so a warp's threads stay together.
 * Bound  The latency of the caches, once for each halving. */
#include "sort/keys.cuh"

namespace {

/* `Position` can count the n sorted elements of a row. Each row has `per_row` of the values. */
template <gb_dtype DTYPE, class Position>
__global__ void search(int64_t count, int64_t per_row, const void *sorted, int64_t n, const void *values,
                       bool right, gb_i64 *positions) {
    int64_t i = thread_index();
    if (i >= count) return;
    KeyOf<DTYPE> key = gb_sort_key(values, DTYPE, i);
    int64_t start = i < per_row ? 0 : i / per_row * n;
    auto comes_before = [&](Position place) {
        KeyOf<DTYPE> other = gb_sort_key(sorted, DTYPE, start + place);
        return right ? other <= key : other < key;
    };
    Position passed = 0;
    for (Position left = n; left > 1; left -= left / 2)
        passed += comes_before(passed + left / 2) ? left / 2 : 0;
    positions[i] = (gb_i64)passed + (n > 0 && comes_before(passed)) + 1;
}

} // namespace

gb_status gb_gpu_searchsorted(gb_device *device, const gb_tensor *sorted, const gb_tensor *values,
                              const gb_tensor *positions, bool right) {
    int64_t n = gb_size_from_end(sorted, 1);
    int64_t count = gb_numel(&values->shape);
    int64_t per_row = sorted->shape.ndim == 1 ? count : gb_size_from_end(values, 1);
    return with_key_type(values->dtype, [&](auto dtype) {
        constexpr gb_dtype DTYPE = decltype(dtype)::value;
        auto kernel = n <= UINT32_MAX ? search<DTYPE, gb_u32> : search<DTYPE, gb_u64>;
        return launch_each(device, kernel, count, per_row, gb_data(sorted), n, gb_data(values), right,
                           data_of<gb_i64>(positions));
    });
}
