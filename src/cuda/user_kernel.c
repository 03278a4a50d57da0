/* user_kernel.c: the back end's side of gb.kernel. */
#include <stdlib.h>

#include "cuda/compile.h"
#include "cuda/module.h"

gb_status gb_gpu_load_user_kernel(gb_device *device, const char *name, const char *source, void **function) {
    if (!gb_is_host(device)) return gb_load_kernel(device, name, source, (CUfunction *)function);
    gb_bytes image;
    GB_TRY(gb_compile(name, source, GB_OLDEST_CHIP, &image, &device->context->counters.kernels_compiled));
    free(image.data);
    return GB_OK;
}

gb_status gb_gpu_launch_user_kernel(gb_device *device, const gb_user_launch *launch, void **arguments) {
    cudaStream_t stream = gb_use_gpu(device)->stream;
    const unsigned *grid = launch->grid, *block = launch->block;
    CUresult result = CUDA_SUCCESS;
    if (launch->shared_bytes > 0)
        result = gb_driver.set_attribute(launch->function, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES,
                                         (int)launch->shared_bytes);
    if (result == CUDA_SUCCESS)
        result = gb_driver.launch(launch->function, grid[0], grid[1], grid[2], block[0], block[1], block[2],
                                  launch->shared_bytes, stream, arguments, NULL);
    if (result == CUDA_ERROR_INVALID_VALUE || result == CUDA_ERROR_LAUNCH_OUT_OF_RESOURCES)
        return GB_FAIL("a block of %u threads with %u bytes of shared memory is more than this kernel can have "
                       "on %s; use less",
                       block[0] * block[1] * block[2], launch->shared_bytes, device->name);
    return gb_cuda_status((cudaError_t)result);
}
