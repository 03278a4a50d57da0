/* looper.c: loads and launches the kernels of whole steps. Their blocks wait for one another, so the launch is
 * cooperative: CUDA runs them all at once, or refuses. */
#include "cuda/looper.h"

#include "cuda/module.h"

static gb_chip describe(gb_device *device) {
    const gb_gpu *gpu = device->state;
    return (gb_chip){gpu->multiprocessors, gpu->shared_bytes};
}

static gb_status load(gb_device *device, const char *source, int blocks, int shared_bytes, void **function) {
    CUfunction loaded;
    int resident = 0;
    GB_TRY(gb_load_kernel(device, "gb_kernel", source, &loaded));
    GB_DRIVER(gb_driver.set_attribute(loaded, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES, shared_bytes));
    GB_DRIVER(gb_driver.occupancy(&resident, loaded, GB_STEP_THREADS, shared_bytes));
    *function = resident * describe(device).multiprocessors >= blocks ? loaded : NULL;
    return GB_OK;
}

static gb_status launch(gb_device *device, const gb_step_launch *l) {
    cudaStream_t stream = gb_use_gpu(device)->stream;
    void *arguments[] = {l->arguments};
    if (l->blocks == 1)
        return gb_cuda_status((cudaError_t)gb_driver.launch(l->function, 1, 1, 1, GB_STEP_THREADS, 1, 1,
                                                            l->shared_bytes, stream, arguments, NULL));
    GB_CUDA(cudaMemsetAsync(l->scratch, 0, l->scratch_bytes, stream));
    return gb_cuda_status((cudaError_t)gb_driver.launch_together(l->function, l->blocks, 1, 1, GB_STEP_THREADS,
                                                                 1, 1, l->shared_bytes, stream, arguments));
}

const struct gb_looper gb_gpu_looper = {describe, load, launch};
