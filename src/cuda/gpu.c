/* gpu.c: the current GPU, CUDA's errors, and the little that Lua states on one GPU must agree about. */
#include "cuda/gpu.h"

#include <dlfcn.h>
#include <pthread.h>

#include "base/library.h"

static _Thread_local gb_device *current; /* the one that an error belongs to */
static int (*get_current_context)(void **context);

static gb_status open_driver(void) {
    void *driver = dlopen("libcuda.so.1", RTLD_LAZY);
    get_current_context = driver ? dlsym(driver, "cuCtxGetCurrent") : NULL;
    return get_current_context ? GB_OK : GB_FAIL("the NVIDIA driver is incomplete: %s", dlerror());
}

gb_status gb_attach_gpu(gb_device *device) {
    static _Atomic bool opened;
    gb_gpu *gpu = device->state;
    GB_TRY(gb_open_once(&opened, open_driver));
    current = device;
    GB_CUDA(cudaSetDevice(device->ordinal));
    return gb_cuda_status((cudaError_t)get_current_context(&gpu->cuda_context));
}

/* CUDA's choice belongs to the thread, and another Lua state or the host program may have changed it. */
gb_gpu *gb_use_gpu(gb_device *device) {
    gb_gpu *gpu = device->state;
    void *chosen = NULL;
    get_current_context(&chosen);
    if (chosen != gpu->cuda_context) cudaSetDevice(device->ordinal); /* a failure shows in the next call */
    current = device;
    return gpu;
}

void gb_forget_current_gpu(void) { current = NULL; }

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

/* The limit belongs to the process, so it only rises: another thread may be about to launch with more. */
gb_status gb_allow_shared_memory(const void *kernel, int bytes) {
    static pthread_mutex_t raising = PTHREAD_MUTEX_INITIALIZER;
    struct cudaFuncAttributes attributes;
    pthread_mutex_lock(&raising);
    cudaError_t error = cudaFuncGetAttributes(&attributes, kernel);
    if (error == cudaSuccess && attributes.maxDynamicSharedSizeBytes < bytes)
        error = cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize, bytes);
    pthread_mutex_unlock(&raising);
    return gb_cuda_status(error);
}

/* Each capture reads this lock, so that any number may be under way. */
static pthread_rwlock_t captures = PTHREAD_RWLOCK_INITIALIZER;

cudaError_t gb_begin_capture(cudaStream_t stream) {
    pthread_rwlock_rdlock(&captures);
    cudaError_t error = cudaStreamBeginCapture(stream, cudaStreamCaptureModeRelaxed);
    if (error != cudaSuccess) pthread_rwlock_unlock(&captures);
    return error;
}

cudaError_t gb_end_capture(cudaStream_t stream, cudaGraph_t *graph) {
    cudaError_t error = cudaStreamEndCapture(stream, graph);
    pthread_rwlock_unlock(&captures);
    return error;
}

void gb_run_between_captures(void (*action)(gb_gpu *gpu), gb_gpu *gpu) {
    pthread_rwlock_wrlock(&captures);
    action(gpu);
    pthread_rwlock_unlock(&captures);
}
