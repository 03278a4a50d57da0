/* launch.cuh: what the hand-written kernels' launchers share. */
#pragma once

#include <cuda_runtime.h>
#include <math.h>
#include <type_traits>

extern "C" {
#include "base/util.h"
#include "cuda/gpu.h"
}

constexpr int BLOCK = 256;

/* A block from the device's pool until the end of the scope. Queued kernels may go on using it after that. */
template <class T> class Scratch {
  public:
    explicit Scratch(gb_device *device) : device(device) {}
    Scratch(const Scratch &) = delete;
    ~Scratch() { gb_deallocate(device, data, bytes); }

    gb_status allocate(int64_t count) {
        bytes = count * sizeof(T);
        return gb_allocate(device, bytes, (void **)&data);
    }

    T *data = nullptr;

  private:
    gb_device *device;
    int64_t bytes = 0;
};

template <class T> T *data_of(const gb_tensor *t) { return (T *)gb_data(t); }

/* Calls a generic lambda with a float32 or float64 tensor's typed pointer. */
template <class F> gb_status with_floats(const gb_tensor *t, F f) {
    return t->dtype == GB_F32 ? f(data_of<float>(t)) : f(data_of<double>(t));
}
template <class Pointer> using Element = std::remove_pointer_t<Pointer>;

template <class... Parameters, class... Arguments>
gb_status launch(gb_device *device, void (*kernel)(Parameters...), dim3 grid, int threads, int shared_bytes,
                 Arguments... arguments) {
    cudaStream_t stream = gb_use_gpu(device)->stream;
    if (shared_bytes >= 32 << 10) GB_TRY(gb_allow_shared_memory((const void *)kernel, shared_bytes));
#ifdef __CUDACC__
    kernel<<<grid, threads, shared_bytes, stream>>>(arguments...);
    return gb_cuda_status(cudaGetLastError());
#else /* for `make routine-check` */
    return gb_cuda_status(emulator::run_grid(grid, threads, shared_bytes, [&] { kernel(arguments...); }));
#endif
}

/* One thread for each of `count` items, which is the kernel's first parameter. */
template <class... Parameters, class... Arguments>
gb_status launch_each(gb_device *device, void (*kernel)(int64_t, Parameters...), int64_t count,
                      Arguments... arguments) {
    return launch(device, kernel, gb_ceil_div(count, BLOCK), BLOCK, 0, count, arguments...);
}

/* The same for a kernel that calls load_then_store. */
template <class... Parameters, class... Arguments>
gb_status launch_in_fours(gb_device *device, void (*kernel)(int64_t, Parameters...), int64_t count,
                          Arguments... arguments) {
    return launch(device, kernel, gb_ceil_div(count, 4 * BLOCK), BLOCK, 0, count, arguments...);
}

/* Calls store(i, load(i)) for this thread's four of `count` items. One load for each thread is too few to keep
 * memory busy, so it makes all four first. */
template <class Load, class Store> __device__ void load_then_store(int64_t count, Load load, Store store) {
    int64_t first = (int64_t)blockIdx.x * 4 * BLOCK + threadIdx.x;
    decltype(load(first)) values[4];
#pragma unroll
    for (int k = 0; k < 4; k++) values[k] = load(min(first + k * BLOCK, count - 1));
#pragma unroll
    for (int k = 0; k < 4; k++)
        if (first + k * BLOCK < count) store(first + k * BLOCK, values[k]);
}

__device__ inline int64_t thread_index() { return (int64_t)blockIdx.x * blockDim.x + threadIdx.x; }

/* Every lane must call it, and all get the same bits. */
template <class T> __device__ T warp_sum(T value) {
    for (int distance = 16; distance > 0; distance /= 2) value += __shfl_xor_sync(~0U, value, distance);
    return value;
}

/* sort.cu. Stably sorts pairs by their keys' low bits; the two halves of each array take turns holding them. */
struct Pairs {
    gb_u64 *keys, *spare_keys;
    gb_i64 *values, *spare_values;
};
gb_status sort_pairs(gb_device *device, Pairs &pairs, int64_t count, int bits);
