/* image.cuh: what the image kernels share. */
#pragma once

#include "../launch.cuh"

extern "C" {
#include "routines/image/image.h"
}

/* What pixels of type T are computed in. */
template <class T> using Real = std::conditional_t<std::is_same_v<T, double>, double, float>;

template <class T> __device__ T to_pixel(Real<T> value) {
    if constexpr (std::is_same_v<T, gb_u8>)
        return min(max(__float2int_rn(value), 0), 255);
    else
        return value;
}

/* Calls a generic lambda with a uint8, float32 or float64 tensor's typed pointer. */
template <class F> gb_status with_pixels(const gb_tensor *t, F f) {
    return t->dtype == GB_U8 ? f(data_of<gb_u8>(t)) : with_floats(t, f);
}
