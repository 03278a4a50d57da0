/* integral.cu: integral images in float64, with the same bits on every run.
 * Split  A block makes one band of rows, from left to right. A thread sums down its column, starting from the
 *        bands above, and then the block scans each row.
 * Bound  Memory bandwidth: a read and a write. An image of a few very long rows leaves most SMs idle. */
#include "image.cuh"

namespace {

constexpr int BAND = GB_INTEGRAL_BAND, WARPS = BLOCK / 32;

template <class T>
__global__ void integrate_band(int64_t height, int64_t width, const T *__restrict__ x,
                               const double *__restrict__ above, double *__restrict__ out) {
    __shared__ double totals[WARPS][BAND], starts[WARPS][BAND];
    int64_t whole_bands = height / BAND, plane = blockIdx.x / (whole_bands + 1),
            band = blockIdx.x % (whole_bands + 1);
    int rows = min(height + 1 - band * BAND, (int64_t)BAND), lane = threadIdx.x % 32, warp = threadIdx.x / 32;
    x += (plane * height + band * BAND) * width;
    out += (plane * (height + 1) + band * BAND) * (width + 1);

    double passed = 0; /* thread r carries row r's sum */
    for (int64_t left = 0; left <= width; left += blockDim.x) {
        int64_t column = left + threadIdx.x;
        bool reads = column > 0 && column <= width;
        double sums[BAND];
        sums[0] = reads && band > 0 ? above[(plane * whole_bands + band - 1) * width + column - 1] : 0;
#pragma unroll
        for (int r = 1; r < BAND; r++)
            sums[r] = sums[r - 1] + (reads && r < rows ? x[(r - 1) * width + column - 1] : 0);
#pragma unroll
        for (int r = 0; r < BAND; r++) {
#pragma unroll
            for (int distance = 1; distance < 32; distance *= 2) {
                double before = __shfl_up_sync(~0u, sums[r], distance);
                if (lane >= distance) sums[r] += before;
            }
            if (lane == 31) totals[warp][r] = sums[r];
        }
        __syncthreads();
        if (threadIdx.x < BAND)
            for (int w = 0; w < blockDim.x / 32; w++)
                starts[w][threadIdx.x] = passed, passed += totals[w][threadIdx.x];
        __syncthreads();
#pragma unroll
        for (int r = 0; r < BAND; r++)
            if (r < rows && column <= width) out[r * (width + 1) + column] = starts[warp][r] + sums[r];
    }
}

} // namespace

gb_status gb_gpu_integral(gb_device *device, const gb_tensor *x, const gb_tensor *above, const gb_tensor *out) {
    int64_t height = x->shape.size[1], width = x->shape.size[2],
            blocks = x->shape.size[0] * (height / BAND + 1);
    if (blocks > INT32_MAX) return GB_FAIL("too many images for one call; split the batch");
    return with_pixels(x, [&](auto *from) {
        return launch(device, integrate_band<Element<decltype(from)>>, blocks,
                      gb_min(gb_round_up(width + 1, 32), BLOCK), 0, height, width, from, data_of<double>(above),
                      data_of<double>(out));
    });
}
