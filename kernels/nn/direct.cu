/* direct.cu: convolution by its defining sums, for layers of few channels. cuDNN's tiles of 32 channels or
 * more would be mostly empty there.
 *
 * Contract: routines/nn/nn.h, for the sizes that record.c there allows. Nothing is added atomically.
 *
 * Split: for y or x, a thread makes one pixel in each of a few maps, with their weights in shared memory. For
 * w, a block sums a few filters' products with a few taps over a stretch of the pixels, and a second kernel
 * adds the stretches.
 *
 * Bound: issue rate. The first-level cache serves the pixels that windows share. */
#include "launch.cuh"

extern "C" {
#include "cuda/nn.h"
}

namespace {

/* One axis of a pass that makes `size` pixels. Tap t of pixel i reads i * stride + first + t * step. */
struct Axis {
    int size, source_size, taps, stride, first, step;

    static Axis forward(gb_window_axis a) {
        return {(int)a.count, (int)a.size, (int)a.window, (int)a.stride, (int)-a.padding, 1};
    }

    /* For a stride of 1. */
    static Axis backward(gb_window_axis a) {
        return {(int)a.size, (int)a.count, (int)a.window, 1, (int)a.padding, -1};
    }

    __device__ bool has(int source) const { return (unsigned)source < (unsigned)source_size; }
};

/* ---- The result y, or the gradient for x */

struct Pass {
    Axis y, x;
    int images, groups;
    int sources, maps;         /* how many each group reads and makes */
    int source_step, map_step; /* between their weights */
};

template <class T, int MAPS> struct alignas(16) Weights { T of_map[MAPS]; };

/* blockIdx.y counts the groups, and within each its runs of MAPS maps. */
template <class T, int MAPS>
__global__ void __launch_bounds__(BLOCK)
    make_maps(Pass p, const T *__restrict__ from, const T *__restrict__ w, T *__restrict__ to) {
    __shared__ Weights<T, MAPS> weights[GB_MOST_DIRECT_TERMS];
    int runs = (p.maps + MAPS - 1) / MAPS;
    int group = blockIdx.y / runs;
    int first_map = blockIdx.y % runs * MAPS;
    int taps = p.y.taps * p.x.taps;
    w += group * p.maps * p.sources * taps;
    for (int i = threadIdx.x; i < p.sources * taps * MAPS; i += BLOCK) {
        int term = i / MAPS;
        int map = first_map + i % MAPS;
        int place = map * p.map_step + term / taps * p.source_step + term % taps;
        weights[term].of_map[i % MAPS] = map < p.maps ? w[place] : 0;
    }
    __syncthreads();

    int pixels = p.y.size * p.x.size;
    if (thread_index() >= p.images * pixels) return;
    int image = (int)thread_index() / pixels;
    int pixel = (int)thread_index() % pixels;
    int top = pixel / p.x.size * p.y.stride + p.y.first;
    int left = pixel % p.x.size * p.x.stride + p.x.first;
    int plane = p.y.source_size * p.x.source_size;
    from += (image * p.groups + group) * p.sources * plane;
    T sums[MAPS] = {};
    const Weights<T, MAPS> *next = weights;
    for (int source = 0; source < p.sources; source++, from += plane)
        for (int i = 0, row = top; i < p.y.taps; i++, row += p.y.step)
#pragma unroll 3
            for (int j = 0, column = left; j < p.x.taps; j++, column += p.x.step) {
                T value = p.y.has(row) && p.x.has(column) ? from[row * p.x.source_size + column] : 0;
                Weights<T, MAPS> term = *next++;
#pragma unroll
                for (int m = 0; m < MAPS; m++) sums[m] = fma(value, term.of_map[m], sums[m]);
            }
    to += ((image * p.groups + group) * p.maps + first_map) * pixels + pixel;
#pragma unroll
    for (int m = 0; m < MAPS; m++)
        if (first_map + m < p.maps) to[m * pixels] = sums[m];
}

template <class T>
gb_status convolve(gb_device *device, const gb_convolution *c, const T *from, const T *w, T *to) {
    const gb_windows &windows = c->windows;
    int channels = c->channels / c->groups;
    int filters = c->filters / c->groups;
    int taps = windows.y.window * windows.x.window;
    Pass p = {Axis::forward(windows.y),
              Axis::forward(windows.x),
              (int)c->images,
              (int)c->groups,
              channels,
              filters,
              taps,
              channels * taps};
    if (c->result == GB_CONV_X)
        p = {Axis::backward(windows.y),
             Axis::backward(windows.x),
             p.images,
             p.groups,
             filters,
             channels,
             channels * taps,
             taps};
    int run = p.maps <= 4 ? 4 : 8;
    dim3 grid(gb_ceil_div((int64_t)p.images * p.y.size * p.x.size, BLOCK), p.groups * gb_ceil_div(p.maps, run));
    return launch(device, run == 4 ? make_maps<T, 4> : make_maps<T, 8>, grid, BLOCK, 0, p, from, w, to);
}

/* ---- The gradient for w */

constexpr int FILTERS = 4, TAPS = 9; /* a tile of w, in one channel */

struct Tiles {
    Axis y, x;
    int images, groups, channels, filters; /* the last two in each group */
    int filter_tiles, tap_tiles;
    int stretch; /* of the positions of all the images */
};

/* blockIdx.x is a tile, and blockIdx.y a stretch. `partials` is [the elements of w, stretches]. */
template <class T>
__global__ void __launch_bounds__(BLOCK)
    sum_stretch(Tiles t, const T *__restrict__ x, const T *__restrict__ y, T *partials) {
    int first_tap = blockIdx.x % t.tap_tiles * TAPS;
    int first_filter = blockIdx.x / t.tap_tiles % t.filter_tiles * FILTERS;
    int channel = blockIdx.x / t.tap_tiles / t.filter_tiles; /* among all the groups' */
    int group = channel / t.channels;
    int taps = t.y.taps * t.x.taps;
    int positions = t.y.size * t.x.size;
    int down[TAPS], across[TAPS];
#pragma unroll
    for (int k = 0; k < TAPS; k++) {
        int tap = min(first_tap + k, taps - 1); /* what is past the last is summed, and not kept */
        down[k] = t.y.first + tap / t.x.taps;
        across[k] = t.x.first + tap % t.x.taps;
    }

    T sums[FILTERS][TAPS] = {};
    unsigned end = min((int64_t)(blockIdx.y + 1) * t.stretch, (int64_t)t.images * positions);
    for (unsigned i = blockIdx.y * t.stretch + threadIdx.x; i < end; i += BLOCK) {
        int image = i / positions;
        int position = i % positions;
        int top = position / t.x.size * t.y.stride;
        int left = position % t.x.size * t.x.stride;
        const T *plane = x + (image * t.groups * t.channels + channel) * t.y.source_size * t.x.source_size;
        const T *maps = y + ((image * t.groups + group) * t.filters + first_filter) * positions + position;
        T deltas[FILTERS];
#pragma unroll
        for (int f = 0; f < FILTERS; f++) deltas[f] = first_filter + f < t.filters ? maps[f * positions] : 0;
#pragma unroll
        for (int k = 0; k < TAPS; k++) {
            int row = top + down[k];
            int column = left + across[k];
            T value = t.y.has(row) && t.x.has(column) ? plane[row * t.x.source_size + column] : 0;
#pragma unroll
            for (int f = 0; f < FILTERS; f++) sums[f][k] = fma(value, deltas[f], sums[f][k]);
        }
    }

    __shared__ T of_warps[BLOCK / 32][FILTERS * TAPS];
#pragma unroll
    for (int i = 0; i < FILTERS * TAPS; i++) {
        T sum = warp_sum(sums[i / TAPS][i % TAPS]);
        if (threadIdx.x % 32 == 0) of_warps[threadIdx.x / 32][i] = sum;
    }
    __syncthreads();
    int filter = first_filter + threadIdx.x / TAPS;
    int tap = first_tap + threadIdx.x % TAPS;
    if (threadIdx.x >= FILTERS * TAPS || filter >= t.filters || tap >= taps) return;
    T sum = 0;
    for (int warp = 0; warp < BLOCK / 32; warp++) sum += of_warps[warp][threadIdx.x];
    int64_t element = ((group * t.filters + filter) * t.channels + channel % t.channels) * taps + tap;
    partials[element * gridDim.y + blockIdx.y] = sum;
}

/* A warp has an element of w. */
template <class T> __global__ void add_stretches(int64_t threads, int stretches, const T *partials, T *w) {
    if (thread_index() >= threads) return;
    int64_t element = thread_index() / 32;
    double sum = 0;
    for (int i = threadIdx.x % 32; i < stretches; i += 32) sum += partials[element * stretches + i];
    sum = warp_sum(sum);
    if (threadIdx.x % 32 == 0) w[element] = sum;
}

template <class T>
gb_status correlate(gb_device *device, const gb_convolution *c, const T *x, const T *y, T *w) {
    constexpr int ENOUGH_BLOCKS = 2048, LEAST_STRETCH = 8 * BLOCK;
    const gb_windows &windows = c->windows;
    int taps = windows.y.window * windows.x.window;
    Tiles t = {Axis::forward(windows.y), Axis::forward(windows.x), (int)c->images, (int)c->groups};
    t.channels = c->channels / c->groups;
    t.filters = c->filters / c->groups;
    t.filter_tiles = gb_ceil_div(t.filters, FILTERS);
    t.tap_tiles = gb_ceil_div(taps, TAPS);
    int64_t tiles = c->channels * t.filter_tiles * t.tap_tiles;
    int64_t elements = c->filters * t.channels * taps;
    int64_t positions = c->images * windows.y.count * windows.x.count;
    int64_t affordable = c->workspace / (elements * sizeof(T));
    int64_t wanted = gb_max(gb_min(ENOUGH_BLOCKS / tiles, affordable), 1);
    t.stretch = gb_max(gb_ceil_div(positions, wanted), LEAST_STRETCH);
    int stretches = gb_ceil_div(positions, t.stretch);
    if (stretches == 1) return launch(device, sum_stretch<T>, tiles, BLOCK, 0, t, x, y, w);
    Scratch<T> partials(device);
    GB_TRY(partials.allocate(elements * stretches));
    GB_TRY(launch(device, sum_stretch<T>, dim3(tiles, stretches), BLOCK, 0, t, x, y, partials.data));
    return launch_each(device, add_stretches<T>, 32 * elements, stretches, partials.data, w);
}

} // namespace

gb_status gb_gpu_convolve_directly(gb_device *device, const gb_convolution *c,
                                   const gb_tensor *const *tensors) {
    return with_floats(tensors[GB_CONV_X], [&](auto *x) {
        using T = Element<decltype(x)>;
        T *w = data_of<T>(tensors[GB_CONV_W]);
        T *y = data_of<T>(tensors[GB_CONV_Y]);
        if (c->result == GB_CONV_W) return correlate(device, c, x, y, w);
        return c->result == GB_CONV_Y ? convolve(device, c, x, w, y) : convolve(device, c, y, w, x);
    });
}
