/* replay.c: runs a recorded step many times, as one looping kernel if it can and otherwise as a CUDA graph. */
#include <time.h>

#include "base/interrupt.h"
#include "base/util.h"
#include "cuda/codegen.h"
#include "cuda/gpu.h"

enum {
    GRAPH_KERNELS = 48,      /* a graph holds several steps, since moving the clock on costs a kernel too */
    FEWEST_LAUNCHES = 4,     /* of a graph, to pay for making it */
    LARGEST_GRAPH = 1 << 14, /* kernels; past that, a graph takes longer to make than it can save */
    FIRST_LAUNCHES = 16,     /* before the first wait */
};

#define PIECE_SECONDS 0.1

static double seconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

/* Queued work cannot be called back, so a long scan is queued a piece at a time. This waits for a piece that
 * began at `start`, looks for Ctrl-C, and resizes the piece to take about PIECE_SECONDS. */
static gb_status end_piece(gb_device *device, int64_t steps_done, double *start, int64_t *piece) {
    GB_TRY(device->backend->wait(device));
    double now = seconds();
    *piece = gb_max((int64_t)((double)*piece * fmin(PIECE_SECONDS / (now - *start), 16)), 2);
    *start = now;
    device->clock.offset = steps_done;
    return gb_check_interrupt();
}

/* No piece of a longer scan has just one step, which would be another kernel. */
static gb_status run_as_loop(gb_device *device, const gb_replay *replay) {
    int64_t elements = gb_max(replay->only_plan->rows * replay->only_plan->row_length, 1 << 17);
    int64_t piece = gb_max(((int64_t)1 << 34) / elements, 2);
    double start = seconds();
    for (gb_clock *clock = &device->clock;;) {
        int64_t left = replay->steps - clock->offset;
        clock->count = left - piece < 2 ? left : piece;
        GB_TRY(replay->run_step(replay->step));
        if (clock->count == left) return GB_OK;
        GB_TRY(end_piece(device, clock->offset + clock->count, &start, &piece));
    }
}

static gb_status run_steps(gb_device *device, const gb_replay *replay, int64_t first, int64_t count) {
    for (device->clock.offset = first; device->clock.offset < first + count; device->clock.offset++)
        GB_TRY(replay->run_step(replay->step));
    return GB_OK;
}

/* Every step but the first, with no graph. */
static gb_status run_singly(gb_device *device, const gb_replay *replay) {
    double start = seconds();
    for (int64_t done = 1, piece = FIRST_LAUNCHES;;) {
        int64_t count = gb_min(piece, replay->steps - done);
        GB_TRY(run_steps(device, replay, done, count));
        done += count;
        if (done == replay->steps) return GB_OK;
        GB_TRY(end_piece(device, done, &start, &piece));
    }
}

/* The first step has compiled every kernel and left its scratch blocks in the pool, so nothing is loaded,
 * allocated or freed here. */
static gb_status capture(gb_device *device, const gb_replay *replay, int64_t steps,
                         cudaGraphExec_t *executable) {
    gb_gpu *gpu = gb_use_gpu(device);
    cudaGraph_t graph;
    GB_CUDA(gb_begin_capture(gpu->stream));
    gb_status status = run_steps(device, replay, 1, steps);
    if (status == GB_OK) status = gb_gpu_advance_clock(device, steps);
    cudaError_t error = gb_end_capture(gpu->stream, &graph);
    if (error != cudaSuccess) return status == GB_OK ? gb_cuda_status(error) : status;
    if (status == GB_OK) status = gb_cuda_status(cudaGraphInstantiate(executable, graph, 0));
    cudaGraphDestroy(graph);
    return status;
}

static gb_status launch_graph(gb_device *device, cudaGraphExec_t graph, int64_t launches, int64_t steps,
                              int64_t kernels) {
    double start = seconds();
    device->context->counters.kernels_launched -= steps * kernels; /* capturing counted one launch */
    for (int64_t done = 0, piece = FIRST_LAUNCHES;;) {
        for (int64_t end = gb_min(done + piece, launches); done < end; done++) {
            GB_CUDA(cudaGraphLaunch(graph, gb_use_gpu(device)->stream));
            device->context->counters.kernels_launched += steps * kernels;
        }
        if (done == launches) return GB_OK;
        GB_TRY(end_piece(device, 1 + done * steps, &start, &piece));
    }
}

static gb_status run_as_graph(gb_device *device, gb_replay *replay) {
    int64_t rest = replay->steps - 1;
    int64_t steps = gb_clamp(gb_min(GRAPH_KERNELS / replay->kernels, rest / 32), 1, 32),
            launches = rest / steps;
    GB_TRY(run_steps(device, replay, 0, 1));
    replay->how = "the host launches each kernel";
    if (replay->host_decides || replay->kernels > LARGEST_GRAPH || launches < FEWEST_LAUNCHES ||
        !gb_is_pooling())
        return run_singly(device, replay);
    replay->how = "they are replayed as a CUDA graph";

    cudaGraphExec_t graph = NULL;
    GB_TRY(capture(device, replay, steps, &graph));
    gb_status status = launch_graph(device, graph, launches, steps, replay->kernels);
    cudaGraphExecDestroy(graph); /* once its launches have finished */
    GB_TRY(status);
    return run_steps(device, replay, 1, rest % steps);
}

gb_status gb_gpu_replay(gb_device *device, gb_replay *replay) {
    gb_gpu *gpu = gb_use_gpu(device);
    GB_CUDA(cudaMemsetAsync(gpu->step, 0, sizeof *gpu->step, gpu->stream));
    device->clock.base = gpu->step;
    replay->how = "the loop runs inside it";
    if (replay->only_plan && gb_can_loop(replay->only_plan)) return run_as_loop(device, replay);
    device->pool.held = true;
    gb_status status = run_as_graph(device, replay);
    device->pool.held = false;
    return status;
}
