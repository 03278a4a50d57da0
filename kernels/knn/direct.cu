/* direct.cu: the scan by direct differences, for the other metrics and for queries that the filter fails.
 * Contract  scores[query][group] = the least distance in the group, in the points' own type. Nothing cancels,
 *           so the error is relative to the distance itself, however far from the centre the points lie.
 * Split     A block has 64 queries and a tile of points, and streams their columns through shared memory. A
 *           thread sums 4 x 8 distances.
 * Bound     Issue rate: 2 m n d instructions (subtract, FMA). */
#include "knn/knn.cuh"

namespace {

constexpr int QUERIES = 64, DEPTH = 16;

/* Columns from `from` of the rows that `row_of` names (or -1), transposed. */
template <class T, int PITCH, class F>
__device__ void stage(T (&to)[DEPTH][PITCH], const T *rows, int64_t d, int64_t from, F row_of) {
#pragma unroll
    for (int first = 0; first < PITCH - 4; first += BLOCK / DEPTH) {
        int i = first + threadIdx.x / DEPTH, j = threadIdx.x % DEPTH;
        int64_t row = row_of(i);
        to[j][i] = row >= 0 && from + j < d ? rows[row * d + from + j] : 0;
    }
}

template <class T, gb_metric METRIC>
__global__ void __launch_bounds__(BLOCK)
    direct(const T *points, int64_t n, int64_t d, const T *queries, Batch batch, Scores scores) {
    __shared__ alignas(16) T q[DEPTH][QUERIES + 4], x[DEPTH][TILE + 4];
    int64_t query_tiles = (batch.count + QUERIES - 1) / QUERIES;
    int64_t first_query = blockIdx.x % query_tiles * QUERIES, first_point = blockIdx.x / query_tiles * TILE;
    int down = threadIdx.x / 16 * 4, across = threadIdx.x % 16 * 8;
    T sums[4][8] = {};
    for (int64_t from = 0; from < d; from += DEPTH) {
        stage(q, queries, d, from,
              [&](int i) { return first_query + i < batch.count ? batch[first_query + i] : -1; });
        stage(x, points, d, from, [&](int i) { return first_point + i < n ? first_point + i : -1; });
        __syncthreads();
#pragma unroll 4
        for (int j = 0; j < DEPTH; j++)
#pragma unroll
            for (int a = 0; a < 4; a++)
#pragma unroll
                for (int b = 0; b < 8; b++) {
                    T difference = q[j][down + a] - x[j][across + b];
                    sums[a][b] = METRIC == GB_EUCLIDEAN ? fma(difference, difference, sums[a][b])
                                                        : GB_ADD_COLUMN(METRIC, sums[a][b], difference);
                }
        __syncthreads();
    }
#pragma unroll
    for (int a = 0; a < 4; a++) {
        float best = INFINITY;
#pragma unroll
        for (int b = 0; b < 8; b++)
            if (first_point + across + b < n) best = fminf(best, sums[a][b]);
        for (int distance = 1; distance < scores.group / 8; distance *= 2)
            best = fminf(best, __shfl_xor_sync(~0U, best, distance));
        if (across % scores.group == 0 && first_query + down + a < batch.count)
            scores.data[(first_query + down + a) * scores.pitch + (first_point + across) / scores.group] = best;
    }
}

} // namespace

gb_status scan_direct(gb_device *device, const gb_knn_query *q, Batch batch, Scores scores) {
    int64_t n = q->points->shape.size[0], d = q->points->shape.size[1];
    return with_floats(q->points, [&](auto *points) {
        using T = Element<decltype(points)>;
        auto kernel = q->metric == GB_EUCLIDEAN   ? direct<T, GB_EUCLIDEAN>
                      : q->metric == GB_MANHATTAN ? direct<T, GB_MANHATTAN>
                                                  : direct<T, GB_CHEBYSHEV>;
        return launch(device, kernel, gb_ceil_div(batch.count, QUERIES) * gb_ceil_div(n, TILE), BLOCK, 0,
                      points, n, d, data_of<T>(q->queries), batch, scores);
    });
}
