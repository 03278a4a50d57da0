/* filter.cu: the tensor-core scan for any chip, which keeps one score for each query and group of points.
 * Contract  scores[query][group] = min over the group of |x|^2 - 2 q.x, from half-precision rows with float32
 *           sums. The matrix of all products is never stored.
 * Split     A block of four warps has 128 queries and a span of the point tiles; a warp holds 64 x 64 products.
 *           Slabs stream through a ring in shared memory without a pause between tiles. When a tile's slabs
 *           divide the ring (d = 32, 64 or 128, after padding) the queries are copied only once.
 * Bound     The rate of mma.sync: 2 m n d operations. For a few queries, memory bandwidth. */
#include "knn/scores.cuh"

namespace {

constexpr int THREADS = 128, STAGES = 4;
constexpr int SLAB = TILE * SLAB_COLUMNS * sizeof(__half) / sizeof(uint4);

__device__ __forceinline__ void copy_slab(unsigned to, const uint4 *from) {
#pragma unroll
    for (int i = 0; i < SLAB; i += THREADS)
        asm volatile("cp.async.cg.shared.global [%0], [%1], 16;" ::"r"(to + (i + threadIdx.x) * 16),
                     "l"(from + i + threadIdx.x));
}

__device__ __forceinline__ void load_fragments(unsigned (&to)[4], unsigned slab, int row, int piece) {
    asm volatile("ldmatrix.sync.aligned.m8n8.x4.shared.b16 {%0, %1, %2, %3}, [%4];"
                 : "=r"(to[0]), "=r"(to[1]), "=r"(to[2]), "=r"(to[3])
                 : "r"(slab + (row * 4 + (piece ^ (row / 2 % 4))) * 16));
}

__device__ __forceinline__ void multiply(float (&c)[4], const unsigned (&a)[4], unsigned b0, unsigned b1) {
    asm volatile("mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32 {%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, "
                 "%9}, {%0, %1, %2, %3};"
                 : "+f"(c[0]), "+f"(c[1]), "+f"(c[2]), "+f"(c[3])
                 : "r"(a[0]), "r"(a[1]), "r"(a[2]), "r"(a[3]), "r"(b0), "r"(b1));
}

/* patches[i] is the warp's i-th 16 queries. */
template <int PATCHES>
__device__ __forceinline__ void multiply_slabs(Patch (&patches)[PATCHES], unsigned queries, unsigned points) {
    int lane = threadIdx.x % 32, warp = threadIdx.x / 32;
    unsigned a[2][4][4], b[2][4][4];
#pragma unroll
    for (int half = 0; half < 2; half++)
#pragma unroll
        for (int i = 0; i < 4; i++) {
            if (i < PATCHES)
                load_fragments(a[half][i], queries, warp / 2 * 64 + i * 16 + lane % 16, half * 2 + lane / 16);
            load_fragments(b[half][i], points, warp % 2 * 64 + i * 16 + lane / 16 * 8 + lane % 8,
                           half * 2 + lane / 8 % 2);
        }
#pragma unroll
    for (int half = 0; half < 2; half++)
#pragma unroll
        for (int i = 0; i < PATCHES; i++)
#pragma unroll
            for (int j = 0; j < 8; j++)
                multiply(patches[i].sums[j], a[half][i], b[half][j / 2][j % 2 * 2],
                         b[half][j / 2][j % 2 * 2 + 1]);
}

/* With at most 16 queries, a warp needs only its first patch. */
template <int GROUP, int PATCHES>
__global__ void __launch_bounds__(THREADS, 2)
    filter(Index index, const uint4 *queries, int64_t count, int span, Scores scores) {
    extern __shared__ uint4 ring[]; /* [STAGES][queries, points][SLAB] */
    unsigned ring_start = __cvta_generic_to_shared(ring);
    int slabs = index.slabs_per_tile, lane = threadIdx.x % 32, warp = threadIdx.x / 32;
    int64_t first_tile = (int64_t)blockIdx.y * span,
            query = (int64_t)blockIdx.x * TILE + warp / 2 * 64 + lane / 4;
    int tiles = min((int64_t)span, index.tiles - first_tile), total = tiles * slabs;
    const uint4 *points = (const uint4 *)index.halves + first_tile * slabs * SLAB;
    queries += (int64_t)blockIdx.x * slabs * SLAB;
    int rows = min(count - query, (int64_t)TILE);
    bool queries_stay = STAGES % slabs == 0, busy = rows + lane / 4 > 0; /* the warp has a query */

    int fetched = 0, fetched_slab = 0;
    auto fetch = [&] {
        unsigned stage = ring_start + fetched % STAGES * 2 * SLAB * 16;
        if (fetched < total) {
            if (fetched < STAGES || !queries_stay) copy_slab(stage, queries + (int64_t)fetched_slab * SLAB);
            copy_slab(stage + SLAB * 16, points + (int64_t)fetched * SLAB);
        }
        asm volatile("cp.async.commit_group;");
        fetched++, fetched_slab = fetched_slab + 1 == slabs ? 0 : fetched_slab + 1;
    };
    for (int stage = 1; stage < STAGES; stage++) fetch();

    int64_t point = first_tile * TILE + warp % 2 * 64 + lane % 4 * RUN;
    float *out = scores.data + query * scores.pitch + point / GROUP;
    const float2 *biases = (const float2 *)(index.bias + point);
    float2 bias[8];
#pragma unroll
    for (int j = 0; j < 8; j++) bias[j] = __ldg(biases + j);

    for (int tile = 0, used = 0; tile < tiles; tile++, out += TILE / GROUP) {
        Patch patches[PATCHES];
        if (tile + 1 < tiles) biases += TILE / 2;
#pragma unroll
        for (Patch &patch : patches) patch.start(bias);
#pragma unroll
        for (int j = 0; j < 8; j++) bias[j] = __ldg(biases + j);
        for (int slab = 0; slab < slabs; slab++, used++) {
            asm volatile("cp.async.wait_group %0;" ::"n"(STAGES - 2) : "memory");
            __syncthreads();
            unsigned stage = ring_start + used % STAGES * 2 * SLAB * 16;
            fetch();
            if (busy) multiply_slabs(patches, stage, stage + SLAB * 16);
        }
#pragma unroll
        for (int i = 0; i < PATCHES; i++)
            patches[i].template write_scores<GROUP>(out + i * 16 * scores.pitch, scores.pitch, rows - i * 16);
    }
}

} // namespace

gb_status scan_filter(gb_device *device, const Index &index, const __half *queries, int64_t count,
                      Scores scores) {
    if (gb_use_gpu(device)->chip == 90 && count > TILE)
        return scan_on_hopper(device, index, queries, count, scores);
    int64_t query_tiles = gb_ceil_div(count, TILE); /* blocks that run together read the same points */
    int span = query_tiles > 1
                   ? span_of(device, index, query_tiles) /* else one wave, whose rings never drain */
                   : gb_ceil_div(index.tiles, 2 * gb_use_gpu(device)->multiprocessors);
    return with_group(scores, [&](auto group) {
        return launch(device, count <= 16 ? filter<group(), 1> : filter<group(), 4>,
                      dim3(query_tiles, gb_ceil_div(index.tiles, span)), THREADS,
                      STAGES * 2 * SLAB * sizeof(uint4), index, (const uint4 *)queries, count, span, scores);
    });
}
