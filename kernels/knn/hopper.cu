/* hopper.cu: the tensor-core scan on wgmma and bulk copies, for sm_90a alone.
 * Contract  As filter.cu; or, for k = 1, only each query's two best scores and the best one's row.
 * Split     A block has 256 queries and a span of the point tiles. One thread copies slabs into a ring. Two
 *           warpgroups hold 128 x 128 products each, so one reduces its sums while the other multiplies.
 *           Queries of up to 256 columns are copied once.
 * Bound     The rate of wgmma: 2 m n d operations. With more columns, the L2 cache's bandwidth. */
#include "knn/scores.cuh"

namespace {

constexpr int WARPGROUP = 128, CONSUMERS = QUERY_BLOCK / TILE, THREADS = (CONSUMERS + 1) * WARPGROUP;
constexpr int SLAB_BYTES = TILE * SLAB_COLUMNS * sizeof(__half), BIAS_BYTES = TILE * sizeof(float);
constexpr int ALIGNMENT = 1024; /* of the swizzle's pattern */

/* Addresses in shared memory. A slot of queries belongs to a slab if they stay, and else to a stage. */
struct Ring {
    int slabs, stage_bits;
    bool queries_stay;
    unsigned start;

    explicit Ring(int slabs)
        : slabs(slabs), stage_bits(slabs <= 4 ? 4 : 3), queries_stay(slabs <= 8), start(0) {}

    __host__ __device__ int stages() const { return 1 << stage_bits; }
    __host__ __device__ unsigned points(int stage) const { return start + stage * SLAB_BYTES; }
    __host__ __device__ unsigned queries(int slot, int consumer) const {
        return points(stages() + slot * CONSUMERS + consumer);
    }
    __host__ __device__ unsigned bias(int stage) const {
        return queries(queries_stay ? slabs : stages(), 0) + stage * BIAS_BYTES;
    }
    __host__ __device__ unsigned full(int stage) const { return bias(stages()) + stage * 8; }
    __host__ __device__ unsigned empty(int stage) const { return full(stages() + stage); }
    int bytes() const { return empty(stages()) + ALIGNMENT; }
};

__device__ __forceinline__ void wait_for(unsigned barrier, int parity) {
    asm volatile("{ .reg .pred done;\n"
                 "again: mbarrier.try_wait.parity.shared::cta.b64 done, [%0], %1;\n"
                 "@!done bra again; }" ::"r"(barrier),
                 "r"(parity)
                 : "memory");
}

__device__ __forceinline__ void copy(unsigned to, const void *from, int bytes, unsigned barrier) {
    asm volatile(
        "cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes [%0], [%1], %2, [%3];" ::"r"(to),
        "l"(from), "r"(bytes), "r"(barrier)
        : "memory");
}

__device__ __forceinline__ void produce(const Ring &ring, const Index &index, const char *queries,
                                        int64_t first_tile, int tiles) {
    const char *points = (const char *)index.halves + first_tile * ring.slabs * SLAB_BYTES;
    queries += (int64_t)blockIdx.x * CONSUMERS * ring.slabs * SLAB_BYTES;
    for (int tile = 0, used = 0; tile < tiles; tile++)
        for (int slab = 0; slab < ring.slabs; slab++, used++, points += SLAB_BYTES) {
            int stage = used & (ring.stages() - 1);
            bool with_queries = tile == 0 || !ring.queries_stay;
            wait_for(ring.empty(stage), ~used >> ring.stage_bits & 1);
            asm volatile("mbarrier.arrive.expect_tx.shared::cta.b64 _, [%0], %1;" ::"r"(ring.full(stage)),
                         "r"((1 + with_queries * CONSUMERS) * SLAB_BYTES + (slab == 0) * BIAS_BYTES)
                         : "memory");
            copy(ring.points(stage), points, SLAB_BYTES, ring.full(stage));
            if (slab == 0)
                copy(ring.bias(stage), index.bias + (first_tile + tile) * TILE, BIAS_BYTES, ring.full(stage));
            for (int c = 0; c < CONSUMERS && with_queries; c++) /* in the first tile, stage = slab */
                copy(ring.queries(stage, c), queries + ((int64_t)c * ring.slabs + slab) * SLAB_BYTES,
                     SLAB_BYTES, ring.full(stage));
        }
}

/* Rows of 64 bytes with the 64-byte swizzle, eight of them every 512 bytes. */
__device__ __forceinline__ gb_u64 describe(unsigned address) {
    return (gb_u64)(2U << 30 | 512 >> 4) << 32 | (1 << 16 | (address & 0x3FFFF) >> 4);
}

#define FOUR(s) "+f"(s[0]), "+f"(s[1]), "+f"(s[2]), "+f"(s[3])
#define PATCH(s) FOUR(s[0]), FOUR(s[1]), FOUR(s[2]), FOUR(s[3]), FOUR(s[4]), FOUR(s[5]), FOUR(s[6]), FOUR(s[7])

/* 64 queries against 128 points, over 16 columns. */
__device__ __forceinline__ void multiply(Patch (&p)[2], gb_u64 queries, gb_u64 points) {
    asm volatile("wgmma.mma_async.sync.aligned.m64n128k16.f32.f16.f16 {"
                 "%0, %1, %2, %3, %4, %5, %6, %7, %8, %9, %10, %11, %12, %13, %14, %15, "
                 "%16, %17, %18, %19, %20, %21, %22, %23, %24, %25, %26, %27, %28, %29, %30, %31, "
                 "%32, %33, %34, %35, %36, %37, %38, %39, %40, %41, %42, %43, %44, %45, %46, %47, "
                 "%48, %49, %50, %51, %52, %53, %54, %55, %56, %57, %58, %59, %60, %61, %62, %63"
                 "}, %64, %65, 1, 1, 1, 0, 0;"
                 : PATCH(p[0].sums), PATCH(p[1].sums)
                 : "l"(queries), "l"(points));
}

/* Keeps the compiler from moving a use of the sums across this point. */
__device__ __forceinline__ void pin(Patch (&patches)[2][2]) {
#pragma unroll
    for (auto &p : patches) asm volatile("" : PATCH(p[0].sums), PATCH(p[1].sums)::"memory");
}

__device__ __forceinline__ void release(const Ring &ring, int used) {
    if (threadIdx.x % 32 == 0)
        asm volatile("mbarrier.arrive.shared::cta.b64 _, [%0];" ::"r"(ring.empty(used & (ring.stages() - 1)))
                     : "memory");
}

/* patches[i][j] is the warpgroup's i-th 64 queries against the tile's j-th 64 points. */
__device__ __forceinline__ void multiply_tile(const Ring &ring, int used, Patch (&patches)[2][2]) {
    int consumer = __shfl_sync(~0U, threadIdx.x / WARPGROUP, 0), stage = used & (ring.stages() - 1);
    wait_for(ring.full(stage), used >> ring.stage_bits & 1);
    const float2 *biases = (const float2 *)__cvta_shared_to_generic(ring.bias(stage));
#pragma unroll
    for (int j = 0; j < 2; j++) {
        float2 bias[8];
#pragma unroll
        for (int i = 0; i < 8; i++) bias[i] = biases[j * 32 + threadIdx.x % 4 * 8 + i];
        patches[0][j].start(bias), patches[1][j].start(bias);
    }
    pin(patches);
    for (int slab = 0; slab < ring.slabs; slab++, used++) {
        stage = used & (ring.stages() - 1);
        if (slab > 0) wait_for(ring.full(stage), used >> ring.stage_bits & 1);
        gb_u64 queries = describe(ring.queries(ring.queries_stay ? slab : stage, consumer)),
               points = describe(ring.points(stage));
        asm volatile("wgmma.fence.sync.aligned;" ::: "memory");
#pragma unroll
        for (int bytes = 0; bytes < 64; bytes += 32)
#pragma unroll
            for (int i = 0; i < 2; i++)
                multiply(patches[i], queries + (i * SLAB_BYTES / 2 + bytes) / 16, points + bytes / 16);
        asm volatile("wgmma.commit_group.sync.aligned;\nwgmma.wait_group.sync.aligned 1;" ::: "memory");
        if (slab > 0) release(ring, used - 1);
    }
    asm volatile("wgmma.wait_group.sync.aligned 0;" ::: "memory");
    pin(patches);
    release(ring, used - 1);
}

/* A thread has four queries, at these offsets from its first. */
__device__ __forceinline__ int query_offset(int row) { return row / 2 * 64 + row % 2 * 8; }

__device__ __forceinline__ int64_t first_query() {
    return (int64_t)blockIdx.x * QUERY_BLOCK + threadIdx.x / WARPGROUP * TILE + threadIdx.x / 32 % 4 * 16 +
           threadIdx.x % 32 / 4;
}

template <int GROUP> struct ScoreWriter {
    using Target = Scores;
    float *out;
    int64_t pitch;
    int rows;
    float2 held[4];

    __device__ ScoreWriter(Scores scores, int64_t count, int64_t first_tile)
        : out(scores.data + first_query() * scores.pitch + (first_tile * TILE + threadIdx.x % 4 * RUN) / GROUP),
          pitch(scores.pitch), rows(min(count - first_query(), (int64_t)TILE)) {}

    __device__ void take(const Patch (&patches)[2][2], int tile, bool last) {
        if constexpr (GROUP < 64) {
#pragma unroll
            for (int i = 0; i < 4; i++)
                patches[i % 2][i / 2].write_scores<GROUP>(
                    out + i % 2 * 64 * pitch + (2 * tile + i / 2) * (64 / GROUP), pitch, rows - i % 2 * 64);
        } else { /* each of four lanes holds one tile's pair, so that they write whole sectors */
            int lane = threadIdx.x % 4;
#pragma unroll
            for (int row = 0; row < 4; row++) {
                float2 pair = {patches[row / 2][0].score<GROUP>(row % 2),
                               patches[row / 2][1].score<GROUP>(row % 2)};
                if (lane == tile % 4) held[row] = pair;
            }
            if ((tile % 4 == 3 || last) && lane <= tile % 4)
#pragma unroll
                for (int row = 0; row < 4; row++)
                    if (query_offset(row) < rows)
                        ((float2 *)(out + query_offset(row) * pitch))[tile / 4 * 4 + lane] = held[row];
        }
    }
    __device__ void finish(Scores, int64_t) {}
};

/* Keeps the two best runs, and the best sum at each place in a run. The second-best point differs from the best
 * in its run or its place, so that finds both with two operations a product. */
struct PodiumKeeper {
    using Target = Podium *;

    struct BestTwo {
        float first = -INFINITY, second = -INFINITY;
        int where = 0;
        __device__ void offer(float sum, int from) {
            second = fmaxf(second, fminf(first, sum));
            where = sum > first ? from : where, first = fmaxf(first, sum);
        }
    } runs[4];
    float places[4][RUN];

    __device__ PodiumKeeper(Podium *, int64_t, int64_t) {
#pragma unroll
        for (int i = 0; i < 4 * RUN; i++) places[i / RUN][i % RUN] = -INFINITY;
    }

    __device__ void take(const Patch (&patches)[2][2], int tile, bool) {
#pragma unroll
        for (int i = 0; i < 8; i++) {
            int row = i % 4, half = i / 4;
            const Patch &patch = patches[row / 2][half];
            runs[row].offer(patch.best(row % 2, 0, RUN), 2 * tile + half);
#pragma unroll
            for (int p = 0; p < RUN; p++) places[row][p] = fmaxf(places[row][p], patch.at(row % 2, p));
        }
    }

    __device__ void finish(Podium *podiums, int64_t count) {
#pragma unroll
        for (int row = 0; row < 4; row++) {
            BestTwo best;
#pragma unroll
            for (int p = 0; p < RUN; p++) best.offer(places[row][p], p);
            best.second = fmaxf(best.second, runs[row].second);
            best.where += runs[row].where * 64 + threadIdx.x % 4 * RUN;
#pragma unroll
            for (int distance = 1; distance < 4; distance *= 2) {
                best.second = fmaxf(best.second, __shfl_xor_sync(~0U, best.second, distance));
                best.offer(__shfl_xor_sync(~0U, best.first, distance),
                           __shfl_xor_sync(~0U, best.where, distance));
            }
            int64_t query = first_query() + query_offset(row);
            if (threadIdx.x % 4 == 0 && query < count)
                podiums[query] = {-2 * best.first, -2 * best.second, best.where};
        }
    }
};

template <class Sink>
__global__ void __launch_bounds__(THREADS, 1)
    scan(Ring ring, Index index, const char *queries, int64_t count, int span, typename Sink::Target target) {
    extern __shared__ char memory[];
    ring.start = (__cvta_generic_to_shared(memory) + ALIGNMENT - 1) / ALIGNMENT * ALIGNMENT;
    if (threadIdx.x < ring.stages()) {
        asm volatile("mbarrier.init.shared::cta.b64 [%0], 1;" ::"r"(ring.full(threadIdx.x)));
        asm volatile("mbarrier.init.shared::cta.b64 [%0], %1;" ::"r"(ring.empty(threadIdx.x)),
                     "n"(CONSUMERS * WARPGROUP / 32));
        asm volatile("fence.proxy.async.shared::cta;" ::: "memory");
    }
    __syncthreads();
    int64_t first_tile = (int64_t)blockIdx.y * span;
    int tiles = min((int64_t)span, index.tiles - first_tile);
    if (threadIdx.x >= CONSUMERS * WARPGROUP) {
        asm volatile("setmaxnreg.dec.sync.aligned.u32 24;");
        if (threadIdx.x == CONSUMERS * WARPGROUP) produce(ring, index, queries, first_tile, tiles);
    } else {
        asm volatile("setmaxnreg.inc.sync.aligned.u32 240;");
        Sink sink(target, count, first_tile);
        for (int tile = 0; tile < tiles; tile++) {
            Patch patches[2][2];
            multiply_tile(ring, tile * ring.slabs, patches);
            sink.take(patches, tile, tile + 1 == tiles);
        }
        sink.finish(target, count);
    }
}

template <class Sink>
gb_status launch_scan(gb_device *device, const Index &index, const __half *queries, int64_t count, int span,
                      typename Sink::Target target) {
    Ring ring(index.slabs_per_tile);
    return launch(device, scan<Sink>, dim3(gb_ceil_div(count, QUERY_BLOCK), gb_ceil_div(index.tiles, span)),
                  THREADS, ring.bytes(), ring, index, (const char *)queries, count, span, target);
}

} // namespace

gb_status scan_on_hopper(gb_device *device, const Index &index, const __half *queries, int64_t count,
                         Scores scores) {
    int span = span_of(device, index, gb_ceil_div(count, QUERY_BLOCK));
    return with_group(scores, [&](auto group) {
        return launch_scan<ScoreWriter<group()>>(device, index, queries, count, span, scores);
    });
}

gb_status scan_for_podiums(gb_device *device, const Index &index, const __half *queries, int64_t count,
                           Podium *podiums) {
    return launch_scan<PodiumKeeper>(device, index, queries, count, index.tiles, podiums);
}
