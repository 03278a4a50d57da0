/* filter.cu: the tensor-core scan, which keeps one score for each query and group of points.
 * Contract  scores[query][group] = min over the group of |x|^2 - 2 q.x, from half-precision rows with float32
 * sums. The matrix of all products is never stored. Split     A block of four warps has 128 queries and a span
 * of the point tiles; a warp holds 64 x 64 products. Slabs stream through a ring in shared memory without a
 * pause between tiles. When a tile's slabs divide the ring (d = 32, 64 or 128, after padding) the queries are
 * copied only once. Bound     The rate of mma.sync: 2 m n d operations. */
#include "knn/knn.cuh"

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

/* sums[i][j] is the warp's i-th 16 queries against its j-th 8 points. */
__device__ __forceinline__ void multiply_slabs(float (&sums)[4][8][4], unsigned queries, unsigned points) {
    int lane = threadIdx.x % 32, warp = threadIdx.x / 32;
    unsigned a[2][4][4], b[2][4][4];
#pragma unroll
    for (int half = 0; half < 2; half++)
#pragma unroll
        for (int i = 0; i < 4; i++) {
            load_fragments(a[half][i], queries, warp / 2 * 64 + i * 16 + lane % 16, half * 2 + lane / 16);
            load_fragments(b[half][i], points, warp % 2 * 64 + i * 16 + lane / 16 * 8 + lane % 8,
                           half * 2 + lane / 8 % 2);
        }
#pragma unroll
    for (int half = 0; half < 2; half++)
#pragma unroll
        for (int i = 0; i < 4; i++)
#pragma unroll
            for (int j = 0; j < 8; j++)
                multiply(sums[i][j], a[half][i], b[half][j / 2][j % 2 * 2], b[half][j / 2][j % 2 * 2 + 1]);
}

/* `out` is the score of this thread's first query and its group; `rows` of the queries from there on exist. */
template <int GROUP>
__device__ __forceinline__ void write_scores(const float (&sums)[4][8][4], float *out, int64_t pitch,
                                             int64_t rows) {
    constexpr int SHARERS = GROUP / SMALLEST_GROUP;
#pragma unroll
    for (int row = 0; row < 8; row++) {
        float best = -INFINITY;
#pragma unroll
        for (int j = 0; j < 8; j++)
            best = fmaxf(best, fmaxf(sums[row / 2][j][row % 2 * 2], sums[row / 2][j][row % 2 * 2 + 1]));
#pragma unroll
        for (int distance = 1; distance < SHARERS; distance *= 2)
            best = fmaxf(best, __shfl_xor_sync(~0U, best, distance));
        if (threadIdx.x % SHARERS == 0 && row * 8 < rows) out[row * 8 * pitch] = -2 * best;
    }
}

template <int GROUP>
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
    bool queries_stay = STAGES % slabs == 0;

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

    int64_t point = first_tile * TILE + warp % 2 * 64 + lane % 4 * SMALLEST_GROUP;
    float *out = scores.data + query * scores.pitch + point / GROUP;
    const float2 *biases = (const float2 *)(index.bias + point);
    float2 bias[8];
#pragma unroll
    for (int j = 0; j < 8; j++) bias[j] = __ldg(biases + j);

    for (int tile = 0, used = 0; tile < tiles; tile++, out += TILE / GROUP) {
        float sums[4][8][4];
        if (tile + 1 < tiles) biases += TILE / 2;
#pragma unroll
        for (int j = 0; j < 8; j++) {
#pragma unroll
            for (int i = 0; i < 4; i++)
                sums[i][j][0] = sums[i][j][2] = bias[j].x, sums[i][j][1] = sums[i][j][3] = bias[j].y;
            bias[j] = __ldg(biases + j);
        }
        for (int slab = 0; slab < slabs; slab++, used++) {
            asm volatile("cp.async.wait_group %0;" ::"n"(STAGES - 2) : "memory");
            __syncthreads();
            unsigned stage = ring_start + used % STAGES * 2 * SLAB * 16;
            fetch();
            multiply_slabs(sums, stage, stage + SLAB * 16);
        }
        write_scores<GROUP>(sums, out, scores.pitch, count - query);
    }
}

} // namespace

gb_status scan_filter(gb_device *device, const Index &index, const __half *queries, int64_t count,
                      Scores scores) {
    /* Spans are short enough to fill the chip many times over. Blocks that run together read the same points.
     */
    int64_t query_tiles = gb_ceil_div(count, TILE), waves = 16 * gb_use_gpu(device)->multiprocessors;
    int span = gb_max(gb_clamp(query_tiles * index.tiles / waves, 1, gb_ceil_div(256, index.slabs_per_tile)),
                      gb_ceil_div(index.tiles, 65535));
    auto kernel = scores.group == 16 ? filter<16> : scores.group == 32 ? filter<32> : filter<64>;
    return launch(device, kernel, dim3(query_tiles, gb_ceil_div(index.tiles, span)), THREADS,
                  STAGES * 2 * SLAB * sizeof(uint4), index, (const uint4 *)queries, count, span, scores);
}
