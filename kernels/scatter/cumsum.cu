/* cumsum.cu: running sums along the middle axis of [outer, n, inner], with the same bits on every run.
 * Split  A thread has RUN consecutive elements of one column. The runs' totals are summed the same way,
 *        recursively, and give each run its start. (CUB's single-pass scan adds in an order that varies.)
 *        Rows of more than a few elements have a kernel of their own, in cumsum_rows.cu.
 * Bound  Memory bandwidth: two reads and a write. */
#include "scatter/cumsum.cuh"

namespace {

constexpr int RUN = 32;
constexpr int FEW = 8; /* elements of a row, whose neighbours in a warp are near enough as they are */

struct Runs {
    int64_t n, inner, per_column;

    /* The offset of a run's first element, and its length. */
    __device__ int locate(int64_t run, int64_t &offset) const {
        int64_t first = run / inner % per_column * RUN;
        offset = (run / inner / per_column * n + first) * inner + run % inner;
        return min((int64_t)RUN, n - first);
    }
};

template <class T, class Sum> __global__ void total_runs(int64_t count, Runs runs, const T *x, Sum *totals) {
    int64_t run = thread_index(), offset;
    if (run >= count) return;
    Sum sum = 0;
    for (int i = 0, length = runs.locate(run, offset); i < length; i++) sum += x[offset + i * runs.inner];
    totals[run] = sum;
}

/* `out` may be `x`. */
template <class T, class Sum>
__global__ void scan_runs(int64_t count, Runs runs, const T *x, const Sum *starts, bool exclusive, T *out) {
    int64_t run = thread_index(), offset;
    if (run >= count) return;
    int length = runs.locate(run, offset);
    T held[RUN];
#pragma unroll
    for (int i = 0; i < RUN; i++) held[i] = i < length ? x[offset + i * runs.inner] : 0;
    Sum sum = starts ? starts[run] : 0;
#pragma unroll
    for (int i = 0; i < RUN; i++) {
        Sum before = sum;
        sum += held[i];
        if (i < length) out[offset + i * runs.inner] = exclusive ? before : sum;
    }
}

template <class T, class Sum>
gb_status scan(gb_device *device, int64_t outer, int64_t n, int64_t inner, const T *x, bool exclusive, T *out) {
    if (inner == 1 && n > FEW) return scan_rows<T, Sum>(device, outer, n, x, exclusive, out);
    Runs runs = {n, inner, gb_ceil_div(n, RUN)};
    int64_t count = outer * runs.per_column * inner;
    Scratch<Sum> starts(device);
    if (runs.per_column > 1) {
        GB_TRY(starts.allocate(count));
        GB_TRY(launch_each(device, total_runs<T, Sum>, count, runs, x, starts.data));
        GB_TRY((scan<Sum, Sum>(device, outer, runs.per_column, inner, starts.data, true, starts.data)));
    }
    return launch_each(device, scan_runs<T, Sum>, count, runs, x, starts.data, exclusive, out);
}

template <class T, class Sum>
gb_status cumsum(gb_device *device, const gb_tensor *x, const gb_tensor *sums, bool exclusive) {
    const int64_t *size = x->shape.size;
    return scan<T, Sum>(device, size[0], size[1], size[2], data_of<T>(x), exclusive, data_of<T>(sums));
}

} // namespace

gb_status gb_gpu_cumsum(gb_device *device, const gb_tensor *x, const gb_tensor *sums, bool exclusive) {
    auto typed = x->dtype == GB_F32   ? cumsum<float, double>
                 : x->dtype == GB_F64 ? cumsum<double, double>
                                      : cumsum<gb_u64, gb_u64>;
    return typed(device, x, sums, exclusive);
}
