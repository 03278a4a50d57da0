/* cpu.c: how many threads, and which vectors, this machine's work gets. */
#include "cpu/cpu.h"

#include <omp.h>

#include "base/util.h"
#include "cpu/loops.h"

int gb_cpu_threads(int64_t tasks, int64_t work) {
    return work < GB_PARALLEL_WORK ? 1 : (int)gb_clamp(tasks, 1, omp_get_max_threads());
}

const gb_loops *gb_cpu_loops(void) {
#ifdef __x86_64__
    if (__builtin_cpu_supports("avx512dq") && __builtin_cpu_supports("avx512bw") &&
        __builtin_cpu_supports("avx512vl"))
        return &gb_loops_avx512;
    if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma") && __builtin_cpu_supports("bmi2"))
        return &gb_loops_avx2;
#endif
    return &gb_loops_baseline;
}
