/* knn.h: the arguments of the routine knn_search, as both back ends pass them around. */
#ifndef GB_ROUTINES_KNN_KNN_H
#define GB_ROUTINES_KNN_KNN_H

#include "base/tensor.h"
#include "shared/metric.h"

/* An exact neighbour search. The filter sees (x - center) * scale, where `frame` is center[d], then scale. */
typedef struct {
    const gb_tensor *points;    /* [n, d], finite */
    const gb_tensor *frame;     /* [d + 1], float64 */
    const gb_tensor *index;     /* what knn_build wrote */
    const gb_tensor *queries;   /* [m, d], finite, of the points' type */
    const gb_tensor *squares;   /* out: [m, k] squared distances, float64, ascending, ties to the lower row */
    const gb_tensor *neighbors; /* out: [m, k] rows of points, from 1 */
    bool exclude_self;          /* query i never finds point i */
    gb_metric metric;           /* the filter is for Euclidean distances only, and only those are squared */
} gb_knn_query;

#endif
