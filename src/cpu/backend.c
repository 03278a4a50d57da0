/* backend.c: the CPU as a device. Everything runs at once, so there is nothing to wait for. */
#include <omp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/interrupt.h"
#include "base/util.h"
#include "cpu/cpu.h"
#include "cpu/loops.h"

static gb_status start(gb_device *device) {
    gb_cpu *cpu = calloc(1, sizeof *cpu);
    if (!cpu) return GB_FAIL_MEMORY("out of memory");
    device->state = cpu;
    device->mailbox = &cpu->mailbox;
    snprintf(device->description, sizeof device->description, "%d threads, %s vectors", omp_get_max_threads(),
             gb_cpu_loops()->name);
    return GB_OK;
}

static void stop(gb_device *device) {
    gb_cpu *cpu = device->state;
    gb_plan_cache_clear(&cpu->listings);
    free(cpu);
}

static gb_status wait(gb_device *device) { return GB_OK; }

static int64_t physical_bytes(void) {
    static _Atomic int64_t bytes;
    if (!bytes) bytes = sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE);
    return bytes;
}

static gb_status memory_info(gb_device *device, int64_t *free_bytes, int64_t *total_bytes) {
    *free_bytes = sysconf(_SC_AVPHYS_PAGES) * sysconf(_SC_PAGESIZE);
    *total_bytes = physical_bytes();
    return GB_OK;
}

/* Linux grants more than it has and kills the process later, so refuse what the machine cannot hold. */
static gb_status allocate(gb_device *device, int64_t bytes, void **block) {
    bool huge = bytes >= 4 * GB_MIB;
    if (device->pool.in_use + device->pool.cached + bytes > physical_bytes() ||
        posix_memalign(block, huge ? 2 * GB_MIB : 64, bytes) != 0)
        return GB_NO_MEMORY;
    if (huge) madvise(*block, bytes, MADV_HUGEPAGE);
    return GB_OK;
}

static void deallocate(gb_device *device, void *block) { free(block); }

static gb_status copy(gb_device *device, void *to, const void *from, int64_t bytes) {
    memcpy(to, from, bytes);
    return GB_OK;
}

static gb_status replay(gb_device *device, gb_replay *replay) {
    static const gb_i64 zero = 0;
    gb_clock *clock = &device->clock;
    replay->how = "the CPU runs them in turn";
    for (clock->base = &zero; clock->offset < replay->steps; clock->offset++) {
        if (clock->offset > 0) GB_TRY(gb_check_interrupt());
        GB_TRY(replay->run_step(replay->step));
    }
    return GB_OK;
}

static const struct gb_kernels kernels = {
#define ROUTINE(name, ...) .name = gb_cpu_##name,
#define SERVICE(result, name, ...) ROUTINE(name)
#include "ops/routines.def"
};

const gb_backend gb_cpu_backend = {
    .start = start,
    .stop = stop,
    .wait = wait,
    .memory_info = memory_info,
    .allocate = allocate,
    .deallocate = deallocate,
    .upload = copy,
    .download = copy,
    .run_plan = gb_cpu_run_plan,
    .replay = replay,
    .kernels = &kernels,
};
