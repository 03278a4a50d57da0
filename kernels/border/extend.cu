/* extend.cu: a window on a tensor that is continued past its ends.
 * Contract  See src/routines/border/routines.def.
 * Split     A thread has OWN elements of the window, a block's width apart, so that whole sectors are written.
 * Bound     Memory bandwidth. */
#include "launch.cuh"

extern "C" {
#include "routines/border/extension.h"
}

namespace {

constexpr int OWN = 4;

/* Divides numbers under 2^31 by a multiplication (Granlund and Montgomery, 1994). */
struct Divisor {
    unsigned value, factor, shift;

    Divisor() = default;
    explicit Divisor(int64_t by) : value(by), shift(gb_bits_for(by)) {
        factor = (((1ULL << shift) - by) << 32) / by + 1;
    }

    __device__ unsigned quotient(unsigned x) const { return (__umulhi(x, factor) + x) >> shift; }
};

struct Job {
    gb_extension e;
    Divisor sizes[GB_BORDERED_AXES];
    unsigned count;
};

/* The element of x that an element of the window shows, or -1. */
template <int AXES> __device__ int source_of(const Job &job, unsigned element) {
    constexpr int FIRST = GB_BORDERED_AXES - AXES;
    int source = 0;
    int step = 1;
    bool is_outside = false;
#pragma unroll
    for (int axis = GB_BORDERED_AXES - 1; axis >= FIRST; axis--) {
        unsigned rest = axis > FIRST ? job.sizes[axis].quotient(element) : 0;
        int wanted = (int)(element - rest * job.sizes[axis].value) - job.e.before[axis];
        int place = gb_place_within(wanted, job.e.given[axis], job.e.border);
        is_outside |= place < 0;
        source += place * step;
        step *= job.e.given[axis];
        element = rest;
    }
    return is_outside ? -1 : source;
}

template <class T, int AXES>
__global__ void fill_window(Job job, T constant, const T *__restrict__ x, T *window) {
    unsigned first = blockIdx.x * (OWN * BLOCK) + threadIdx.x;
    T values[OWN];
#pragma unroll
    for (int k = 0; k < OWN; k++) {
        int source = source_of<AXES>(job, min(first + k * BLOCK, job.count - 1));
        values[k] = source < 0 ? constant : x[source];
    }
#pragma unroll
    for (int k = 0; k < OWN; k++)
        if (first + k * BLOCK < job.count) window[first + k * BLOCK] = values[k];
}

template <class T>
gb_status extend(gb_device *device, const Job &job, const gb_tensor *x, const gb_tensor *window) {
    T constant;
    memcpy(&constant, &job.e.constant, sizeof constant);
    int ndim = x->shape.ndim;
    auto kernel = ndim == 1   ? fill_window<T, 1>
                  : ndim == 2 ? fill_window<T, 2>
                              : fill_window<T, GB_BORDERED_AXES>;
    return launch(device, kernel, gb_ceil_div(job.count, OWN * BLOCK), BLOCK, 0, job, constant, data_of<T>(x),
                  data_of<T>(window));
}

} // namespace

gb_status gb_gpu_extend(gb_device *device, const gb_tensor *x, const gb_tensor *window, gb_border border,
                        double constant, int64_t before_1, int64_t before_2, int64_t before_3,
                        int64_t before_4) {
    int64_t before[] = {before_1, before_2, before_3, before_4};
    Job job = {gb_extension_of(x, window, border, constant, before)};
    for (int axis = 0; axis < GB_BORDERED_AXES; axis++) job.sizes[axis] = Divisor(job.e.size[axis]);
    job.count = gb_numel(&window->shape);
    int bytes = gb_dtype_size(x->dtype);
    return (bytes == 8 ? extend<gb_u64> : bytes == 4 ? extend<gb_u32> : extend<gb_u8>)(device, job, x, window);
}
