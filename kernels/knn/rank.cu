/* rank.cu: from a scan's scores to each query's exact k nearest.
 * Contract  Ties go to the lower row, and the result does not depend on which scan came before.
 * Split     A block has a query. It deals the groups into bins; the bins' best groups hold distinct points, so
 *           the k-th least of their upper bounds bounds the k-th distance. Groups that could come within it are
 *           listed, and their points measured, a thread to a point, into a buffer that is sorted and cut to k
 *           when full.
 * Bound     Memory bandwidth: the scores once, and about k groups of points. */
#include "knn/bounds.cuh"

namespace {

constexpr int MOST_LISTED = 2048; /* groups; with more, the scores are swept instead */
constexpr int MOST_SHARED = 2048; /* entries; a larger buffer lives in device memory */
constexpr int WIDE_BLOCK = 1024;  /* threads for each of a few queries, which are bound by latency */
constexpr int FEW = 3;            /* neighbours, up to which their scores are bounded too, as maps need */

struct alignas(16) Entry {
    double square;
    gb_i64 row;
    __device__ bool operator<(const Entry &other) const {
        return square < other.square || (square == other.square && row < other.row);
    }
};

#define LAST (Entry{INFINITY, INT64_MAX})

template <class T> struct Job {
    const T *points, *queries;
    int64_t n, d, k;
    bool exclude_self;
    gb_metric metric;
    const double *frame;
    Batch batch;
    Index index;
    Scores scores;
    const ProjectedQuery *projected;
    int *deferred;
    int64_t capacity; /* of the buffer: a power of two */
    Entry *buffers;   /* if they are not in shared memory */
    double *squares;
    gb_i64 *rows;
};

template <class T> __device__ Extent extent_of(const Job<T> &job, int64_t group) {
    Extent most = {0, 0};
    for (int i = 0; i < job.scores.group; i += RUN) {
        Extent part = job.index.extents[(group * job.scores.group + i) / RUN];
        most = {fmaxf(most.norm, part.norm), fmaxf(most.residual, part.residual)};
    }
    return most;
}

/* Bitonic sort of the first `count` entries. Starts and ends with a barrier. */
__device__ void sort_entries(Entry *entries, int64_t count) {
    int64_t size = count <= 1 ? 1 : (int64_t)1 << (64 - __clzll(count - 1));
    for (int64_t i = count + threadIdx.x; i < size; i += blockDim.x) entries[i] = LAST;
    __syncthreads();
    for (int64_t run = 2; run <= size; run *= 2)
        for (int64_t distance = run / 2; distance > 0; distance /= 2) {
            for (int64_t pair = threadIdx.x; pair < size / 2; pair += blockDim.x) {
                int64_t i = 2 * pair - (pair & (distance - 1));
                Entry low = entries[i], high = entries[i + distance];
                if ((high < low) == ((i & run) == 0)) entries[i] = high, entries[i + distance] = low;
            }
            __syncthreads();
        }
}

template <class T> __device__ double measure(const Job<T> &job, int64_t query, int64_t row) {
    const T *q = job.queries + query * job.d, *x = job.points + row * job.d;
    if (blockDim.x == WIDE_BLOCK)
        for (int64_t j = 0; j < job.d; j += 64 / sizeof(T))
            asm volatile("prefetch.global.L2 [%0];" ::"l"(x + j));
    if (job.metric == GB_EUCLIDEAN) return measure_by<GB_EUCLIDEAN>(q, x, job.d);
    return job.metric == GB_MANHATTAN ? measure_by<GB_MANHATTAN>(q, x, job.d)
                                      : measure_by<GB_CHEBYSHEV>(q, x, job.d);
}

/* Returns upper bounds for the k-th nearest. `my_best` gets the least score that this thread saw. */
template <class T>
__device__ Reach bound_distance(const Job<T> &job, const Bounds &bounds, const float *scores, Entry *bins,
                                int64_t count, float &my_best) {
    for (int64_t bin = threadIdx.x; bin < count; bin += blockDim.x) {
        float best = INFINITY;
        int64_t where = bin;
#pragma unroll 8
        for (int64_t group = bin; group < job.scores.pitch; group += count) {
            float score = scores[group];
            if (score < best) best = score, where = group;
        }
        bins[bin] = {bounds.upper(best, extent_of(job, where)).square, where};
        my_best = fminf(my_best, best);
    }
    sort_entries(bins, count);
    int64_t needed = job.k + job.exclude_self;
    if (needed > count) return {INFINITY, INFINITY};
    Reach reach = {bins[needed - 1].square, needed <= FEW ? -INFINITY : INFINITY};
    for (int i = 0; i < needed && needed <= FEW; i++)
        reach.score = fmax(reach.score, bounds.upper(scores[bins[i].row], extent_of(job, bins[i].row)).score);
    return reach;
}

__host__ __device__ bool too_many(int64_t listed, int64_t k, int64_t groups) {
    return listed > MOST_LISTED || (listed > 8 * k + 32 && 8 * listed > groups);
}

template <class T, int THREADS> __global__ void __launch_bounds__(THREADS) rank_query(Job<T> job) {
    extern __shared__ Entry shared_entries[];
    __shared__ unsigned listed[MOST_LISTED];
    __shared__ unsigned long long listed_count, filled;
    Entry *entries = job.buffers ? job.buffers + blockIdx.x * job.capacity : shared_entries;
    const float *scores = job.scores.data + blockIdx.x * job.scores.pitch;
    int64_t query = job.batch[blockIdx.x], groups = job.scores.pitch;
    Bounds bounds(job.index, job.d, job.frame, job.projected ? job.projected + blockIdx.x : nullptr);
    Reach reach = {INFINITY, INFINITY};
    Entry worst = LAST; /* a point must come before this to matter */
    if (threadIdx.x == 0) listed_count = filled = 0;

    if (job.scores.data) {
        float my_best = INFINITY;
        int64_t bins = min(job.capacity / 2, groups);
        reach = bound_distance(job, bounds, scores, entries, bins, my_best);
        worst.square = reach.square;
        float coarse = bounds.limit(reach, *job.index.overall());
        for (int64_t bin = threadIdx.x; bin < bins && my_best <= coarse; bin += blockDim.x)
#pragma unroll 8
            for (int64_t group = bin; group < groups; group += bins) {
                float score = __ldg(scores + group);
                if (score > coarse || score > bounds.limit(reach, extent_of(job, group))) continue;
                unsigned long long slot = atomicAdd(&listed_count, 1ULL);
                if (slot < MOST_LISTED) listed[slot] = group;
            }
    }
    __syncthreads();
    if (job.deferred && too_many(listed_count, job.k, groups)) {
        if (threadIdx.x == 0) job.deferred[1 + atomicAdd(job.deferred, 1)] = query - job.batch.first;
        return;
    }

    bool sweep = !job.scores.data || listed_count > MOST_LISTED;
    int64_t candidates = sweep ? job.n : listed_count * job.scores.group, count = 0;
    for (int64_t first = 0; first < candidates; first += blockDim.x) {
        int64_t i = first + threadIdx.x, group = i / job.scores.group;
        int64_t row = i >= candidates ? job.n
                      : sweep         ? i
                                      : (int64_t)listed[group] * job.scores.group + i % job.scores.group;
        bool wanted = row < job.n && !(job.exclude_self && row == query);
        if (wanted && sweep && job.scores.data)
            wanted = scores[group] <= bounds.limit({worst.square, reach.score}, extent_of(job, group));
        Entry found = wanted ? Entry{measure(job, query, row), row} : LAST;
        if (found < worst) entries[atomicAdd(&filled, 1ULL)] = found;
        count += __syncthreads_count(found < worst);
        if (count + blockDim.x > job.capacity) {
            if (threadIdx.x == 0) filled = job.k;
            sort_entries(entries, count);
            worst = entries[job.k - 1], count = job.k;
        }
    }
    sort_entries(entries, count);
    for (int64_t i = threadIdx.x; i < job.k; i += blockDim.x)
        job.squares[query * job.k + i] = entries[i].square, job.rows[query * job.k + i] = entries[i].row + 1;
}

/* Half of it is the bins, of which there are at least twice k, so that few of the k nearest share one. */
int64_t capacity_for(int64_t k, int threads) { return gb_max(2 * threads, gb_power_of_two(4 * (k + 1))); }

} // namespace

int64_t rank_scratch_bytes(int64_t k) {
    return capacity_for(k, BLOCK) > MOST_SHARED ? capacity_for(k, BLOCK) * sizeof(Entry) : 0;
}

bool rank_may_defer(int64_t k, int64_t groups) { return too_many(groups, k, groups); }

gb_status rank(gb_device *device, const gb_knn_query *q, Batch batch, const Index &index, Scores scores,
               const ProjectedQuery *projected, int *deferred) {
    int64_t n = q->points->shape.size[0], d = q->points->shape.size[1], k = q->squares->shape.size[1];
    int threads =
        gb_clamp(gb_power_of_two(gb_max(scores.pitch / 16, k * gb_min(scores.group, RUN))), 32, BLOCK);
    if (batch.count <= gb_use_gpu(device)->multiprocessors && scores.pitch >= 16 * WIDE_BLOCK)
        threads = WIDE_BLOCK;
    int64_t capacity = capacity_for(k, threads);
    Scratch<Entry> buffers(device);
    if (capacity > MOST_SHARED) GB_TRY(buffers.allocate(batch.count * capacity));
    return with_floats(q->points, [&](auto *points) {
        using T = Element<decltype(points)>;
        Job<T> job = {points,
                      data_of<T>(q->queries),
                      n,
                      d,
                      k,
                      q->exclude_self,
                      q->metric,
                      data_of<double>(q->frame),
                      batch,
                      index,
                      scores,
                      projected,
                      deferred,
                      capacity,
                      buffers.data,
                      data_of<double>(q->squares),
                      data_of<gb_i64>(q->neighbors)};
        return launch(device, threads > BLOCK ? rank_query<T, WIDE_BLOCK> : rank_query<T, BLOCK>, batch.count,
                      threads, buffers.data ? 0 : capacity * sizeof(Entry), job);
    });
}
