/* project.cu: makes the half-precision rows that the filter reads, and measures what rounding did to them.
 * Layout  Slab after slab, each TILE rows of SLAB_COLUMNS halves, exactly as it will lie in shared memory: a
 * row's four 16-byte pieces are swizzled against bank conflicts, and points are permuted within each 64 so that
 *         the 16 products that one thread of the filter holds belong to 16 consecutive points.
 * Split   A warp has a row, and a block one smallest group.
 * Bound   Memory bandwidth. */
#include "knn/knn.cuh"

namespace {

constexpr float LARGEST_HALF = 65504;

template <class T>
__device__ ProjectedQuery project_row(const T *row, int64_t d, const double *frame, int64_t slot, int64_t slabs,
                                      __half *halves) {
    int lane = threadIdx.x % 32, within = slot % TILE;
    __half *out = halves + (slot / TILE * slabs * TILE + within) * SLAB_COLUMNS +
                  ((lane / 8) ^ (within / 2 % 4)) * 8 + lane % 8;
    double square = 0, moved = 0;
    for (int64_t slab = 0, j = lane; slab < slabs; slab++, j += SLAB_COLUMNS) {
        double exact = row && j < d ? (row[j] - frame[j]) * frame[d] : 0;
        __half half = __float2half(fminf(fmaxf(exact, -LARGEST_HALF), LARGEST_HALF));
        double rounded = __half2float(half);
        out[slab * TILE * SLAB_COLUMNS] = half;
        square += rounded * rounded, moved += (exact - rounded) * (exact - rounded);
    }
    for (int distance = 16; distance > 0; distance /= 2)
        square += __shfl_xor_sync(~0U, square, distance), moved += __shfl_xor_sync(~0U, moved, distance);
    /* The factors cover the float64 roundings here and in centring; the floor covers underflow in the
     * distances. */
    double norm = sqrt(square) * (1 + 0x1p-20),
           residual = sqrt(moved) * (1 + 0x1p-20) + norm * 0x1p-48 + 0x1p-60;
    return {square, {__double2float_ru(norm), __double2float_ru(residual)}};
}

template <class T>
__global__ void project_points(const T *points, int64_t n, int64_t d, const double *frame, Index index) {
    __shared__ Extent extents[SMALLEST_GROUP];
    int warp = threadIdx.x / 32;
    int64_t i = (int64_t)blockIdx.x * SMALLEST_GROUP + warp,
            slot = i / 64 * 64 + i % 16 / 2 * 8 + i % 64 / 16 * 2 + i % 2;
    ProjectedQuery row =
        project_row(i < n ? points + i * d : nullptr, d, frame, slot, index.slabs_per_tile, index.halves);
    if (threadIdx.x % 32 == 0) index.bias[i] = i < n ? -row.square / 2 : -INFINITY, extents[warp] = row.extent;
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
    int64_t i = thread_index() / 32;
    ProjectedQuery row =
        project_row(i < batch.count ? queries + batch[i] * d : nullptr, d, frame, i, slabs, halves);
    if (i < batch.count && threadIdx.x % 32 == 0) projected[i] = row;
}

} // namespace

int64_t gb_gpu_knn_index_bytes(int64_t n, int64_t d) { return Index(n, d, nullptr).bytes(); }

gb_status gb_gpu_knn_build(gb_device *device, const gb_tensor *points, const gb_tensor *frame,
                           const gb_tensor *memory) {
    int64_t n = points->shape.size[0], d = points->shape.size[1];
    Index index(n, d, gb_data(memory));
    GB_CUDA(cudaMemsetAsync(index.overall(), 0, sizeof(Extent), gb_use_gpu(device)->stream));
    return with_floats(points, [&](auto *data) {
        return launch(device, project_points<Element<decltype(data)>>, index.tiles * (TILE / SMALLEST_GROUP),
                      32 * SMALLEST_GROUP, 0, data, n, d, data_of<double>(frame), index);
    });
}

gb_status project_queries(gb_device *device, const gb_knn_query *q, Batch batch, const Index &index,
                          __half *halves, ProjectedQuery *projected) {
    return with_floats(q->queries, [&](auto *data) {
        return launch(device, project_batch<Element<decltype(data)>>,
                      gb_round_up(batch.count, TILE) * 32 / BLOCK, BLOCK, 0, data, batch,
                      q->queries->shape.size[1], data_of<double>(q->frame), index.slabs_per_tile, halves,
                      projected);
    });
}
