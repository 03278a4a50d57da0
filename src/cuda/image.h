/* image.h: the launchers in kernels/image/. routines/image/image.h gives their contracts. */
#ifndef GB_GPU_IMAGE_H
#define GB_GPU_IMAGE_H

#include "routines/image/image.h"

gb_status gb_gpu_convolve(gb_device *device, const gb_tensor *x, const gb_tensor *taps, const gb_tensor *out);
gb_status gb_gpu_stencil(gb_device *device, const gb_tensor *x, const gb_tensor *taps, const gb_tensor *out);
gb_status gb_gpu_blur5(gb_device *device, const gb_tensor *x, int step, const gb_tensor *out);
gb_status gb_gpu_resample(gb_device *device, const gb_tensor *x, gb_places down, gb_places across, double fill,
                          const gb_tensor *out);
gb_status gb_gpu_integral(gb_device *device, const gb_tensor *x, const gb_tensor *above, const gb_tensor *out);

#endif
