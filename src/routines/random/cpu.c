#include <math.h>

#include "cpu/cpu.h"

#define GB_GENERATE gb_philox
#include "shared/poisson.h"

gb_status gb_cpu_poisson(gb_device *device, const gb_tensor *rates, const gb_tensor *counts, int64_t seed,
                         int64_t call) {
    const double *rate = gb_data(rates);
    double *count = gb_data(counts);
    int64_t n = gb_numel(&rates->shape);
    call += device->clock.calls + device->clock.offset * device->clock.draws;
#pragma omp parallel for num_threads(gb_cpu_threads(n, 32 * n))
    for (int64_t i = 0; i < n; i++) count[i] = gb_poisson(rate[i], seed, i, call, &device->mailbox->fault);
    return GB_OK;
}
