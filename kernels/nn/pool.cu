/* pool.cu: the sum or the maximum of each window of each plane, and their gradients.
 *
 * Contract: routines/nn/nn.h. A gradient is gathered from the windows over a pixel, so nothing is added
 * atomically.
 *
 * Split: a thread has one place in each of a run of planes. It finds its window once, and has a load in flight
 * for each plane. Planes that are left over get a launch of their own, with runs of 3 or 1.
 *
 * Bound: memory bandwidth, with overlapping windows served by the first-level cache. */
#include "launch.cuh"

extern "C" {
#include "cuda/nn.h"
}

namespace {

constexpr int LONG_RUN = 8, COLOURS = 3;

/* A launch has a thread for each of `places` in each run of the planes from `first` on. Pooling, the places
 * are the windows and the sources the pixels; `back` they are the other way round. */
struct Pass {
    gb_windows w;
    int64_t first, places, sources;
};

/* A thread's place, and the rectangle of sources that it reads. */
template <int RUN, bool back> struct Place {
    int64_t at, to, from; /* in a plane; where it is in the first plane; where that one's sources start */
    gb_span rows, columns;

    __device__ explicit Place(const Pass &p) {
        int64_t run = thread_index() / p.places, width = back ? p.w.x.size : p.w.x.count;
        at = thread_index() - run * p.places;
        to = (p.first + run * RUN) * p.places + at, from = (p.first + run * RUN) * p.sources;
        auto span = back ? gb_windows_over : gb_pixels_under;
        rows = span(p.w.y, at / width), columns = span(p.w.x, at % width);
    }

    /* Calls f with each source's offset in a plane, in row-major order. */
    template <class F> __device__ void visit(const Pass &p, F f) const {
        int64_t width = back ? p.w.x.count : p.w.x.size;
#pragma unroll 1
        for (int64_t row = rows.first * width; row < rows.end * width; row += width)
#pragma unroll 1
            for (int64_t source = row + columns.first; source < row + columns.end; source++) f(source);
    }
};

template <int RUN, class T> __device__ void load(T (&values)[RUN], const T *from, int64_t step) {
#pragma unroll
    for (int k = 0; k < RUN; k++, from += step) values[k] = __ldg(from);
}

/* Pooling, or with `back` its transpose. */
template <int RUN, bool back, class T>
__global__ void sum_windows(int64_t count, Pass p, double scale, const T *from, T *to) {
    if (thread_index() >= count) return;
    Place<RUN, back> place(p);
    double sums[RUN] = {};
    place.visit(p, [&](int64_t source) {
        T values[RUN];
        load(values, from + place.from + source, p.sources);
        for (int k = 0; k < RUN; k++) sums[k] += values[k];
    });
    for (int k = 0; k < RUN; k++) to[place.to + k * p.places] = sums[k] * scale;
}

/* Writes each window's first NaN or else first maximum; or if Out is an integer type, its offset in the plane.
 */
template <int RUN, class T, class Out>
__global__ void find_maxima(int64_t count, Pass p, const T *x, Out *out) {
    if (thread_index() >= count) return;
    Place<RUN, false> place(p);
    T best[RUN];
    Out kept[RUN];
    for (int k = 0; k < RUN; k++)
        best[k] = -INFINITY, kept[k] = place.rows.first * p.w.x.size + place.columns.first;
    place.visit(p, [&](int64_t source) {
        T values[RUN];
        load(values, x + place.from + source, p.sources);
        for (int k = 0; k < RUN; k++)
            if (!(values[k] <= best[k]) && best[k] == best[k]) best[k] = values[k], kept[k] = source;
    });
    for (int k = 0; k < RUN; k++)
        out[place.to + k * p.places] = std::is_integral_v<Out> ? kept[k] : (Out)best[k];
}

template <int RUN, class T>
__global__ void route_to_maxima(int64_t count, Pass p, const T *delta, const gb_i64 *where, T *dx) {
    if (thread_index() >= count) return;
    Place<RUN, true> place(p);
    T sums[RUN] = {};
    place.visit(p, [&](int64_t source) {
        T values[RUN];
        gb_i64 winners[RUN];
        load(values, delta + place.from + source, p.sources);
        load(winners, where + place.from + source, p.sources);
        for (int k = 0; k < RUN; k++) sums[k] += winners[k] == place.at ? values[k] : 0;
    });
    for (int k = 0; k < RUN; k++) dx[place.to + k * p.places] = sums[k];
}

/* The kernels are for long runs, for the colours of an image, and for single planes. */
template <class Kernel, class... Arguments>
gb_status launch_runs(gb_device *device, const gb_pooling *p, bool back, Kernel runs, Kernel threes,
                      Kernel singles, Arguments... arguments) {
    const gb_windows &w = p->windows;
    int64_t pixels = w.y.size * w.x.size, windows = w.y.count * w.x.count, rest = p->planes % LONG_RUN;
    Pass pass = {w, 0, back ? pixels : windows, back ? windows : pixels};
    if (p->planes > rest)
        GB_TRY(launch_each(device, runs, p->planes / LONG_RUN * pass.places, pass, arguments...));
    pass.first = p->planes - rest;
    if (rest == 0) return GB_OK;
    if (rest % COLOURS == 0)
        return launch_each(device, threes, rest / COLOURS * pass.places, pass, arguments...);
    return launch_each(device, singles, rest * pass.places, pass, arguments...);
}

template <bool back>
gb_status sum(gb_device *device, const gb_pooling *p, const gb_tensor *from, const gb_tensor *to) {
    return with_floats(to, [&](auto out) {
        using T = Element<decltype(out)>;
        return launch_runs(device, p, back, sum_windows<LONG_RUN, back, T>, sum_windows<COLOURS, back, T>,
                           sum_windows<1, back, T>, 1 / p->divisor, data_of<T>(from), out);
    });
}

template <class T, class Out>
gb_status maxima(gb_device *device, const gb_pooling *p, const gb_tensor *x, Out *out) {
    return launch_runs(device, p, false, find_maxima<LONG_RUN, T, Out>, find_maxima<COLOURS, T, Out>,
                       find_maxima<1, T, Out>, data_of<T>(x), out);
}

} // namespace

gb_status gb_gpu_sum_pool(gb_device *device, const gb_pooling *p, const gb_tensor *x, const gb_tensor *y) {
    return sum<false>(device, p, x, y);
}

gb_status gb_gpu_sum_unpool(gb_device *device, const gb_pooling *p, const gb_tensor *delta,
                            const gb_tensor *dx) {
    return sum<true>(device, p, delta, dx);
}

gb_status gb_gpu_max_pool(gb_device *device, const gb_pooling *p, const gb_tensor *x, const gb_tensor *y) {
    return with_floats(y, [&](auto out) { return maxima<Element<decltype(out)>>(device, p, x, out); });
}

gb_status gb_gpu_max_unpool(gb_device *device, const gb_pooling *p, const gb_tensor *delta, const gb_tensor *x,
                            const gb_tensor *dx) {
    Scratch<gb_i64> where(device);
    GB_TRY(where.allocate(gb_numel(&delta->shape)));
    return with_floats(dx, [&](auto out) {
        using T = Element<decltype(out)>;
        GB_TRY(maxima<T>(device, p, x, where.data));
        return launch_runs(device, p, true, route_to_maxima<LONG_RUN, T>, route_to_maxima<COLOURS, T>,
                           route_to_maxima<1, T>, data_of<T>(delta), where.data, out);
    });
}

gb_status gb_gpu_find_maxima(gb_device *device, const gb_pooling *p, const gb_tensor *x,
                             const gb_tensor *offsets) {
    return with_floats(
        x, [&](auto in) { return maxima<Element<decltype(in)>>(device, p, x, data_of<gb_i64>(offsets)); });
}
