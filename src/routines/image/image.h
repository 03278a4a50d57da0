/* image.h: the routines behind gb.image. Images are [count, height, width, channels], and a result has its
 * input's type unless its description says otherwise. uint8 results are rounded and saturated. */
#ifndef GB_IMAGE_H
#define GB_IMAGE_H

#include "base/device.h"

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

struct gb_image_routines {
    /* out[o, i, c] = sum of taps[j] x[o, i + radius - j, c], along the middle axis of float [outer, n, inner].
     * There are 2 radius + 1 taps, of the same type and far fewer than 2^31, and x is 0 past its ends. */
    gb_status (*convolve)(gb_device *device, const gb_tensor *x, const gb_tensor *taps, const gb_tensor *out);

    /* The same along the height and the width of float or uint8 images, for a radius of 1 to GB_STENCIL_RADIUS.
     * The taps are float64 for float64 images, else float32. */
    gb_status (*stencil)(gb_device *device, const gb_tensor *x, const gb_tensor *taps, const gb_tensor *out);

    /* A stencil of (1, 4, 6, 4, 1)/16 with clamped edges, at every pixel or, with a step of 2, every other. */
    gb_status (*blur5)(gb_device *device, const gb_tensor *x, int step, const gb_tensor *out);

    /* Interpolates float or uint8 images bilinearly, and gives `fill` outside them. A weight of 0 reads
     * nothing. */
    gb_status (*resample)(gb_device *device, const gb_tensor *x, gb_places down, gb_places across, double fill,
                          const gb_tensor *out);

    /* out[p, y, x] is the sum of float or uint8 planes [count, height, width] before row y and column x.
     * above[p, b] holds the column sums of the first b + 1 whole bands. Both are float64. */
    gb_status (*integral)(gb_device *device, const gb_tensor *x, const gb_tensor *above, const gb_tensor *out);
};

#endif
