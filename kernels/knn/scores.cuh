/* scores.cuh: from the tensor cores' sums to the scores of groups. */
#pragma once

#include "knn/knn.cuh"

/* One thread's part of a warp's 16 queries against 64 points: q.x - |x|^2 / 2 for two queries, 8 rows apart,
 * and a run of consecutive points. */
struct Patch {
    float sums[8][4];

    __device__ float at(int row, int point) const { return sums[point / 2][row * 2 + point % 2]; }

    __device__ void start(const float2 (&bias)[8]) {
#pragma unroll
        for (int j = 0; j < 8; j++) sums[j][0] = sums[j][2] = bias[j].x, sums[j][1] = sums[j][3] = bias[j].y;
    }

    __device__ float best(int row, int first, int count) const {
        float most = at(row, first);
#pragma unroll
        for (int i = 1; i < count; i++) most = fmaxf(most, at(row, first + i));
        return most;
    }

    /* Of the group that this thread's run belongs to. */
    template <int GROUP> __device__ float score(int row) const {
        float most = best(row, 0, RUN);
#pragma unroll
        for (int distance = 1; distance < GROUP / RUN; distance *= 2)
            most = fmaxf(most, __shfl_xor_sync(~0U, most, distance));
        return -2 * most;
    }

    /* `out` is the score of the first query and point; `rows` of the queries from there on exist. */
    template <int GROUP> __device__ void write_scores(float *out, int64_t pitch, int rows) const {
#pragma unroll
        for (int row = 0; row < 2; row++, out += 8 * pitch) {
            if constexpr (GROUP < RUN) {
                if (row * 8 < rows) *(float2 *)out = {-2 * best(row, 0, GROUP), -2 * best(row, GROUP, GROUP)};
            } else {
                float least = score<GROUP>(row);
                if (threadIdx.x % (GROUP / RUN) == 0 && row * 8 < rows) *out = least;
            }
        }
    }
};

/* Calls a generic lambda with the size of the groups as a constant. */
template <class F> gb_status with_group(Scores scores, F f) {
    return scores.group == 8    ? f(std::integral_constant<int, 8>())
           : scores.group == 16 ? f(std::integral_constant<int, 16>())
           : scores.group == 32 ? f(std::integral_constant<int, 32>())
                                : f(std::integral_constant<int, 64>());
}

/* How many tiles of points a block scans: few enough that the blocks fill the chip many times over. */
inline int span_of(gb_device *device, const Index &index, int64_t query_blocks) {
    int64_t blocks = 16 * gb_use_gpu(device)->multiprocessors;
    return gb_max(gb_clamp(query_blocks * index.tiles / blocks, 1, gb_ceil_div(256, index.slabs_per_tile)),
                  gb_ceil_div(index.tiles, 65535));
}
