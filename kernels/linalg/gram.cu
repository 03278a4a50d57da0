/* gram.cu: a matrix times its own transpose.
 * Contract  See gram in src/routines/linalg/routines.def.
 * Split     cuBLAS computes each panel of 256 rows or more from the diagonal on. Then a block mirrors a tile of
 * 32 x 32 through shared memory, so that it both reads and writes along rows. Bound     The products, which are
 * little over half of those of the whole matrix. */
#include "launch.cuh"

namespace {

constexpr int PANEL = 256, TILE = 32;
constexpr int64_t LEAST_PRODUCTS = 1 << 30; /* in a panel, to be worth a call of cuBLAS */

/* Block b fills tile (b / tiles, b % tiles), if that has a part on the side that is to be filled. */
__global__ void mirror(int64_t n, int64_t tiles, bool fills_upper, double *out) {
    __shared__ double tile[TILE][TILE + 1];
    int64_t top = blockIdx.x / tiles * TILE, left = blockIdx.x % tiles * TILE;
    if (fills_upper ? left < top : left > top) return;
    auto is_filled = [&](int64_t i, int64_t j) { return i < n && j < n && (fills_upper ? i < j : j < i); };
    int across = threadIdx.x % TILE;
    for (int down = threadIdx.x / TILE; down < TILE; down += BLOCK / TILE) {
        int64_t i = left + down, j = top + across;
        if (is_filled(j, i)) tile[down][across] = out[i * n + j];
    }
    __syncthreads();
    for (int down = threadIdx.x / TILE; down < TILE; down += BLOCK / TILE) {
        int64_t i = top + down, j = left + across;
        if (is_filled(i, j)) out[i * n + j] = tile[across][down];
    }
}

/* Some rows and columns of a contiguous matrix, or of its transpose, as a batch of one. */
gb_tensor part_of(const gb_tensor *m, bool transposed, int64_t top, int64_t rows, int64_t left,
                  int64_t columns) {
    int64_t down = transposed ? 1 : m->shape.size[1], across = transposed ? m->shape.size[1] : 1;
    gb_tensor part = *m;
    part.offset += top * down + left * across;
    part.shape = {3, {1, rows, columns}};
    part.stride[0] = 0;
    part.stride[1] = down;
    part.stride[2] = across;
    return part;
}

} // namespace

gb_status gb_gpu_mirror(gb_device *device, double *matrix, int64_t n, bool fills_upper) {
    int64_t tiles = gb_ceil_div(n, TILE);
    return launch(device, mirror, tiles * tiles, BLOCK, 0, n, tiles, fills_upper, matrix);
}

gb_status gb_gpu_gram(gb_device *device, const gb_tensor *x, bool of_rows, const gb_tensor *products) {
    int64_t n = products->shape.size[0], terms = x->shape.size[of_rows ? 1 : 0];
    int64_t panel = gb_round_up(gb_ceil_div(LEAST_PRODUCTS, n * terms), PANEL);
    for (int64_t top = 0; top < n; top += panel) {
        int64_t rows = gb_min(panel, n - top);
        gb_tensor a = part_of(x, !of_rows, top, rows, 0, terms);
        gb_tensor b = part_of(x, of_rows, 0, terms, top, n - top);
        gb_tensor c = part_of(products, false, top, rows, top, n - top);
        GB_TRY(device->backend->kernels->matmul(device, &a, &b, &c, 1, 0, false));
    }
    return gb_gpu_mirror(device, data_of<double>(products), n, false);
}
