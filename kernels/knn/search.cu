/* search.cu: runs the stages of the neighbour search over batches of queries that fit the scratch budget. */
#include "knn/knn.cuh"

namespace {

constexpr int64_t SCRATCH_BYTES = 1400 * GB_MIB;

/* Larger groups mean fewer scores to write and read, and more points to measure. This balances their bytes. */
int group_size(int64_t n, int64_t d, int64_t k) {
    double best = sqrt(1.6 * n / ((double)k * d));
    return best < 23 ? 16 : best < 45 ? 32 : 64;
}

/* With fewer groups than that, the scores could rule little out. */
bool worth_scanning(int64_t groups, int64_t k) { return groups > 2 * k; }

struct Workspace {
    Scratch<float> scores;
    Scratch<__half> halves;
    Scratch<ProjectedQuery> projected;
    Scratch<int> deferred;
    explicit Workspace(gb_device *device)
        : scores(device), halves(device), projected(device), deferred(device) {}
};

gb_status search_batch(gb_device *device, const gb_knn_query *q, Batch batch, const Index &index, Scores scores,
                       const Workspace &work) {
    if (!scores.data) return rank(device, q, batch, index, scores, nullptr, nullptr);
    if (q->metric != GB_EUCLIDEAN) {
        GB_TRY(scan_direct(device, q, batch, scores));
        return rank(device, q, batch, index, scores, nullptr, nullptr);
    }
    int *deferred = work.deferred.data, count = 0;
    if (deferred) GB_CUDA(cudaMemsetAsync(deferred, 0, sizeof *deferred, gb_use_gpu(device)->stream));
    GB_TRY(project_queries(device, q, batch, index, work.halves.data, work.projected.data));
    GB_TRY(scan_filter(device, index, work.halves.data, batch.count, scores));
    GB_TRY(rank(device, q, batch, index, scores, work.projected.data, deferred));
    if (deferred) GB_TRY(device->backend->download(device, &count, deferred, sizeof count));
    if (count == 0) return GB_OK;
    Batch rest = {batch.first, count, deferred + 1};
    GB_TRY(scan_direct(device, q, rest, scores));
    return rank(device, q, rest, index, scores, nullptr, nullptr);
}

} // namespace

gb_status gb_gpu_knn_search(gb_device *device, const gb_knn_query *q) {
    int64_t n = q->points->shape.size[0], d = q->points->shape.size[1], m = q->squares->shape.size[0],
            k = q->squares->shape.size[1];
    Index index(n, d, gb_data(q->index));
    Scores scores = {nullptr, 0, group_size(n, d, k)};
    scores.pitch = index.tiles * TILE / scores.group;
    bool scanning = worth_scanning(gb_ceil_div(n, scores.group), k);

    int64_t bytes_each = rank_scratch_bytes(k) +
                         (scanning ? scores.pitch * sizeof(float) + index.columns() * sizeof(__half) : 0) + 32;
    int64_t most = gb_max(SCRATCH_BYTES / bytes_each, 1), size = gb_ceil_div(m, gb_ceil_div(m, most));
    if (size < m && size > TILE) size = gb_min(gb_round_up(size, TILE), most);
    Workspace work(device);
    if (scanning) {
        GB_TRY(work.scores.allocate(size * scores.pitch));
        GB_TRY(work.halves.allocate(gb_round_up(size, TILE) * index.columns()));
        GB_TRY(work.projected.allocate(size));
        if (rank_may_defer(k, scores.pitch)) GB_TRY(work.deferred.allocate(size + 1));
        scores.data = work.scores.data;
    }
    for (int64_t first = 0; first < m; first += size)
        GB_TRY(search_batch(device, q, {first, gb_min(size, m - first), nullptr}, index, scores, work));
    return GB_OK;
}
