/* replay.c: runs a recorded step many times, as one looping kernel if it can and otherwise as a CUDA graph. */
#include <stdlib.h>
#include <time.h>

#include "base/interrupt.h"
#include "base/util.h"
#include "cuda/codegen.h"
#include "cuda/graphs.h"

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
static gb_status capture_steps(gb_device *device, const gb_replay *replay, gb_graph *graph) {
    gb_gpu *gpu = gb_use_gpu(device);
    gb_counter_set *counters = &device->context->counters;
    int64_t launched = counters->kernels_launched;
    GB_CUDA(gb_begin_capture(gpu->stream));
    gb_begin_transcript(device, &graph->transcript);
    gb_status status = gb_end_transcript(device, run_steps(device, replay, 1, graph->steps));
    if (status == GB_OK) status = gb_gpu_advance_clock(device, graph->steps);
    cudaError_t error = gb_end_capture(gpu->stream, &graph->captured);
    counters->kernels_launched = launched; /* none of these has run */
    GB_TRY(status);
    GB_CUDA(error);
    counters->graphs_captured++;
    return gb_cuda_status(cudaGraphInstantiate(&graph->executable, graph->captured, 0));
}

static gb_status make_graph(gb_device *device, const gb_replay *replay, int64_t steps, gb_graph **made) {
    gb_graph *graph = malloc(sizeof *graph);
    if (!graph) return GB_FAIL_MEMORY("out of memory");
    *graph = (gb_graph){.transcript.is_captured = true, .steps = steps, .kernels = steps * replay->kernels};
    gb_status status = capture_steps(device, replay, graph);
    if (status != GB_OK) {
        gb_destroy_graph(graph);
        return status;
    }
    gb_keep_graph(gb_use_gpu(device), graph);
    *made = graph;
    return GB_OK;
}

static gb_status launch_graph(gb_device *device, const gb_graph *graph, int64_t launches) {
    double start = seconds();
    for (int64_t done = 0, piece = FIRST_LAUNCHES;;) {
        for (int64_t end = gb_min(done + piece, launches); done < end; done++) {
            GB_CUDA(cudaGraphLaunch(graph->executable, gb_use_gpu(device)->stream));
            device->context->counters.kernels_launched += graph->kernels;
        }
        if (done == launches) return GB_OK;
        GB_TRY(end_piece(device, 1 + done * graph->steps, &start, &piece));
    }
}

/* The first step is always run without a graph. What it does shows whether a kept graph does the same. */
static gb_status run_first_step(gb_device *device, const gb_replay *replay, int64_t steps, gb_graph **kept) {
    gb_transcript first = {0};
    gb_begin_transcript(device, &first);
    gb_status status = gb_end_transcript(device, run_steps(device, replay, 0, 1));
    if (status == GB_OK) status = gb_find_graph(gb_use_gpu(device), &first, steps, kept);
    gb_release_transcript(&first);
    return status;
}

/* How many steps a graph holds does not depend on the scan's length, so that one graph serves every length. */
static gb_status run_as_graph(gb_device *device, gb_replay *replay) {
    int64_t rest = replay->steps - 1;
    int64_t steps = gb_clamp(GRAPH_KERNELS / replay->kernels, 1, 32);
    int64_t launches = rest / steps;
    bool may_be_graph =
        !replay->host_decides && replay->kernels <= LARGEST_GRAPH && launches > 0 && gb_is_pooling();
    gb_graph *graph = NULL;
    replay->how = "the host launches each kernel";
    GB_TRY(may_be_graph ? run_first_step(device, replay, steps, &graph) : run_steps(device, replay, 0, 1));
    if (may_be_graph && !graph && launches >= FEWEST_LAUNCHES)
        GB_TRY(make_graph(device, replay, steps, &graph));
    if (!graph) return run_singly(device, replay);

    replay->how = "they are replayed as a CUDA graph";
    GB_TRY(launch_graph(device, graph, launches));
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
