/* knn.cuh: what the stages of the exact neighbour search share. docs/neighbours.md explains the method.
 *
 * A scan leaves one score for each query and group of consecutive points: that of the group's nearest point,
 * good to a known error. `rank` rules groups out by their scores, and measures the points of the rest exactly.
 */
#pragma once

#include <cuda_fp16.h>

#include "launch.cuh"
#include "routines/knn/knn.h"

constexpr int TILE = 128;        /* rows of a slab */
constexpr int SLAB_COLUMNS = 32; /* a slab is what the filter copies at a time */
constexpr int RUN = 16; /* consecutive points that one thread of the filter holds; a group is 8 to 64 */
constexpr int QUERY_BLOCK = 256; /* projected queries are padded to a multiple of this */

/* Upper bounds, for one or more projected rows, on the norm and on how far rounding moved it. */
struct alignas(8) Extent {
    float norm, residual;
};

/* The points as the filter sees them: centred, scaled, in half precision, and padded to whole slabs. */
struct Index {
    int64_t tiles, slabs_per_tile;
    __half *halves;
    float *bias;     /* -|x|^2 / 2, and -infinity for padding */
    Extent *extents; /* for each run, and then for all the points */

    Index(int64_t n, int64_t d, void *memory)
        : tiles(gb_ceil_div(n, TILE)), slabs_per_tile(gb_ceil_div(d, SLAB_COLUMNS)), halves((__half *)memory),
          bias((float *)(halves + tiles * TILE * columns())), extents((Extent *)(bias + tiles * TILE)) {}

    __host__ __device__ int64_t columns() const { return slabs_per_tile * SLAB_COLUMNS; }
    __host__ __device__ Extent *overall() const { return extents + tiles * (TILE / RUN); }
    int64_t bytes() const { return (char *)(overall() + 1) - (char *)halves; }
};

struct ProjectedQuery {
    double square; /* of its norm */
    Extent extent;
};

/* [queries][pitch]. Padding scores infinity. */
struct Scores {
    float *data;
    int64_t pitch;
    int group; /* points in each */
};

/* Some of a search's queries. With `which`, they are first + which[0], first + which[1] and so on. */
struct Batch {
    int64_t first, count;
    const int *which;
    __device__ int64_t operator[](int64_t i) const { return first + (which ? which[i] : i); }
    Batch part(int64_t from, int64_t most) const {
        return {which ? first : first + from, gb_min(most, count - from), which ? which + from : nullptr};
    }
};

/* A query's two least scores, and the row that has the first. */
struct Podium {
    float first, second;
    int row;
};

/* project.cu */
gb_status project_queries(gb_device *device, const gb_knn_query *q, Batch batch, const Index &index,
                          __half *halves, ProjectedQuery *projected);

/* filter.cu: scores |x|^2 - 2 q.x of the projected rows. */
gb_status scan_filter(gb_device *device, const Index &index, const __half *queries, int64_t count,
                      Scores scores);

/* hopper.cu: the same on a chip of compute capability 9.0; or only the podiums, for under 2^31 points. */
gb_status scan_on_hopper(gb_device *device, const Index &index, const __half *queries, int64_t count,
                         Scores scores);
gb_status scan_for_podiums(gb_device *device, const Index &index, const __half *queries, int64_t count,
                           Podium *podiums);

/* settle.cu: for k = 1, answers the queries whose podium has a clear winner, and lists the rest as `rank` does.
 */
gb_status settle(gb_device *device, const gb_knn_query *q, Batch batch, const Index &index,
                 const Podium *podiums, const ProjectedQuery *projected, int *deferred);

/* direct.cu: scores |q - x|^2 of the rows themselves. */
gb_status scan_direct(gb_device *device, const gb_knn_query *q, Batch batch, Scores scores);

/* rank.cu. The scores are the filter's if `projected` is given, else the direct scan's; with no scores at all,
 * every point is measured. If `deferred` is given, queries that the scores do little for are left unanswered
 * and listed there, after their count. */
gb_status rank(gb_device *device, const gb_knn_query *q, Batch batch, const Index &index, Scores scores,
               const ProjectedQuery *projected, int *deferred);
int64_t rank_scratch_bytes(int64_t k); /* for each query */
bool rank_may_defer(int64_t k, int64_t groups);
