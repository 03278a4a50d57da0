/* dia.cu: products with a matrix that is stored by diagonals, with the same bits on every run.
 * Split  Neighbouring threads take neighbouring rows (columns, for the transpose), so loads are contiguous
 *        and nothing is scattered. A thread serves several rows, to keep loads in flight, and several
 *        vectors or diagonals, to reuse them. The next warps serve the rest, while those rows are cached.
 *        Sums move to float64 every TERMS terms.
 * Bound  For one vector, memory bandwidth. For many, the caches': a load for each multiplication. */
#include "launch.cuh"

extern "C" {
#include "routines/dia/dia.h"
}

namespace {

constexpr int TERMS = 32, SHARED = 4;

template <class T> struct Matrix {
    T *values;
    const int64_t *offsets;
    int64_t diagonals, stride, rows, cols, row_factor;

    explicit Matrix(const gb_dia *a)
        : values(data_of<T>(a->values)), offsets(data_of<int64_t>(a->offsets)),
          diagonals(a->values->shape.size[0]), stride(a->values->shape.size[1]), rows(a->rows), cols(a->cols),
          row_factor(a->row_factor) {}

    __device__ int64_t group_of(int64_t row) const { return row_factor == 1 ? row : row / row_factor; }
};

__device__ bool within(int64_t i, int64_t size) { return (gb_u64)i < (gb_u64)size; }

struct Blend {
    double alpha, beta;
    template <class T> __device__ void store(double sum, T &out) const {
        out = alpha * sum + (beta != 0 ? beta * out : 0);
    }
};

/* For a row factor of 1. A warp makes 32 PLACES consecutive entries of VECTORS results. */
template <class T, bool TRANSPOSE, int PLACES, int VECTORS, int UNROLL>
__global__ void __launch_bounds__(BLOCK, VECTORS == 1 ? 4 : 2)
    multiply(int64_t count, Matrix<T> a, int64_t vectors, const T *__restrict__ x, Blend blend,
             T *__restrict__ out) {
    int64_t thread = thread_index(), inputs = TRANSPOSE ? a.rows : a.cols,
            outputs = TRANSPOSE ? a.cols : a.rows;
    if (thread >= count) return;
    int64_t parts = (vectors + VECTORS - 1) / VECTORS, piece = parts == 1 ? thread / 32 : thread / 32 / parts;
    int64_t vector = (thread / 32 - piece * parts) * VECTORS, first = piece * (32 * PLACES) + thread % 32,
            limits[PLACES];
    const T *values = a.values + first, *from[VECTORS];
#pragma unroll
    for (int p = 0; p < PLACES; p++) limits[p] = first + 32 * p < outputs ? inputs : 0;
#pragma unroll
    for (int v = 0; v < VECTORS; v++) from[v] = x + min(vector + v, vectors - 1) * inputs + first;

    double totals[PLACES][VECTORS] = {};
    for (int64_t start = 0; start < a.diagonals; start += TERMS) {
        T sums[PLACES][VECTORS] = {};
        int terms = min(a.diagonals - start, (int64_t)TERMS);
#pragma unroll UNROLL
        for (int d = 0; d < terms; d++, values += a.stride) {
            int64_t shift = (TRANSPOSE ? -1 : 1) * __ldg(a.offsets + start + d);
#pragma unroll
            for (int p = 0; p < PLACES; p++) {
                bool stored = within(first + shift + 32 * p, limits[p]);
                T value = stored ? __ldg(values + (TRANSPOSE ? shift : 0) + 32 * p) : 0;
#pragma unroll
                for (int v = 0; v < VECTORS; v++)
                    sums[p][v] = fma(value, stored ? __ldg(from[v] + shift + 32 * p) : 0, sums[p][v]);
            }
        }
#pragma unroll
        for (int i = 0; i < PLACES * VECTORS; i++)
            totals[i / VECTORS][i % VECTORS] += sums[i / VECTORS][i % VECTORS];
    }
#pragma unroll
    for (int i = 0; i < PLACES * VECTORS; i++) {
        int p = i / VECTORS, v = i % VECTORS;
        if (first + 32 * p < outputs && vector + v < vectors)
            blend.store(totals[p][v], out[(vector + v) * outputs + first + 32 * p]);
    }
}

/* For any row factor, with a thread for each entry of the results. */
template <class T>
__global__ void multiply_groups(int64_t count, Matrix<T> a, bool transpose, const T *x, Blend blend, T *out) {
    int64_t thread = thread_index(), outputs = transpose ? a.cols : a.rows;
    if (thread >= count) return;
    int64_t place = thread % outputs, group = a.group_of(place), groups = a.group_of(a.rows + a.row_factor - 1);
    x += thread / outputs * (transpose ? a.rows : a.cols);
    double sum = 0;
    for (int64_t d = 0; d < a.diagonals; d++) {
        const T *values = a.values + d * a.stride;
        int64_t offset = a.offsets[d];
        if (!transpose && within(group + offset, a.cols)) sum += values[place] * x[group + offset];
        if (!transpose || !within(place - offset, groups)) continue;
        int64_t first = (place - offset) * a.row_factor;
        for (int64_t i = first; i < min(first + a.row_factor, a.rows); i++) sum += values[i] * x[i];
    }
    blend.store(sum, out[thread]);
}

template <class T>
__global__ void __launch_bounds__(BLOCK, 4)
    sample_product(int64_t count, Matrix<T> out, int64_t k, const T *__restrict__ a, const T *__restrict__ b,
                   Blend blend) {
    int64_t thread = thread_index();
    int64_t parts = (out.diagonals + SHARED - 1) / SHARED, first = thread / 32 % parts * SHARED;
    int64_t row = thread / 32 / parts * 32 + thread % 32, group = out.group_of(row), columns[SHARED];
    if (thread >= count || row >= out.rows) return;
    bool any = false;
#pragma unroll
    for (int d = 0; d < SHARED; d++) {
        columns[d] = first + d < out.diagonals ? group + out.offsets[first + d] : -1;
        any |= within(columns[d], out.cols);
    }
    if (!any) return;
    double totals[SHARED] = {};
    for (int64_t start = 0; start < k; start += TERMS) {
        T sums[SHARED] = {};
#pragma unroll 4
        for (int l = min(k - start, (int64_t)TERMS); l > 0; l--, a += out.rows, b += out.cols)
#pragma unroll
            for (int d = 0; d < SHARED; d++)
                sums[d] = fma(a[row], within(columns[d], out.cols) ? b[columns[d]] : 0, sums[d]);
#pragma unroll
        for (int d = 0; d < SHARED; d++) totals[d] += sums[d];
    }
#pragma unroll
    for (int d = 0; d < SHARED; d++)
        if (within(columns[d], out.cols)) blend.store(totals[d], out.values[(first + d) * out.stride + row]);
}

template <class T, int PLACES, int VECTORS, int UNROLL>
gb_status multiply_by(gb_device *device, const gb_dia *a, bool transpose, const gb_tensor *x, Blend blend,
                      const gb_tensor *out) {
    int64_t vectors = out->shape.size[0], warps = gb_ceil_div(out->shape.size[1], 32 * PLACES);
    return launch_each(device,
                       transpose ? multiply<T, true, PLACES, VECTORS, UNROLL>
                                 : multiply<T, false, PLACES, VECTORS, UNROLL>,
                       32 * warps * gb_ceil_div(vectors, VECTORS), Matrix<T>(a), vectors, data_of<T>(x), blend,
                       data_of<T>(out));
}

} // namespace

gb_status gb_gpu_dia_multiply(gb_device *device, const gb_tensor *offsets, const gb_tensor *values,
                              int64_t row_factor, bool transpose, const gb_tensor *x, const gb_tensor *out,
                              double alpha, double beta) {
    const gb_dia whole = gb_dia_multiplying(offsets, values, row_factor, transpose, x, out), *matrix = &whole;
    return with_floats(out, [&](auto *to) {
        using T = Element<decltype(to)>;
        if (matrix->row_factor > 1)
            return launch_each(device, multiply_groups<T>, gb_numel(&out->shape), Matrix<T>(matrix), transpose,
                               data_of<T>(x), Blend{alpha, beta}, to);
        auto typed = out->shape.size[0] == 1 ? multiply_by<T, 4, 1, 2> : multiply_by<T, 2, 4, 2>;
        return typed(device, matrix, transpose, x, Blend{alpha, beta}, out);
    });
}

gb_status gb_gpu_dia_sample_product(gb_device *device, const gb_tensor *offsets, const gb_tensor *values,
                                    int64_t row_factor, const gb_tensor *a, const gb_tensor *b, double alpha,
                                    double beta) {
    const gb_dia matrix = {values, offsets, a->shape.size[1], b->shape.size[1], row_factor}, *out = &matrix;
    if (out->rows == 0) return GB_OK;
    return with_floats(a, [&](auto *from) {
        using T = Element<decltype(from)>;
        return launch_each(device, sample_product<T>,
                           gb_ceil_div(out->values->shape.size[0], SHARED) * gb_round_up(out->rows, 32),
                           Matrix<T>(out), a->shape.size[0], from, data_of<T>(b), Blend{alpha, beta});
    });
}
