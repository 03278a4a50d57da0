/* stencil.cu: a short filter along both axes of [count, height, width, channels], in one pass.
 * Split  A thread walks down ROWS outputs of one column and channel. It filters each source row across, reading
 *        its neighbours through L1, and keeps those sums in registers for the filter down. Any width, alignment
 *        and number of channels is read in whole lines.
 * Bound  Memory bandwidth for floats, since L2 serves the rows that two threads share. Issue rate for uint8. */
#include "image.cuh"

namespace {

template <class T> using Real = std::conditional_t<std::is_same_v<T, double>, double, float>;

/* A filter gives the weight of the pixel j - RADIUS places further on. */
template <int EVERY> struct Binomial {
    static constexpr int RADIUS = 2, STEP = EVERY;
    static constexpr bool CLAMPS = true;
    __device__ float weight(int j) const { return (j == 2 ? 6 : j % 2 ? 4 : 1) / 16.0f; }
};

template <class T, int R> struct Taps {
    static constexpr int RADIUS = R, STEP = 1;
    static constexpr bool CLAMPS = false;
    const T *taps;
    __device__ T weight(int j) const { return taps[2 * R - j]; }
};

struct Sizes {
    int64_t height, width, channels, out_height, out_line, strips;
};

template <class T> __device__ T to_pixel(Real<T> value) {
    if constexpr (std::is_same_v<T, gb_u8>)
        return min(max(__float2int_rn(value), 0), 255);
    else
        return value;
}

template <class T, class Filter, int ROWS>
__global__ void walk_down(int64_t count, Sizes s, Filter filter, const T *__restrict__ x, T *__restrict__ out) {
    constexpr int R = Filter::RADIUS, STEP = Filter::STEP, TAPS = 2 * R + 1, SOURCES = (ROWS - 1) * STEP + TAPS;
    int64_t thread = thread_index();
    if (thread >= count) return;
    int64_t strip = thread / s.out_line, element = thread - strip * s.out_line, image = strip / s.strips;
    int64_t first = (strip - image * s.strips) * ROWS, top = first * STEP - R, line = s.width * s.channels;
    int64_t pixel = s.channels == 1 ? element : element / s.channels;
    x += (image * s.height + max(top, (int64_t)0)) * line + element - pixel * s.channels;
    out += (image * s.out_height + first) * s.out_line + element;

    const T *columns[TAPS];
    bool inside[TAPS];
    Real<T> weights[TAPS], across[SOURCES];
#pragma unroll
    for (int j = 0; j < TAPS; j++) {
        int64_t wanted = pixel * STEP + j - R, nearest = min(max(wanted, (int64_t)0), s.width - 1);
        columns[j] = x + nearest * s.channels, inside[j] = nearest == wanted, weights[j] = filter.weight(j);
    }
    /* Of this thread's source rows, those from `begin` to before `end` are in the image. */
    int begin = max(-top, (int64_t)0), end = min(s.height - top, (int64_t)SOURCES);
    int outputs = min(s.out_height - first, (int64_t)ROWS);
#pragma unroll
    for (int t = 0; t < SOURCES; t++) {
        int64_t row = (min(max(t, begin), end - 1) - begin) * line;
        across[t] = 0;
#pragma unroll
        for (int j = 0; j < TAPS; j++) {
            bool read = Filter::CLAMPS || (inside[j] && t >= begin && t < end);
            across[t] = fma(weights[j], Real<T>(read ? columns[j][row] : 0), across[t]);
        }
    }
#pragma unroll
    for (int y = 0; y < ROWS; y++) {
        Real<T> sum = 0;
#pragma unroll
        for (int j = 0; j < TAPS; j++) sum = fma(weights[j], across[y * STEP + j], sum);
        if (y < outputs) out[y * s.out_line] = to_pixel<T>(sum);
    }
}

template <class T, class Filter, int ROWS = 16 / Filter::STEP>
gb_status apply(gb_device *device, const gb_tensor *x, Filter filter, const gb_tensor *out) {
    const int64_t *from = x->shape.size, *to = out->shape.size;
    Sizes s = {from[1], from[2], from[3], to[1], to[2] * to[3], gb_ceil_div(to[1], ROWS)};
    return launch_each(device, walk_down<T, Filter, ROWS>, to[0] * s.strips * s.out_line, s, filter,
                       data_of<T>(x), data_of<T>(out));
}

template <class T, int R = GB_STENCIL_RADIUS>
gb_status apply_taps(gb_device *device, const gb_tensor *x, const gb_tensor *taps, const gb_tensor *out) {
    if constexpr (R > 1)
        if (taps->shape.size[0] / 2 < R) return apply_taps<T, R - 1>(device, x, taps, out);
    return apply<T>(device, x, Taps<Real<T>, R>{data_of<Real<T>>(taps)}, out);
}

} // namespace

gb_status gb_gpu_stencil(gb_device *device, const gb_tensor *x, const gb_tensor *taps, const gb_tensor *out) {
    return with_pixels(x,
                       [&](auto *from) { return apply_taps<Element<decltype(from)>>(device, x, taps, out); });
}

gb_status gb_gpu_blur5(gb_device *device, const gb_tensor *x, int step, const gb_tensor *out) {
    return with_pixels(x, [&](auto *from) {
        using T = Element<decltype(from)>;
        return step == 1 ? apply<T>(device, x, Binomial<1>{}, out) : apply<T>(device, x, Binomial<2>{}, out);
    });
}
