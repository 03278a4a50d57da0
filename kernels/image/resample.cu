/* resample.cu: bilinear interpolation on a grid whose rows and columns are placed separately.
 * Split  A thread walks down ROWS outputs of one column and channel, so it places the column once. L1 serves
 * the pixels that neighbours share. Bound  Issue rate, a little before memory bandwidth: four loads for each
 * output. */
#include "image.cuh"

namespace {

constexpr int ROWS = 8;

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
    int64_t strips = (down.length + ROWS - 1) / ROWS, strip = thread / out_line, element = thread % out_line;
    int64_t image = strip / strips, first = strip % strips * ROWS,
            column = channels == 1 ? element : element / channels;
    int64_t source = across.before[image * across.advance + column];
    Real<T> rightward = across.weight[image * across.advance + column], values[ROWS];
    const T *left = x + image * height * line + (max(source, (int64_t)0) - column) * channels + element;
    const T *right = left + (rightward > 0 ? channels : 0);
    int rows = min(down.length - first, (int64_t)ROWS);
#pragma unroll
    for (int y = 0; y < ROWS; y++) {
        int64_t at = image * down.advance + first, row = __ldg(down.before + at + min(y, rows - 1));
        Real<T> downward = __ldg(down.weight + at + min(y, rows - 1));
        int64_t upper = max(row, (int64_t)0) * line, lower = upper + (downward > 0 ? line : 0);
        Real<T> value = mix(mix<Real<T>>(left[upper], right[upper], rightward),
                            mix<Real<T>>(left[lower], right[lower], rightward), downward);
        values[y] = (row | source) < 0 ? fill : value;
    }
    out += (image * down.length + first) * out_line + element;
#pragma unroll
    for (int y = 0; y < ROWS; y++, out += out_line)
        if (y < rows) *out = to_pixel<T>(values[y]);
}

} // namespace

gb_status gb_gpu_resample(gb_device *device, const gb_tensor *x, gb_places down, gb_places across, double fill,
                          const gb_tensor *out) {
    const int64_t *from = x->shape.size, *to = out->shape.size;
    return with_pixels(x, [&](auto *pixels) {
        using T = Element<decltype(pixels)>;
        return launch_each(device, interpolate<T>, to[0] * gb_ceil_div(to[1], ROWS) * to[2] * to[3], from[1],
                           from[2], from[3], Places<Real<T>>(down), Places<Real<T>>(across), fill, pixels,
                           data_of<T>(out));
    });
}
