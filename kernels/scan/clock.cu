/* clock.cu: moves a graph's step counter on, so that its next launch runs the following steps. */
#include "launch.cuh"

namespace {

__global__ void advance(gb_i64 *step, gb_i64 count) { *step += count; }

} // namespace

gb_status gb_gpu_advance_clock(gb_device *device, int64_t steps) {
    return launch(device, advance, 1, 1, 0, gb_use_gpu(device)->step, steps);
}
