/* resample.cu: bilinear interpolation on a grid whose rows and columns are placed separately.
 * Split  A thread makes ROWS consecutive rows of COLUMNS elements that are spread along the row, so each place
 *        it works out is used several times. L1 serves the pixels that neighbours share.
 * Bound  Issue rate, a little before memory bandwidth: four loads for each output. */
#include "image.cuh"

namespace {

constexpr int ROWS = 8, COLUMNS = 4;

template <class R> struct Places {
    const int64_t *before;
    const R *weight;
    int64_t length, advance; /* the second is 0 if all images share the places */

    explicit Places(gb_places p)
        : before(data_of<int64_t>(p.before)), weight(data_of<R>(p.weight)), length(p.before->shape.size[1]),
          advance(p.before->shape.size[0] > 1 ? length : 0) {}
};

template <class R> __device__ R mix(R before, R after, R weight) {
    return weight == 0 ? before : fma(weight, after, (1 - weight) * before);
}

template <class T>
__global__ void __launch_bounds__(BLOCK, 3)
    interpolate(int64_t count, int64_t height, int64_t width, int64_t channels, Places<Real<T>> down,
                Places<Real<T>> across, Real<T> fill, const T *__restrict__ x, T *__restrict__ out) {
    int64_t thread = thread_index(), line = width * channels, out_line = across.length * channels;
    if (thread >= count) return;
    int64_t strips = (down.length + ROWS - 1) / ROWS, lanes = (out_line + COLUMNS - 1) / COLUMNS;
    int64_t lane = thread % lanes, image = thread / lanes / strips, first = thread / lanes % strips * ROWS;
    x += image * height * line, out += (image * down.length + first) * out_line + lane;

    int64_t left[COLUMNS], right[COLUMNS];
    Real<T> rightward[COLUMNS];
    bool outside[COLUMNS];
#pragma unroll
    for (int k = 0; k < COLUMNS; k++) {
        int64_t element = min(lane + k * lanes, out_line - 1),
                column = channels == 1 ? element : element / channels;
        int64_t at = image * across.advance + column, source = across.before[at];
        rightward[k] = across.weight[at], outside[k] = source < 0;
        left[k] = (max(source, (int64_t)0) - column) * channels + element;
        right[k] = left[k] + (rightward[k] > 0 ? channels : 0);
    }
    int rows = min(down.length - first, (int64_t)ROWS);
#pragma unroll 2
    for (int y = 0; y < rows; y++, out += out_line) {
        int64_t at = image * down.advance + first + y, row = __ldg(down.before + at);
        Real<T> downward = __ldg(down.weight + at), values[COLUMNS];
        const T *upper = x + max(row, (int64_t)0) * line, *lower = upper + (downward > 0 ? line : 0);
#pragma unroll
        for (int k = 0; k < COLUMNS; k++)
            values[k] = mix(mix<Real<T>>(upper[left[k]], upper[right[k]], rightward[k]),
                            mix<Real<T>>(lower[left[k]], lower[right[k]], rightward[k]), downward);
#pragma unroll
        for (int k = 0; k < COLUMNS; k++)
            if (lane + k * lanes < out_line)
                out[k * lanes] = to_pixel<T>(row < 0 || outside[k] ? fill : values[k]);
    }
}

} // namespace

gb_status gb_gpu_resample(gb_device *device, const gb_tensor *x, const gb_tensor *rows,
                          const gb_tensor *row_weights, const gb_tensor *columns,
                          const gb_tensor *column_weights, double fill, const gb_tensor *out) {
    gb_places down = {rows, row_weights}, across = {columns, column_weights};
    const int64_t *from = x->shape.size, *to = out->shape.size;
    return with_pixels(x, [&](auto *pixels) {
        using T = Element<decltype(pixels)>;
        return launch_each(device, interpolate<T>,
                           to[0] * gb_ceil_div(to[1], ROWS) * gb_ceil_div(to[2] * to[3], COLUMNS), from[1],
                           from[2], from[3], Places<Real<T>>(down), Places<Real<T>>(across), fill, pixels,
                           data_of<T>(out));
    });
}
