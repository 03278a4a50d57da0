/* cumsum.cuh: running sums for other kernels' launchers. */
#pragma once

#include "launch.cuh"

/* cumsum_rows.cu. The running sums, taken as Sum, along each of [count, n] rows. `out` may be `x`. */
template <class T, class Sum>
gb_status scan_rows(gb_device *device, int64_t count, int64_t n, const T *x, bool exclusive, T *out);
