/* convolve.cu: a filter of any length along the middle axis of [outer, n, inner], with zero padding.
 * Split  Where `inner` can fill a warp, a thread makes RUN consecutive outputs along the axis, from a window
 *        that slides through its registers. Otherwise its RUN outputs are a block apart, and L1 serves the
 *        overlap. Sums move to float64 every TERMS taps.
 * Bound  Memory bandwidth for short filters, and the caches' for long ones. */
#include "image.cuh"

namespace {

constexpr int RUN = 8, TERMS = 32;

/* Taps more than n - 1 from the centre never meet the data, and have been left out. */
template <class T> struct Filter {
    const T *taps;
    int radius;
    int64_t n, inner;

    /* The weight of the element j - radius places further on. */
    __device__ T weight(int j) const { return taps[2 * radius - j]; }
};

template <class T>
__global__ void slide_window(int64_t count, Filter<T> f, const T *__restrict__ x, T *__restrict__ out) {
    int64_t thread = thread_index(), runs = (f.n + RUN - 1) / RUN;
    if (thread >= count) return;
    int64_t run = thread / f.inner, first = run % runs * RUN, top = first - f.radius;
    int64_t column = run / runs * f.n * f.inner + thread % f.inner;
    int taps = 2 * f.radius + 1, begin = max(-top, (int64_t)0), end = min(f.n - top, (int64_t)taps + RUN - 1);
    x += column + top * f.inner, out += column + first * f.inner;
    auto load = [&](int j) { /* with j = 0, 1, 2, ... */
                             T value = j >= begin && j < end ? *x : 0;
                             x += f.inner;
                             return value;
    };
    T window[2 * RUN];
    double totals[RUN] = {};
#pragma unroll
    for (int m = 0; m < RUN; m++) window[RUN + m] = load(m);
    for (int start = 0; start < taps; start += TERMS) {
        T sums[RUN] = {};
#pragma unroll 1
        for (int j = start; j < min(start + TERMS, taps); j += RUN) {
#pragma unroll
            for (int m = 0; m < RUN; m++) window[m] = window[RUN + m], window[RUN + m] = load(j + RUN + m);
#pragma unroll
            for (int k = 0; k < RUN; k++) {
                if (j + k >= taps) break;
                T weight = f.weight(j + k);
#pragma unroll
                for (int m = 0; m < RUN; m++) sums[m] = fma(weight, window[m + k], sums[m]);
            }
        }
#pragma unroll
        for (int m = 0; m < RUN; m++) totals[m] += sums[m];
    }
#pragma unroll
    for (int m = 0; m < RUN; m++, out += f.inner)
        if (first + m < f.n) *out = totals[m];
}

/* Index holds three times the elements of one [n, inner] slab. */
template <class T, class Index>
__global__ void reread(int64_t count, Filter<T> f, const T *__restrict__ x, T *__restrict__ out) {
    int64_t first = (int64_t)blockIdx.x * (RUN * BLOCK) + threadIdx.x;
    Index slab = f.n * f.inner, at = first % slab, gap = BLOCK % slab, places[RUN];
#pragma unroll
    for (int m = 0; m < RUN; m++) {
        places[m] = first + m * BLOCK < count ? at : -slab; /* past the end, no tap finds anything */
        at += at + gap >= slab ? gap - slab : gap;
    }
    double totals[RUN] = {};
    for (int start = 0, taps = 2 * f.radius + 1; start < taps; start += TERMS) {
        T sums[RUN] = {};
        for (int j = start; j < min(start + TERMS, taps); j++) {
            Index shift = (j - f.radius) * f.inner;
            const T *from = x + first + shift;
            T weight = f.weight(j);
#pragma unroll
            for (int m = 0; m < RUN; m++) {
                bool inside = std::make_unsigned_t<Index>(places[m] + shift) < slab;
                sums[m] = fma(weight, inside ? from[m * BLOCK] : 0, sums[m]);
            }
        }
#pragma unroll
        for (int m = 0; m < RUN; m++) totals[m] += sums[m];
    }
#pragma unroll
    for (int m = 0; m < RUN; m++)
        if (first + m * BLOCK < count) out[first + m * BLOCK] = totals[m];
}

} // namespace

gb_status gb_gpu_convolve(gb_device *device, const gb_tensor *x, const gb_tensor *taps, const gb_tensor *out) {
    int64_t outer = x->shape.size[0], n = x->shape.size[1], inner = x->shape.size[2], count = outer * n * inner;
    int64_t centre = taps->shape.size[0] / 2, radius = gb_min(centre, n - 1);
    return with_floats(x, [&](auto *from) {
        using T = Element<decltype(from)>;
        Filter<T> f = {data_of<T>(taps) + centre - radius, (int)radius, n, inner};
        if (inner >= 32)
            return launch_each(device, slide_window<T>, outer * gb_ceil_div(n, RUN) * inner, f, from,
                               data_of<T>(out));
        return launch(device, n * inner < INT32_MAX / 3 ? reread<T, int> : reread<T, int64_t>,
                      gb_ceil_div(count, RUN * BLOCK), BLOCK, 0, count, f, from, data_of<T>(out));
    });
}
