/* replay.c: runs a recorded step many times, as one looping kernel if it can and otherwise as a CUDA graph. */
#include "core/util.h"
#include "cuda/codegen.h"
#include "cuda/gpu.h"

enum {
    GRAPH_KERNELS = 48,  /* a graph holds several steps, since moving the clock on costs a kernel too */
    FEWEST_LAUNCHES = 4, /* of a graph, to pay for making it */
};

static gb_status run_steps(gb_device *device, const gb_replay *replay, int64_t first, int64_t count) {
    for (device->clock.offset = first; device->clock.offset < first + count; device->clock.offset++)
        GB_TRY(replay->run_step());
    return GB_OK;
}

/* The first step has compiled every kernel and left its scratch blocks in the pool, so nothing is loaded,
 * allocated or freed here. */
static gb_status capture(gb_device *device, const gb_replay *replay, int64_t steps,
                         cudaGraphExec_t *executable) {
    gb_gpu *gpu = gb_use_gpu(device);
    cudaGraph_t graph;
    GB_CUDA(cudaStreamBeginCapture(gpu->stream, cudaStreamCaptureModeRelaxed));
    gb_status status = run_steps(device, replay, 1, steps);
    if (status == GB_OK) status = gb_gpu_advance_clock(device, steps);
    cudaError_t error = cudaStreamEndCapture(gpu->stream, &graph);
    if (error != cudaSuccess) return status == GB_OK ? gb_cuda_status(error) : status;
    if (status == GB_OK) status = gb_cuda_status(cudaGraphInstantiate(executable, graph, 0));
    cudaGraphDestroy(graph);
    return status;
}

static gb_status run_as_graph(gb_device *device, const gb_replay *replay) {
    int64_t rest = replay->steps - 1;
    int64_t steps = gb_clamp(gb_min(GRAPH_KERNELS / replay->kernels, rest / 32), 1, 32),
            launches = rest / steps;
    GB_TRY(run_steps(device, replay, 0, 1));
    if (launches < FEWEST_LAUNCHES || !gb_is_pooling()) return run_steps(device, replay, 1, rest);

    cudaGraphExec_t graph = NULL;
    GB_TRY(capture(device, replay, steps, &graph));
    cudaError_t error = cudaSuccess;
    for (int64_t i = 0; i < launches && error == cudaSuccess; i++)
        error = cudaGraphLaunch(graph, gb_use_gpu(device)->stream);
    cudaGraphExecDestroy(graph); /* once its launches have finished */
    GB_CUDA(error);
    gb_counters.kernels_launched += (launches - 1) * steps * replay->kernels; /* capturing counted one launch */
    return run_steps(device, replay, 1, rest % steps);
}

gb_status gb_gpu_replay(gb_device *device, const gb_replay *replay) {
    gb_gpu *gpu = gb_use_gpu(device);
    GB_CUDA(cudaMemsetAsync(gpu->step, 0, sizeof *gpu->step, gpu->stream));
    device->clock.base = gpu->step;
    if (replay->only_plan && gb_can_loop(replay->only_plan)) {
        device->clock.count = replay->steps;
        return replay->run_step();
    }
    device->pool.held = true;
    gb_status status = run_as_graph(device, replay);
    device->pool.held = false;
    return status;
}
