/* bins.cuh: the way of adding by index that suits a short target. */
#pragma once

#include "launch.cuh"

constexpr int MOST_BINS = 2048;

/* The target is contiguous, with 1 to MOST_BINS elements, and the source has one element for each index. */
gb_status add_into_bins(gb_device *device, const gb_tensor *indices, const gb_tensor *source,
                        const gb_tensor *target);
