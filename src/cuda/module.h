/* module.h: loading and launching kernels that were compiled at run time. */
#ifndef GB_MODULE_H
#define GB_MODULE_H

#include <cuda.h>

#include "cuda/gpu.h"

/* The driver numbers its errors as the runtime does. */
#define GB_DRIVER(call) GB_CUDA((cudaError_t)(call))

/* The module stays loaded until the device is stopped. */
gb_status gb_load_kernel(gb_device *device, const char *name, const char *source, CUfunction *function);

#endif
