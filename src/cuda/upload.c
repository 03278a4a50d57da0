/* upload.c: copies from the host's ordinary memory, which the caller may change or free as soon as this
 * returns.
 *
 * CUDA does not promise that cudaMemcpyAsync has read such memory by the time it returns. So a small upload is
 * first copied into the next free part of a pinned buffer, and need not wait; a larger one waits. */
#include <string.h>

#include "base/util.h"
#include "cuda/gpu.h"

#define STAGING_BYTES (4 * GB_MIB)
#define LARGEST_STAGED (STAGING_BYTES / 4)
#define SMALLEST_FED (256 * GB_MIB) /* which repays the feeder's start */

static gb_status upload_staged(gb_gpu *gpu, void *to, const void *host, int64_t bytes) {
    if (!gpu->staging) {
        void *pinned;
        GB_CUDA(cudaHostAlloc(&pinned, STAGING_BYTES, cudaHostAllocDefault));
        gpu->staging = pinned;
    }
    if (gpu->staged_bytes + bytes > STAGING_BYTES) {
        GB_CUDA(cudaStreamSynchronize(gpu->stream)); /* after which the whole buffer is free again */
        gpu->staged_bytes = 0;
    }
    char *part = gpu->staging + gpu->staged_bytes;
    gpu->staged_bytes += gb_round_up(bytes, 256);
    memcpy(part, host, bytes);
    return gb_cuda_status(cudaMemcpyAsync(to, part, bytes, cudaMemcpyHostToDevice, gpu->stream));
}

gb_status gb_gpu_upload(gb_device *device, void *to, const void *host, int64_t bytes) {
    gb_gpu *gpu = gb_use_gpu(device);
    if (bytes <= LARGEST_STAGED) return upload_staged(gpu, to, host, bytes);
    if (bytes >= SMALLEST_FED) {
        GB_TRY(gb_gpu_begin_upload(device, to, host, bytes));
        return gb_gpu_end_upload(device);
    }
    GB_CUDA(cudaMemcpyAsync(to, host, bytes, cudaMemcpyHostToDevice, gpu->stream));
    return gb_cuda_status(cudaStreamSynchronize(gpu->stream));
}
