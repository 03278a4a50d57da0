#include "program/scan.h"

#include <stdlib.h>

#include "base/device.h"
#include "fusion/tape.h"
#include "ops/record.h"

typedef struct gb_step_kernel {
    gb_group group;
    gb_plan plan;
} kernel;

void gb_scan_begin(gb_recording *scan, gb_context *context, int64_t steps, int64_t every) {
    scan->context = context;
    scan->steps = steps;
    scan->every = every;
    scan->generator_before = context->generator;
    scan->replayed = false;
    scan->count = 0;
}

void gb_scan_end(gb_recording *scan) {
    gb_tape_discard(scan->context->tape);
    for (int i = 0; i < scan->count; i++) {
        gb_group_release(&scan->kernels[i]->group, scan->replayed);
        free(scan->kernels[i]);
    }
    scan->count = 0;
    if (!scan->replayed) scan->context->generator = scan->generator_before;
}

gb_status gb_scan_keep(gb_recording *scan) {
    for (const gb_group *next; (next = gb_tape_first(scan->context->tape));) {
        if (scan->count == GB_MOST_KERNELS)
            return GB_FAIL("a step may have at most %d kernels; let gb.scan do the looping, or use gb.fuse",
                           GB_MOST_KERNELS);
        if (scan->count > 0 && next->device != scan->kernels[0]->group.device)
            return GB_FAIL(
                "a step must work on one device, got %s and %s; move tensors with :to before the scan",
                scan->kernels[0]->group.device->name, next->device->name);
        scan->kernels[scan->count] = malloc(sizeof(kernel));
        if (!scan->kernels[scan->count]) return GB_FAIL_MEMORY("out of memory");
        scan->kernels[scan->count++]->group = *next;
        gb_tape_take_first(scan->context->tape);
    }
    return GB_OK;
}

gb_status gb_scan_allocate(gb_recording *scan) {
    for (int i = 0; i < scan->count; i++) GB_TRY(gb_group_allocate(&scan->kernels[i]->group));
    return GB_OK;
}

static gb_status run_step(void *recording) {
    const gb_recording *scan = recording;
    for (int i = 0; i < scan->count; i++)
        GB_TRY(gb_group_run(&scan->kernels[i]->group, &scan->kernels[i]->plan));
    return GB_OK;
}

gb_status gb_scan_replay(gb_recording *scan, int64_t *done) {
    int64_t steps = scan->steps, every = scan->every;
    int64_t draws = (int64_t)(scan->context->generator.calls - scan->generator_before.calls);
    scan->context->generator.calls = scan->generator_before.calls + draws * steps;
    scan->replayed = true;
    if (scan->count == 0 || steps == 0) return GB_OK;
    for (int i = 0; i < scan->count; i++)
        if (!scan->kernels[i]->group.call.routine)
            gb_group_plan(&scan->kernels[i]->group, &scan->kernels[i]->plan);

    gb_device *device = scan->kernels[0]->group.device;
    gb_replay replay = {steps, scan->count,
                        scan->count == 1 && !scan->kernels[0]->group.call.routine ? &scan->kernels[0]->plan
                                                                                  : NULL,
                        run_step, scan};
    device->clock = (gb_clock){.count = 1, .every = every, .draws = draws};
    gb_status status = device->backend->replay(device, &replay);
    if (status == GB_INTERRUPTED) {
        *done = device->clock.offset;
        scan->context->generator.calls = scan->generator_before.calls + draws * *done;
        gb_set_message("interrupted! %lld of %lld steps were run", (long long)*done, (long long)steps);
    }
    device->clock = (gb_clock){0};
    return status == GB_OK && gb_is_host(device) ? gb_check_fault(device) : status;
}
