/* gpu.c: the current GPU, and CUDA's errors. */
#include "cuda/gpu.h"

static _Thread_local gb_device *current; /* as CUDA's own choice is, for each thread */

gb_gpu *gb_use_gpu(gb_device *device) {
    if (current != device)
        cudaSetDevice(device->ordinal), current = device; /* a failure shows in the next call */
    return device->state;
}

gb_status gb_cuda_status(cudaError_t error) {
    if (error == cudaSuccess) return GB_OK;
    cudaGetLastError();
    if (error == cudaErrorMemoryAllocation) return GB_FAIL_MEMORY("out of memory on the GPU");
    bool lost = error >= cudaErrorIllegalAddress && error <= cudaErrorLaunchFailure &&
                error != cudaErrorLaunchOutOfResources;
    if (lost && current) current->lost = true;
    return GB_FAIL("CUDA failed: %s%s", cudaGetErrorString(error),
                   lost ? "; the device and its tensors are lost to this process, so save what is on the CPU "
                          "and start again (compute-sanitizer can find the faulty line)"
                        : "");
}

void gb_forget_current_gpu(void) { current = NULL; }
