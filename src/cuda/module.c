#include "cuda/module.h"

#include <stdlib.h>

#include "cuda/compile.h"

gb_status gb_load_kernel(gb_device *device, const char *name, const char *source, CUfunction *function) {
    gb_bytes image;
    CUmodule module;
    GB_TRY(gb_compile(name, source, gb_use_gpu(device)->chip, &image));
    CUresult result = cuModuleLoadData(&module, image.data);
    if (result == CUDA_ERROR_OUT_OF_MEMORY) {
        gb_trim_pool(device);
        result = cuModuleLoadData(&module, image.data);
    }
    free(image.data);
    GB_DRIVER(result);
    result = cuModuleGetFunction(function, module, name);
    if (result != CUDA_SUCCESS) cuModuleUnload(module);
    if (result == CUDA_ERROR_NOT_FOUND)
        return GB_FAIL("the source has no extern \"C\" __global__ function called %s", name);
    return gb_cuda_status((cudaError_t)result);
}
