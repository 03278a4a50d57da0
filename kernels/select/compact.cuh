/* compact.cuh: numbers the chosen elements of each row, in order, and hands each one its number.
 * Contract  A picker says which of its CLASSES an element is in, or -1 for none, and takes those that are
 *           chosen:
 *
 *               int class_of(int64_t row, int64_t i);
 *               void take(int64_t row, int64_t i, int64_t number, int64_t chosen);
 *
 *           A row's `chosen` elements are numbered from 0, the whole of one class before the next.
 * Split     A warp has a tile of one row. It marks and counts its elements, a running sum over the tiles says
 *           how many come before them, and it takes those that it marked. Unlike CUB's selections this takes
 *           many rows, and any length.
 * Bound     Memory bandwidth: one read, and a bit for each element. */
#pragma once

#include "launch.cuh"
#include "scatter/cumsum.cuh"

namespace compaction {

constexpr int ROUNDS = 32, TILE = 32 * ROUNDS;

struct Tiles {
    int64_t rows, n, per_row;
    gb_u64 *counts;  /* [rows, classes, per_row], and then their running sums along each row */
    unsigned *marks; /* [classes, threads]: what Tile::classify found */
};

/* The elements of one warp. */
template <class Picker> struct Tile {
    int64_t row, number;

    __device__ explicit Tile(const Tiles &tiles)
        : row(thread_index() / 32 / tiles.per_row), number(thread_index() / 32 % tiles.per_row) {}

    __device__ gb_u64 *counts_of_row(const Tiles &tiles) const {
        return tiles.counts + row * Picker::CLASSES * tiles.per_row;
    }

    /* For each class, lane r gets a bit for each member among the r-th 32 elements. */
    __device__ void classify(const Tiles &tiles, const Picker &picker, unsigned *members) const {
        constexpr int AHEAD = 8; /* elements that a thread has on their way from memory */
        int lane = threadIdx.x % 32;
        for (int first = 0; first < ROUNDS && number * TILE + 32 * first < tiles.n; first += AHEAD) {
            int found[AHEAD];
#pragma unroll
            for (int u = 0; u < AHEAD; u++) {
                int64_t i = number * TILE + 32 * (first + u) + lane;
                int of_nearest = picker.class_of(row, min(i, tiles.n - 1));
                found[u] = i < tiles.n ? of_nearest : -1;
            }
#pragma unroll
            for (int u = 0; u < AHEAD; u++)
#pragma unroll
                for (int c = 0; c < Picker::CLASSES; c++) {
                    unsigned lanes = __ballot_sync(~0U, found[u] == c);
                    if (lane == first + u) members[c] = lanes;
                }
        }
    }
};

template <class Picker> __global__ void count_tiles(int64_t threads, Tiles tiles, Picker picker) {
    if (thread_index() >= threads) return;
    Tile<Picker> tile(tiles);
    unsigned members[Picker::CLASSES] = {};
    tile.classify(tiles, picker, members);
#pragma unroll
    for (int c = 0; c < Picker::CLASSES; c++) {
        tiles.marks[c * threads + thread_index()] = members[c];
        int count = warp_sum(__popc(members[c]));
        if (threadIdx.x % 32 == 0) tile.counts_of_row(tiles)[c * tiles.per_row + tile.number] = count;
    }
}

/* Lists the places in the tile of a class's members, in order. */
__device__ inline void list_members(unsigned members, unsigned short *list) {
    int lane = threadIdx.x % 32;
    int end = __popc(members);
    for (int distance = 1; distance < 32; distance *= 2) {
        int earlier = __shfl_up_sync(~0U, end, distance);
        if (lane >= distance) end += earlier;
    }
    for (int next = end - __popc(members); members; members &= members - 1)
        list[next++] = 32 * lane + __ffs(members) - 1;
    __syncwarp();
}

template <class Picker> __global__ void take_tiles(int64_t threads, Tiles tiles, Picker picker) {
    __shared__ unsigned short lists[BLOCK / 32][TILE];
    if (thread_index() >= threads) return;
    Tile<Picker> tile(tiles);
    unsigned short *list = lists[threadIdx.x / 32];
    const gb_u64 *sums = tile.counts_of_row(tiles);
    int64_t chosen = sums[Picker::CLASSES * tiles.per_row - 1];
    for (int c = 0; c < Picker::CLASSES; c++) {
        unsigned members = tiles.marks[c * threads + thread_index()];
        int64_t place = c * tiles.per_row + tile.number;
        int64_t before = place > 0 ? sums[place - 1] : 0;
        int count = sums[place] - before;
        list_members(members, list);
#pragma unroll 4
        for (int j = threadIdx.x % 32; j < count; j += 32)
            picker.take(tile.row, tile.number * TILE + list[j], before + j, chosen);
        __syncwarp();
    }
}

} // namespace compaction

template <class Picker> gb_status compact(gb_device *device, int64_t rows, int64_t n, Picker picker) {
    int64_t per_row = gb_ceil_div(n, compaction::TILE);
    int64_t threads = rows * per_row * 32;
    int64_t sums = Picker::CLASSES * per_row; /* of a row */
    Scratch<gb_u64> counts(device);
    Scratch<unsigned> marks(device);
    GB_TRY(counts.allocate(rows * sums));
    GB_TRY(marks.allocate(Picker::CLASSES * threads));
    compaction::Tiles tiles = {rows, n, per_row, counts.data, marks.data};
    GB_TRY(launch_each(device, compaction::count_tiles<Picker>, threads, tiles, picker));
    if (sums > 1) GB_TRY((scan_rows<gb_u64, gb_u64>(device, rows, sums, counts.data, false, counts.data)));
    return launch_each(device, compaction::take_tiles<Picker>, threads, tiles, picker);
}
