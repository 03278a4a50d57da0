/* gpu.h: the CUDA back end. ops/routines.def gives each routine's contract. */
#ifndef GB_GPU_H
#define GB_GPU_H

#include <cuda_runtime_api.h>

#include "base/context.h"
#include "fusion/plan_cache.h"
#include "ops/kernels.h"

enum { GB_TICKETS = 4096, GB_OLDEST_CHIP = 80 };

/* A device's `state`. CUDA's context is the process's, which other Lua states and the host program may be using
 * too. So everything that is made in it is recorded here, and stopping the device releases just that. */
typedef struct {
    void *cuda_context;
    cudaStream_t stream; /* all of the device's work, in order */
    int chip;            /* 90 for sm_90 */
    int multiprocessors, shared_bytes;
    unsigned *tickets;
    gb_i64 *step; /* what a graph's clock counts from */
    gb_mailbox *mailbox;
    void *blocks;              /* a tsearch tree of all that the pool has taken */
    struct gb_module *modules; /* a list of those compiled at run time */

    /* Made at first use. */
    void *cublas, *cublas_workspace, *cusolver, *cudnn;
    struct gb_cufft_plan *cufft_plans; /* the latest to be used comes first */
    struct gb_feeder *feeder;
    char *staging; /* see upload.c */
    int64_t staged_bytes;
    gb_plan_cache kernels;
    struct gb_graph *graphs;          /* see graphs.h; the latest to be used comes first */
    struct gb_transcript *transcript; /* while one is being made */
} gb_gpu;

/* Each makes the device current: the first as it starts, and the second from then on. */
gb_status gb_attach_gpu(gb_device *device);
gb_gpu *gb_use_gpu(gb_device *device);
void gb_forget_current_gpu(void);

gb_status gb_cuda_status(cudaError_t error);
#define GB_CUDA(call) GB_TRY(gb_cuda_status(call))

/* Lets a kernel from kernels/ be launched with this much dynamic shared memory. */
gb_status gb_allow_shared_memory(const void *kernel, int bytes);

/* Closing a library waits for the whole GPU, which would spoil a graph that another thread is capturing. So
 * captures begin and end here, and such an action waits until there is none. */
cudaError_t gb_begin_capture(cudaStream_t stream);
cudaError_t gb_end_capture(cudaStream_t stream, cudaGraph_t *graph);
void gb_run_between_captures(void (*action)(gb_gpu *gpu), gb_gpu *gpu);

gb_status gb_gpu_run_plan(gb_device *device, gb_plan *plan);
gb_status gb_gpu_replay(gb_device *device, gb_replay *replay);
gb_status gb_gpu_load_user_kernel(gb_device *device, const char *name, const char *source, void **function);
gb_status gb_gpu_launch_user_kernel(gb_device *device, const gb_user_launch *launch, void **arguments);
gb_status gb_gpu_upload(gb_device *device, void *to, const void *host, int64_t bytes);
gb_status gb_gpu_begin_upload(gb_device *device, void *to, const void *host, int64_t bytes);
gb_status gb_gpu_end_upload(gb_device *device);
void gb_gpu_close_modules(gb_gpu *gpu);
void gb_gpu_close_feeder(gb_gpu *gpu);
void gb_gpu_close_cublas(gb_gpu *gpu);
void gb_gpu_close_cusolver(gb_gpu *gpu);
void gb_gpu_close_cudnn(gb_gpu *gpu);
void gb_gpu_close_cufft(gb_gpu *gpu);

/* Transforms `batch` packed lines or planes: see routines/signal/fourier.h. `in` may be `out` for a complex
 * transform, and is overwritten by GB_REAL_BACKWARD. Both are aligned as complex values. */
struct gb_transform;
gb_status gb_run_cufft(gb_device *device, const struct gb_transform *transform, int64_t batch, void *in,
                       void *out);
gb_status gb_open_cufft(void);
void gb_trim_cufft_plans(gb_device *device);

/* In kernels/. */
gb_status gb_gpu_mirror(gb_device *device, double *matrix, int64_t n, bool fills_upper); /* by rows */
gb_status gb_gpu_advance_clock(gb_device *device, int64_t steps);
gb_status gb_gpu_fill_random(gb_device *device, bool normal, float *out, int64_t count, uint64_t seed,
                             uint64_t call);

#endif
