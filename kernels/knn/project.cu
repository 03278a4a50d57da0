/* project.cu: makes the half-precision rows that the filter reads, and measures what rounding did to them.
 * Layout  Slab after slab, each TILE rows of SLAB_COLUMNS halves, exactly as it will lie in shared memory.
 *         A row's four 16-byte pieces are swizzled against bank conflicts, and points are permuted within each
 *         64 so that the products that one thread of the filter holds belong to a run of consecutive points.
 * Split   A team of four lanes has a row, and each lane one piece of each slab. A block of points is one run.
 * Bound   Memory bandwidth. */
#include "knn/knn.cuh"

namespace {

constexpr float LARGEST_HALF = 65504;
constexpr int PIECE = 8, TEAM = SLAB_COLUMNS / PIECE;

template <class T>
__device__ ProjectedQuery project_row(const T *row, int64_t d, const double *frame, int64_t slot, int64_t slabs,
                                      __half *halves) {
    int member = threadIdx.x % TEAM, within = slot % TILE;
    __half *out =
        halves + (slot / TILE * slabs * TILE + within) * SLAB_COLUMNS + (member ^ (within / 2 % 4)) * PIECE;
    double square = 0, moved = 0, scale = frame[d];
#pragma unroll 2
    for (int64_t slab = 0, first = member * PIECE; slab < slabs; slab++, first += SLAB_COLUMNS) {
        alignas(16) __half piece[PIECE];
        int present = row ? min(d - first, (int64_t)PIECE) : 0;
#pragma unroll
        for (int j = 0; j < PIECE; j++) {
            double exact = j < present ? (__ldg(row + first + j) - __ldg(frame + first + j)) * scale : 0;
            piece[j] = __float2half(fminf(fmaxf(exact, -LARGEST_HALF), LARGEST_HALF));
            double rounded = __half2float(piece[j]);
            square += rounded * rounded, moved += (exact - rounded) * (exact - rounded);
        }
        *(uint4 *)(out + slab * TILE * SLAB_COLUMNS) = *(uint4 *)piece;
    }
    for (int distance = TEAM / 2; distance > 0; distance /= 2)
        square += __shfl_xor_sync(~0U, square, distance), moved += __shfl_xor_sync(~0U, moved, distance);
    /* The factors cover the float64 roundings here and in centring; the floor covers underflow in the
     * distances. */
    double norm = sqrt(square) * (1 + 0x1p-20),
           residual = sqrt(moved) * (1 + 0x1p-20) + norm * 0x1p-48 + 0x1p-60;
    return {square, {__double2float_ru(norm), __double2float_ru(residual)}};
}

template <class T>
__global__ void project_points(const T *points, int64_t n, int64_t d, const double *frame, Index index) {
    __shared__ Extent extents[RUN];
    int team = threadIdx.x / TEAM;
    int64_t i = (int64_t)blockIdx.x * RUN + team, slot = i / 64 * 64 + i % 16 / 2 * 8 + i % 64 / 16 * 2 + i % 2;
    ProjectedQuery row =
        project_row(i < n ? points + i * d : nullptr, d, frame, slot, index.slabs_per_tile, index.halves);
    if (threadIdx.x % TEAM == 0)
        index.bias[i] = i < n ? -row.square / 2 : -INFINITY, extents[team] = row.extent;
    __syncthreads();
    if (threadIdx.x > 0) return;
    Extent most = {0, 0}, *overall = index.overall();
    for (Extent e : extents) most = {fmaxf(most.norm, e.norm), fmaxf(most.residual, e.residual)};
    index.extents[blockIdx.x] = most;
    atomicMax((int *)&overall->norm, __float_as_int(most.norm)); /* positive floats order as their bits do */
    atomicMax((int *)&overall->residual, __float_as_int(most.residual));
}

template <class T>
__global__ void project_batch(const T *queries, Batch batch, int64_t d, const double *frame, int64_t slabs,
                              __half *halves, ProjectedQuery *projected) {
    int64_t i = thread_index() / TEAM;
    ProjectedQuery row =
        project_row(i < batch.count ? queries + batch[i] * d : nullptr, d, frame, i, slabs, halves);
    if (i < batch.count && threadIdx.x % TEAM == 0) projected[i] = row;
}

} // namespace

int64_t gb_gpu_knn_index_bytes(int64_t n, int64_t d) { return Index(n, d, nullptr).bytes(); }

gb_status gb_gpu_knn_build(gb_device *device, const gb_tensor *points, const gb_tensor *frame,
                           const gb_tensor *memory) {
    int64_t n = points->shape.size[0], d = points->shape.size[1];
    Index index(n, d, gb_data(memory));
    GB_CUDA(cudaMemsetAsync(index.overall(), 0, sizeof(Extent), gb_use_gpu(device)->stream));
    return with_floats(points, [&](auto *data) {
        return launch(device, project_points<Element<decltype(data)>>, index.tiles * (TILE / RUN), TEAM * RUN,
                      0, data, n, d, data_of<double>(frame), index);
    });
}

gb_status project_queries(gb_device *device, const gb_knn_query *q, Batch batch, const Index &index,
                          __half *halves, ProjectedQuery *projected) {
    return with_floats(q->queries, [&](auto *data) {
        return launch(device, project_batch<Element<decltype(data)>>,
                      gb_round_up(batch.count, QUERY_BLOCK) * TEAM / BLOCK, BLOCK, 0, data, batch,
                      q->queries->shape.size[1], data_of<double>(q->frame), index.slabs_per_tile, halves,
                      projected);
    });
}
