/* nn.h: the three ways in which the GPU convolves. routines/nn/nn.h gives their contracts. */
#ifndef GB_GPU_NN_H
#define GB_GPU_NN_H

#include "ops/kernels.h"

gb_status gb_gpu_cudnn_convolve(gb_device *device, const gb_convolution *c, const gb_tensor *const *tensors);

/* In kernels/nn/. */
gb_status gb_gpu_convolve_directly(gb_device *device, const gb_convolution *c, const gb_tensor *const *tensors);
gb_status gb_gpu_unfold(gb_device *device, const gb_unfolding *u, const gb_tensor *images, void *matrix);
gb_status gb_gpu_fold(gb_device *device, const gb_unfolding *u, const void *matrix, const gb_tensor *images);

#endif
