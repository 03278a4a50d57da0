/* image.cuh: what the image kernels share. */
#pragma once

#include "../launch.cuh"

extern "C" {
#include "cuda/image.h"
}

/* Calls a generic lambda with a uint8, float32 or float64 tensor's typed pointer. */
template <class F> gb_status with_pixels(const gb_tensor *t, F f) {
    return t->dtype == GB_U8 ? f(data_of<gb_u8>(t)) : with_floats(t, f);
}
