/* settle.cu: the nearest point of each query whose second-best score rules out every other.
 * Split  A thread has a query, and measures one point.
 * Bound  Memory bandwidth: the queries once. */
#include "knn/bounds.cuh"

namespace {

template <class T>
__global__ void settle_query(int64_t count, const T *points, const T *queries, int64_t d, const double *frame,
                             Batch batch, Index index, const Podium *podiums, const ProjectedQuery *projected,
                             int *deferred, double *squares, gb_i64 *rows) {
    int64_t i = thread_index();
    if (i >= count) return;
    Bounds bounds(index, d, frame, projected + i);
    Podium podium = podiums[i];
    int64_t query = batch[i];
    if (podium.second >
        bounds.limit(bounds.upper(podium.first, index.extents[podium.row / RUN]), *index.overall())) {
        squares[query] = measure_by<GB_EUCLIDEAN>(queries + query * d, points + podium.row * d, d);
        rows[query] = podium.row + 1;
    } else {
        deferred[1 + atomicAdd(deferred, 1)] = query - batch.first;
    }
}

} // namespace

gb_status settle(gb_device *device, const gb_knn_query *q, Batch batch, const Index &index,
                 const Podium *podiums, const ProjectedQuery *projected, int *deferred) {
    return with_floats(q->points, [&](auto *points) {
        using T = Element<decltype(points)>;
        return launch_each(device, settle_query<T>, batch.count, points, data_of<T>(q->queries),
                           q->points->shape.size[1], data_of<double>(q->frame), batch, index, podiums,
                           projected, deferred, data_of<double>(q->squares), data_of<gb_i64>(q->neighbors));
    });
}
