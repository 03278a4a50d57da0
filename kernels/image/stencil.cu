/* stencil.cu: a short filter along both axes of [count, height, width, channels], in one pass.
 * Split  A thread walks down a strip of ROWS outputs. It filters each source row across, reading its
 *        neighbours through L1, and keeps those sums in registers for the filter down. In planes whose rows
 *        are aligned, the strip is four pixels wide and loaded as vectors. Otherwise it is one element wide.
 * Bound  Memory bandwidth, since L2 serves the rows that two strips share. Issue rate for narrow strips. */
#include "image.cuh"

namespace {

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
    int64_t height, width, channels, out_height, out_line;
    int64_t strips_across, strips_down;
};

template <class T, int COUNT> struct alignas(COUNT * sizeof(T) < 16 ? COUNT * sizeof(T) : 16) Pack {
    T items[COUNT];
};

/* A strip reads, from a pointer to its first pixel in some row, the pixels that its outputs in that row need.
 */
template <class T, class Filter> struct Narrow {
    static constexpr int R = Filter::RADIUS, OUTPUTS = 1, PIXELS = 2 * R + 1;
    int64_t start;
    int distance[PIXELS];
    bool inside[PIXELS];

    __device__ Narrow(const Sizes &s, int64_t strip) {
        int64_t column = Filter::STEP * (s.channels == 1 ? strip : strip / s.channels);
        int before = min(column, (int64_t)R), after = min(s.width - 1 - column, (int64_t)R);
        start = strip + (column - column / Filter::STEP) * s.channels;
#pragma unroll
        for (int j = -R; j <= R; j++)
            distance[j + R] = min(max(j, -before), after) * (int)s.channels,
                         inside[j + R] = j >= -before && j <= after;
    }

    __device__ void read(const T *row, Real<T> *pixels) const {
#pragma unroll
        for (int j = 0; j < PIXELS; j++) pixels[j] = Filter::CLAMPS || inside[j] ? __ldg(row + distance[j]) : 0;
    }
};

template <class T, class Filter> struct Wide {
    static constexpr int R = Filter::RADIUS, OUTPUTS = 4 / Filter::STEP, PIXELS = 2 * R + 4;
    static_assert(R <= 4, "the neighbours lie in the next pack");
    int64_t start;
    bool leftmost, rightmost;

    __device__ Wide(const Sizes &s, int64_t strip)
        : start(4 * strip), leftmost(strip == 0), rightmost(strip == s.strips_across - 1) {}

    __device__ void read(const T *row, Real<T> *pixels) const {
        auto packs = (const Pack<T, 4> *)row;
        Pack<T, 4> left = packs[leftmost ? 0 : -1], own = packs[0], right = packs[rightmost ? 0 : 1];
#pragma unroll
        for (int j = 0; j < 4; j++) pixels[R + j] = own.items[j];
#pragma unroll
        for (int j = 0; j < R; j++) {
            pixels[j] = !leftmost ? left.items[4 - R + j] : Filter::CLAMPS ? own.items[0] : 0;
            pixels[R + 4 + j] = !rightmost ? right.items[j] : Filter::CLAMPS ? own.items[3] : 0;
        }
    }
};

/* Without bounds, the compiler saves registers by waiting for each row before it loads the next. */
template <class T, class Filter, class Strip, int ROWS>
__global__ void __launch_bounds__(BLOCK, 3 - (sizeof(T) == 8) - (Filter::RADIUS > 2))
    walk_down(int64_t count, Sizes s, Filter filter, const T *__restrict__ x, T *__restrict__ out) {
    constexpr int STEP = Filter::STEP, TAPS = 2 * Filter::RADIUS + 1, SOURCES = (ROWS - 1) * STEP + TAPS;
    int64_t thread = thread_index();
    if (thread >= count) return;
    int64_t band = thread / s.strips_across, place = thread % s.strips_across, image = band / s.strips_down;
    int64_t first = band % s.strips_down * ROWS, top = first * STEP - Filter::RADIUS,
            line = s.width * s.channels;
    Strip strip(s, place);
    x += (image * s.height + max(top, (int64_t)0)) * line + strip.start;
    out += (image * s.out_height + first) * s.out_line + place * Strip::OUTPUTS;
    /* Of this thread's source rows, those from `begin` to before `end` are in the image. */
    int begin = max(-top, (int64_t)0), end = min(s.height - top, (int64_t)SOURCES);
    int outputs = min(s.out_height - first, (int64_t)ROWS);

    Real<T> weights[TAPS], across[SOURCES][Strip::OUTPUTS] = {};
#pragma unroll
    for (int j = 0; j < TAPS; j++) weights[j] = filter.weight(j);
#pragma unroll
    for (int t = 0; t < SOURCES; t++) {
        Real<T> pixels[Strip::PIXELS];
        if (t > begin && t < end) x += line;
        strip.read(x, pixels);
#pragma unroll
        for (int i = 0; i < Strip::OUTPUTS; i++) {
#pragma unroll
            for (int j = 0; j < TAPS; j++) across[t][i] = fma(weights[j], pixels[i * STEP + j], across[t][i]);
            if (!Filter::CLAMPS && (t < begin || t >= end)) across[t][i] = 0;
        }
    }
#pragma unroll
    for (int y = 0; y < ROWS; y++, out += s.out_line) {
        Pack<T, Strip::OUTPUTS> pack;
#pragma unroll
        for (int i = 0; i < Strip::OUTPUTS; i++) {
            Real<T> sum = 0;
#pragma unroll
            for (int j = 0; j < TAPS; j++) sum = fma(weights[j], across[y * STEP + j][i], sum);
            pack.items[i] = to_pixel<T>(sum);
        }
        if (y < outputs) *(decltype(pack) *)out = pack;
    }
}

template <class T, class Strip, int ROWS, class Filter>
gb_status walk(gb_device *device, const gb_tensor *x, Filter filter, const gb_tensor *out) {
    const int64_t *from = x->shape.size, *to = out->shape.size, line = to[2] * to[3];
    Sizes s = {from[1], from[2], from[3], to[1], line, line / Strip::OUTPUTS, gb_ceil_div(to[1], ROWS)};
    return launch_each(device, walk_down<T, Filter, Strip, ROWS>, to[0] * s.strips_down * s.strips_across, s,
                       filter, data_of<T>(x), data_of<T>(out));
}

template <class T, class Filter>
gb_status apply(gb_device *device, const gb_tensor *x, Filter filter, const gb_tensor *out) {
    int64_t width = x->shape.size[2], channels = x->shape.size[3];
    bool aligned = ((uintptr_t)gb_data(x) | (uintptr_t)gb_data(out)) % alignof(Pack<T, 4>) == 0;
    if (channels == 1 && width % 4 == 0 && aligned)
        return walk<T, Wide<T, Filter>, 8 / Filter::STEP>(device, x, filter, out);
    if (channels > INT32_MAX / GB_STENCIL_RADIUS) return GB_FAIL("too many interleaved channels; use planes");
    return walk<T, Narrow<T, Filter>, 16 / Filter::STEP>(device, x, filter, out);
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

gb_status gb_gpu_blur5(gb_device *device, const gb_tensor *x, int64_t step, const gb_tensor *out) {
    return with_pixels(x, [&](auto *from) {
        using T = Element<decltype(from)>;
        return step == 1 ? apply<T>(device, x, Binomial<1>{}, out) : apply<T>(device, x, Binomial<2>{}, out);
    });
}
