/* unfold.cu: images to the matrix of their windows, and back, for convolution without cuDNN.
 *
 * Contract: routines/nn/nn.h.
 *
 * Split: unfolding, a thread copies one window of one channel. Folding, it gathers one pixel's entries, so
 * nothing is added atomically. Neighbouring threads have neighbouring columns of the matrix either way.
 *
 * Bound: memory bandwidth on the matrix, which is the window's area times as large as the images. */
#include "launch.cuh"

extern "C" {
#include "cuda/nn.h"
}

namespace {

/* An item of [channels, the tile's images, length]. */
struct Item {
    int64_t at;
    int64_t plane, entry; /* where its plane starts in the images, and its first row's part in the matrix */

    __device__ Item(const gb_unfolding &u, int64_t length) {
        const gb_windows &w = u.windows;
        int64_t rest = thread_index() / length, channel = rest / u.tile.images;
        int64_t image = rest - channel * u.tile.images;
        at = thread_index() - rest * length;
        plane = ((u.tile.image + image) * u.channels + channel) * w.y.size * w.x.size;
        entry = (channel * w.y.window * w.x.window * u.tile.images + image) * u.tile.positions;
    }
};

template <class T>
__global__ void unfold(int64_t count, gb_unfolding u, const T *__restrict__ images, T *__restrict__ matrix) {
    if (thread_index() >= count) return;
    const gb_windows &w = u.windows;
    Item item(u, u.tile.positions);
    int64_t position = u.tile.position + item.at, i = position / w.x.count;
    int64_t top = gb_window_corner(w.y, i), left = gb_window_corner(w.x, position - i * w.x.count);
    matrix += item.entry + item.at;
    for (int64_t r = top; r < top + w.y.window; r++)
        for (int64_t c = left; c < left + w.x.window; c++, matrix += u.tile.images * u.tile.positions) {
            bool inside = (gb_u64)r < (gb_u64)w.y.size && (gb_u64)c < (gb_u64)w.x.size;
            *matrix = inside ? images[item.plane + r * w.x.size + c] : 0;
        }
}

/* Visits `pixels` of each plane. */
template <class T>
__global__ void fold(int64_t count, gb_unfolding u, gb_span pixels, const T *__restrict__ matrix, T *images) {
    if (thread_index() >= count) return;
    const gb_windows &w = u.windows;
    Item item(u, pixels.end - pixels.first);
    int64_t pixel = pixels.first + item.at, r = pixel / w.x.size, c = pixel - r * w.x.size;
    gb_span down = gb_windows_over(w.y, r), across = gb_windows_over(w.x, c);
    T sum = u.tile.position > 0 ? images[item.plane + pixel] : 0;
    for (int64_t i = down.first; i < down.end; i++) {
        int64_t column = i * w.x.count - u.tile.position;
        gb_span js = gb_clip_span(across.first, across.end, -column, u.tile.positions - column);
        for (int64_t j = js.first; j < js.end; j++) {
            int64_t row = (r - gb_window_corner(w.y, i)) * w.x.window + c - gb_window_corner(w.x, j);
            sum += matrix[item.entry + row * u.tile.images * u.tile.positions + column + j];
        }
    }
    images[item.plane + pixel] = sum;
}

/* From the first pixel of a tile's windows to the last. The tile that starts an image sets all of it. */
gb_span pixels_changed(const gb_unfolding &u) {
    const gb_window_axis &y = u.windows.y, &x = u.windows.x;
    if (u.tile.position == 0) return {0, y.size * x.size};
    int64_t first = u.tile.position, last = first + u.tile.positions - 1;
    int64_t top = first / x.count * y.stride - y.padding, bottom = last / x.count * y.stride - y.padding;
    bool one_row = top == bottom;
    int64_t left = one_row ? first % x.count * x.stride - x.padding : 0;
    int64_t right = one_row ? last % x.count * x.stride - x.padding + x.window : x.size;
    return {gb_clamp(top * x.size + left, 0, y.size * x.size),
            gb_clamp((bottom + y.window - 1) * x.size + right, 0, y.size * x.size)};
}

} // namespace

gb_status gb_gpu_unfold(gb_device *device, const gb_unfolding *u, const gb_tensor *images, void *matrix) {
    return with_floats(images, [&](auto data) {
        using T = Element<decltype(data)>;
        return launch_each(device, unfold<T>, u->channels * u->tile.images * u->tile.positions, *u, data,
                           (T *)matrix);
    });
}

gb_status gb_gpu_fold(gb_device *device, const gb_unfolding *u, const void *matrix, const gb_tensor *images) {
    gb_span pixels = pixels_changed(*u);
    if (pixels.first >= pixels.end) return GB_OK;
    return with_floats(images, [&](auto data) {
        using T = Element<decltype(data)>;
        return launch_each(device, fold<T>, u->channels * u->tile.images * (pixels.end - pixels.first), *u,
                           pixels, (const T *)matrix, data);
    });
}
