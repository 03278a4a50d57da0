/* image.h: what the routines behind gb.image share between the back ends. */
#ifndef GB_IMAGE_H
#define GB_IMAGE_H

#include "base/tensor.h"

enum {
    GB_STENCIL_RADIUS = 4, /* the widest filter that runs along both axes in one pass */
    GB_INTEGRAL_BAND = 16, /* rows of an integral image that are made together */
};

/* Where a result's rows, or its columns, lie in the source. Both are [count or 1, length]. */
typedef struct {
    const gb_tensor
        *before; /* int64: the source's row or column at or before the place, from 0; -1 for outside */
    const gb_tensor *weight; /* of the next one, which exists if this is positive; typed as a stencil's taps */
} gb_places;

#endif
