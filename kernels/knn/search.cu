/* search.cu: runs the stages of the neighbour search over batches of queries that fit the scratch budget. */
#include "knn/knn.cuh"

extern "C" {
#include "base/interrupt.h"
}

namespace {

constexpr int64_t SCRATCH_BYTES = 1400 * GB_MIB;

/* Larger groups mean fewer scores to write and read, and more points to measure. This balances their bytes. */
int group_size(int64_t n, int64_t d, int64_t k) {
    double best = sqrt(1.6 * n / ((double)k * d));
    return best < 8 ? 8 : best < 23 ? 16 : best < 45 ? 32 : 64;
}

/* With fewer groups than that, the scores could rule little out. */
bool worth_scanning(int64_t groups, int64_t k) { return groups > 2 * k; }

/* The size of equal batches that fit the budget. */
int64_t batch_size(gb_device *device, int64_t count, int64_t bytes_each) {
    int64_t most = gb_max(gb_min(SCRATCH_BYTES, gb_capacity(device) / 4) / (bytes_each + 32), 1),
            size = gb_ceil_div(count, gb_ceil_div(count, most));
    return size < count && size > QUERY_BLOCK ? gb_min(gb_round_up(size, QUERY_BLOCK), most) : size;
}

struct Projection {
    Scratch<__half> halves;
    Scratch<ProjectedQuery> queries;
    explicit Projection(gb_device *device) : halves(device), queries(device) {}

    gb_status make(gb_device *device, const gb_knn_query *q, Batch batch, const Index &index) {
        GB_TRY(halves.allocate(gb_round_up(batch.count, QUERY_BLOCK) * index.columns()));
        GB_TRY(queries.allocate(batch.count));
        return project_queries(device, q, batch, index, halves.data, queries.data);
    }
};

/* The queries of a batch that a stage leaves to the next. */
struct Deferred {
    Scratch<int> list;
    explicit Deferred(gb_device *device) : list(device) {}

    gb_status open(gb_device *device, Batch batch) {
        GB_TRY(list.allocate(batch.count + 1));
        return gb_cuda_status(cudaMemsetAsync(list.data, 0, sizeof(int), gb_use_gpu(device)->stream));
    }

    gb_status close(gb_device *device, Batch &batch) {
        int count = 0;
        if (list.data) GB_TRY(device->backend->download(device, &count, list.data, sizeof count));
        batch = {batch.first, count, list.data + (count > 0)};
        return GB_OK;
    }
};

gb_status search_batch(gb_device *device, const gb_knn_query *q, Batch batch, const Index &index,
                       Scores scores) {
    GB_TRY(gb_check_interrupt());
    Deferred deferred(device);
    if (scores.data && q->metric == GB_EUCLIDEAN) {
        Projection projection(device);
        if (rank_may_defer(q->squares->shape.size[1], scores.pitch)) GB_TRY(deferred.open(device, batch));
        GB_TRY(projection.make(device, q, batch, index));
        GB_TRY(scan_filter(device, index, projection.halves.data, batch.count, scores));
        GB_TRY(rank(device, q, batch, index, scores, projection.queries.data, deferred.list.data));
        GB_TRY(deferred.close(device, batch));
        if (batch.count == 0) return GB_OK;
    }
    if (scores.data) GB_TRY(scan_direct(device, q, batch, scores));
    return rank(device, q, batch, index, scores, nullptr, nullptr);
}

gb_status search_by_scores(gb_device *device, const gb_knn_query *q, Batch all, const Index &index) {
    int64_t n = q->points->shape.size[0], d = q->points->shape.size[1], k = q->squares->shape.size[1];
    Scores scores = {nullptr, 0, group_size(n, d, k)};
    scores.pitch = index.tiles * TILE / scores.group;
    bool scanning = worth_scanning(gb_ceil_div(n, scores.group), k);
    int64_t size =
        batch_size(device, all.count,
                   rank_scratch_bytes(k) +
                       (scanning ? scores.pitch * sizeof(float) + index.columns() * sizeof(__half) : 0));
    Scratch<float> memory(device);
    if (scanning) GB_TRY(memory.allocate(size * scores.pitch));
    scores.data = memory.data;
    for (int64_t first = 0; first < all.count; first += size)
        GB_TRY(search_batch(device, q, all.part(first, size), index, scores));
    return GB_OK;
}

/* A block sweeps all the points to fill a podium, so there must be enough queries to make many blocks. */
bool suits_podiums(gb_device *device, const gb_knn_query *q) {
    int64_t n = q->points->shape.size[0], m = q->squares->shape.size[0];
    return gb_use_gpu(device)->chip == 90 && q->squares->shape.size[1] == 1 && q->metric == GB_EUCLIDEAN &&
           !q->exclude_self && n < INT32_MAX / 2 && m >= gb_clamp(16 * n, 1024, 1 << 17);
}

gb_status search_by_podiums(gb_device *device, const gb_knn_query *q, Batch batch, const Index &index) {
    Deferred deferred(device);
    GB_TRY(deferred.open(device, batch));
    {
        Projection projection(device);
        Scratch<Podium> podiums(device);
        GB_TRY(podiums.allocate(batch.count));
        GB_TRY(projection.make(device, q, batch, index));
        GB_TRY(scan_for_podiums(device, index, projection.halves.data, batch.count, podiums.data));
        GB_TRY(settle(device, q, batch, index, podiums.data, projection.queries.data, deferred.list.data));
    }
    GB_TRY(deferred.close(device, batch));
    return batch.count > 0 ? search_by_scores(device, q, batch, index) : GB_OK;
}

} // namespace

gb_status gb_gpu_knn_search(gb_device *device, const gb_tensor *points, const gb_tensor *frame,
                            const gb_tensor *built, const gb_tensor *queries, const gb_tensor *squares,
                            const gb_tensor *neighbors, bool exclude_self, gb_metric metric) {
    const gb_knn_query query = {points, frame, built, queries, squares, neighbors, exclude_self, metric},
                       *q = &query;
    Index index(q->points->shape.size[0], q->points->shape.size[1], gb_data(q->index));
    Batch all = {0, q->squares->shape.size[0], nullptr};
    if (!suits_podiums(device, q)) return search_by_scores(device, q, all, index);
    int64_t size =
        batch_size(device, all.count, 3 * (index.columns() * sizeof(__half) + 32)); /* room for the rest */
    for (int64_t first = 0; first < all.count; first += size)
        GB_TRY(search_by_podiums(device, q, all.part(first, size), index));
    return GB_OK;
}
