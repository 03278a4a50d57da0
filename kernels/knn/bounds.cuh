/* bounds.cuh: what scores prove about true distances, and those distances. docs/neighbours.md derives it. */
#pragma once

#include "knn/knn.cuh"

/* Summed from float64 differences in column order, so it has the same bits on every path, and on the CPU. */
template <gb_metric METRIC, class T> __device__ double measure_by(const T *query, const T *point, int64_t d) {
    constexpr int WIDTH = 16 / sizeof(T);
    struct alignas(16) Vector {
        T lane[WIDTH];
    };
    double sum = 0;
    int64_t j = 0;
    if (((size_t)query | (size_t)point) % 16 == 0) {
#pragma unroll 4
        for (; j + WIDTH <= d; j += WIDTH) {
            Vector q = *(const Vector *)(query + j), x = *(const Vector *)(point + j);
#pragma unroll
            for (int i = 0; i < WIDTH; i++) sum = GB_ADD_COLUMN(METRIC, sum, (double)q.lane[i] - x.lane[i]);
        }
    }
    for (; j < d; j++) sum = GB_ADD_COLUMN(METRIC, sum, (double)query[j] - point[j]);
    return sum;
}

/* Upper bounds on a point's squared distance, and on the score that it would have without any rounding. */
struct Reach {
    double square, score;
};

/* For one query: of the filter's scores if it is `projected`, else of the direct scan's. */
struct Bounds {
    bool filtered;
    ProjectedQuery query;
    double scale, relative, floor;

    __device__ Bounds(const Index &index, int64_t d, const double *frame, const ProjectedQuery *projected)
        : filtered(projected), scale(frame[d]), relative((index.columns() + 4) * 0x1p-23),
          floor((d + 4) * 0x1p-148) {
        if (filtered) query = *projected;
    }

    /* Of the squared distance between the rounded rows. */
    __device__ double square_error(Extent group) const {
        double reach = (double)query.extent.norm + group.norm;
        return relative * reach * reach;
    }

    /* Of a score itself. It is the smaller where the query lies far from all the points. */
    __device__ double score_error(Extent group) const {
        double q = (double)query.extent.norm + query.extent.residual, x = (double)group.norm + group.residual;
        return 2 * (query.extent.residual * x + (q + x) * group.residual) + relative * x * (x + 2 * q) +
               relative * 0x1p-27 * (q + x) * (q + x);
    }

    /* Of the group's nearest point. */
    __device__ Reach upper(float score, Extent group) const {
        if (!filtered) return {relative < 0.25 ? (score + floor) * (1 + 2 * relative) : INFINITY, INFINITY};
        double distance = (sqrt(fmax(score + query.square + square_error(group), 0.0)) + query.extent.residual +
                           group.residual) /
                          scale;
        return {distance * distance * (1 + 0x1p-20), score + score_error(group)};
    }

    /* A group that scores above this has no point within reach. */
    __device__ float limit(Reach reach, Extent group) const {
        if (!filtered) return __double2float_ru(reach.square * (1 + 2 * relative) + floor);
        double distance = sqrt(reach.square) * (1 + 0x1p-20) * scale + query.extent.residual + group.residual;
        return __double2float_ru(fmin(distance * distance * (1 + 0x1p-40) + square_error(group) - query.square,
                                      reach.score + score_error(group)));
    }
};
