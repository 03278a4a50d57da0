/* backend.c: GPUs as devices: contexts, memory and errors. */
#include <stdio.h>
#include <stdlib.h>

#include "base/util.h"
#include "cuda/gpu.h"

static gb_status create_resources(gb_device *device, gb_gpu *gpu) {
    struct cudaDeviceProp properties;
    GB_CUDA(cudaGetDeviceProperties(&properties, device->ordinal));
    gpu->chip = 10 * properties.major + properties.minor;
    gpu->multiprocessors = properties.multiProcessorCount;
    gpu->shared_bytes = (int)properties.sharedMemPerBlockOptin;
    snprintf(device->description, sizeof device->description, "%s, sm_%d", properties.name, gpu->chip);
    if (gpu->chip < GB_OLDEST_CHIP)
        return GB_FAIL("it needs compute capability 8.0 or later, got %s; choose --device cpu",
                       device->description);

    gb_forget_current_gpu();
    GB_CUDA(cudaSetDevice(device->ordinal));
    GB_CUDA(cudaStreamCreateWithFlags(&gpu->stream, cudaStreamNonBlocking));
    GB_CUDA(cudaHostAlloc((void **)&device->mailbox, sizeof(gb_mailbox), cudaHostAllocMapped));
    *device->mailbox = (gb_mailbox){0};
    size_t bytes = GB_TICKETS * sizeof *gpu->tickets + sizeof *gpu->step;
    GB_CUDA(cudaMalloc((void **)&gpu->tickets, bytes));
    gpu->step = (gb_i64 *)(gpu->tickets + GB_TICKETS);
    return gb_cuda_status(cudaMemsetAsync(gpu->tickets, 0, bytes, gpu->stream));
}

static gb_status start(gb_device *device) {
    gb_gpu *gpu = calloc(1, sizeof *gpu);
    if (!gpu) return GB_FAIL_MEMORY("out of memory");
    if (create_resources(device, gpu) != GB_OK) {
        free(gpu);
        return GB_FAIL("cannot use device \"%s\": %s", device->name, gb_message());
    }
    device->state = gpu;
    return GB_OK;
}

static void stop(gb_device *device) {
    gb_gpu *gpu = gb_use_gpu(device);
    gb_gpu_close_feeder(gpu);
    cudaStreamSynchronize(gpu->stream);
    gb_gpu_close_cublas(gpu);
    gb_gpu_close_cusolver(gpu);
    gb_gpu_close_cudnn(gpu);
    gb_plan_cache_clear(&gpu->kernels);
    free(gpu);
    cudaDeviceReset();
    device->state = NULL;
    gb_forget_current_gpu();
}

static gb_status wait(gb_device *device) {
    return gb_cuda_status(cudaStreamSynchronize(gb_use_gpu(device)->stream));
}

static gb_status memory_info(gb_device *device, int64_t *free_bytes, int64_t *total_bytes) {
    size_t available, total;
    gb_use_gpu(device);
    GB_CUDA(cudaMemGetInfo(&available, &total));
    *free_bytes = (int64_t)available, *total_bytes = (int64_t)total;
    return GB_OK;
}

static gb_status allocate(gb_device *device, int64_t bytes, void **block) {
    gb_use_gpu(device);
    gb_status status = gb_cuda_status(cudaMalloc(block, bytes));
    if (status != GB_OK) *block = NULL;
    return status;
}

static void deallocate(gb_device *device, void *block) {
    cudaStreamSynchronize(
        gb_use_gpu(device)->stream); /* queued kernels may still use it; their errors stay to be reported */
    cudaFree(block);
}

/* A copy from ordinary host memory returns once that memory has been read. */
static gb_status upload(gb_device *device, void *to, const void *host, int64_t bytes) {
    if (bytes >= 256 * GB_MIB) { /* which repays the feeder's start */
        GB_TRY(gb_gpu_begin_upload(device, to, host, bytes));
        return gb_gpu_end_upload(device);
    }
    return gb_cuda_status(cudaMemcpyAsync(to, host, bytes, cudaMemcpyHostToDevice, gb_use_gpu(device)->stream));
}

static gb_status download(gb_device *device, void *host, const void *from, int64_t bytes) {
    GB_CUDA(cudaMemcpyAsync(host, from, bytes, cudaMemcpyDeviceToHost, gb_use_gpu(device)->stream));
    return wait(device);
}

static const struct gb_kernels kernels = {
#define ROUTINE(name, ...) .name = gb_gpu_##name,
#define SERVICE(result, name, ...) ROUTINE(name)
#include "ops/routines.def"
};

static const gb_backend cuda_backend = {
    .start = start,
    .stop = stop,
    .wait = wait,
    .memory_info = memory_info,
    .allocate = allocate,
    .deallocate = deallocate,
    .upload = upload,
    .download = download,
    .begin_upload = gb_gpu_begin_upload,
    .end_upload = gb_gpu_end_upload,
    .run_plan = gb_gpu_run_plan,
    .replay = gb_gpu_replay,
    .load_user_kernel = gb_gpu_load_user_kernel,
    .launch_user_kernel = gb_gpu_launch_user_kernel,
    .kernels = &kernels,
};

static gb_status count_devices(int *count) {
    cudaError_t error = cudaGetDeviceCount(count);
    if (error == cudaErrorInsufficientDriver)
        return GB_FAIL("the NVIDIA driver is too old for CUDA %d; update it, or build with an older toolkit",
                       CUDART_VERSION / 1000);
    if (error != cudaErrorNoDevice) return gb_cuda_status(error);
    *count = 0;
    gb_set_message("the NVIDIA driver finds no GPU");
    return GB_OK;
}

const gb_cuda_exports gb_cuda = {&cuda_backend, count_devices};
