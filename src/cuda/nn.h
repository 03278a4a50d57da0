/* nn.h: the GPU's routines for networks. routines/nn/nn.h gives their contracts. */
#ifndef GB_GPU_NN_H
#define GB_GPU_NN_H

#include "routines/nn/nn.h"

bool gb_gpu_has_cudnn(void);
gb_status gb_gpu_cudnn_plan(gb_device *device, const gb_convolution *c, bool *planned);
gb_status gb_gpu_cudnn_convolve(gb_device *device, const gb_convolution *c, const gb_tensor *const *tensors);

/* In kernels/nn/. */
gb_status gb_gpu_sum_pool(gb_device *device, const gb_pooling *p, const gb_tensor *x, const gb_tensor *y);
gb_status gb_gpu_max_pool(gb_device *device, const gb_pooling *p, const gb_tensor *x, const gb_tensor *y);
gb_status gb_gpu_sum_unpool(gb_device *device, const gb_pooling *p, const gb_tensor *delta,
                            const gb_tensor *dx);
gb_status gb_gpu_max_unpool(gb_device *device, const gb_pooling *p, const gb_tensor *delta, const gb_tensor *x,
                            const gb_tensor *dx);
gb_status gb_gpu_unfold(gb_device *device, const gb_unfolding *u, const gb_tensor *images, void *matrix);
gb_status gb_gpu_fold(gb_device *device, const gb_unfolding *u, const void *matrix, const gb_tensor *images);

#endif
