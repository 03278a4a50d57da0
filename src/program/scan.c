#include "program/scan.h"

#include <stdlib.h>

#include "base/device.h"
#include "fusion/tape.h"
#include "ops/record.h"

enum { MOST_KERNELS = 4096 };

typedef struct {
    gb_group group;
    gb_plan plan;
} kernel;

static kernel *kernels[MOST_KERNELS];
static int count;
static gb_generator generator_before;
static bool replayed;

void gb_scan_begin(void) { generator_before = gb_random, replayed = false; }

void gb_scan_end(void) {
    gb_tape_discard();
    for (int i = 0; i < count; i++) {
        gb_group_release(&kernels[i]->group, replayed);
        free(kernels[i]);
    }
    count = 0;
    if (!replayed) gb_random = generator_before;
}

gb_status gb_scan_keep(void) {
    for (const gb_group *next; (next = gb_tape_first());) {
        if (count == MOST_KERNELS)
            return GB_FAIL("a step may have at most %d kernels; let gb.scan do the looping, or use gb.fuse",
                           MOST_KERNELS);
        if (count > 0 && next->device != kernels[0]->group.device)
            return GB_FAIL(
                "a step must work on one device, got %s and %s; move tensors with :to before the scan",
                kernels[0]->group.device->name, next->device->name);
        kernels[count] = malloc(sizeof(kernel));
        if (!kernels[count]) return GB_FAIL_MEMORY("out of memory");
        kernels[count++]->group = *next;
        gb_tape_take_first();
    }
    return GB_OK;
}

gb_status gb_scan_allocate(void) {
    for (int i = 0; i < count; i++) GB_TRY(gb_group_allocate(&kernels[i]->group));
    return GB_OK;
}

static gb_status run_step(void) {
    for (int i = 0; i < count; i++) GB_TRY(gb_group_run(&kernels[i]->group, &kernels[i]->plan));
    return GB_OK;
}

gb_status gb_scan_replay(int64_t steps, int64_t every, int64_t *done) {
    int64_t draws = (int64_t)(gb_random.calls - generator_before.calls);
    gb_random.calls = generator_before.calls + draws * steps;
    replayed = true;
    if (count == 0 || steps == 0) return GB_OK;
    for (int i = 0; i < count; i++)
        if (!kernels[i]->group.call.routine) gb_group_plan(&kernels[i]->group, &kernels[i]->plan);

    gb_device *device = kernels[0]->group.device;
    gb_replay replay = {steps, count, count == 1 && !kernels[0]->group.call.routine ? &kernels[0]->plan : NULL,
                        run_step};
    device->clock = (gb_clock){.count = 1, .every = every, .draws = draws};
    gb_status status = device->backend->replay(device, &replay);
    if (status == GB_INTERRUPTED) {
        *done = device->clock.offset;
        gb_random.calls = generator_before.calls + draws * *done;
        gb_set_message("interrupted! %lld of %lld steps were run", (long long)*done, (long long)steps);
    }
    device->clock = (gb_clock){0};
    return status == GB_OK && gb_is_host(device) ? gb_check_fault(device) : status;
}
