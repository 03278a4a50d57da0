#include "core/tape.h"

#include <string.h>

#include "core/device.h"

enum {
    LONG_TAPE = 96, /* nodes */
    CAPACITY =
        LONG_TAPE + 32, /* groups; no operation of record.h or routines.h adds more than the difference */
};

static gb_group groups[CAPACITY];
static gb_group *order[CAPACITY]; /* in the order they will run */
static int first, end;            /* the part of `order` that has not run */
static int nodes;

bool gb_tape_is_long(void) { return nodes >= LONG_TAPE; }

/* The position of the last group that an access must follow, if it is past `after`. */
static int last_dependency(const gb_storage *storage, bool writes, int after) {
    for (int i = end - 1; i > after; i--)
        if (gb_group_precedes(order[i], storage, writes)) return i;
    return after;
}

/* A new group runs as early as it can, which leaves later groups open to the nodes that use its result. */
static gb_status insert_group(int position, gb_group **group) {
    if (end == CAPACITY) return GB_FAIL("too many operations are pending");
    memmove(&order[position + 1], &order[position], (end - position) * sizeof(gb_group *));
    *group = order[position] = &groups[end++];
    return GB_OK;
}

gb_status gb_tape_add(const gb_node *node) {
    if (gb_numel(node->domain) == 0) return gb_storage_allocate(node->out->storage);
    int after = last_dependency(node->out->storage, true, first - 1);
    for (int i = 0; i < node->arity; i++)
        if (node->args[i].kind == GB_ELEMENTS || node->args[i].kind == GB_TABLE)
            after = last_dependency(node->args[i].tensor->storage, false, after);
    nodes++;
    for (int i = after < first ? first : after; i < end; i++)
        if (gb_group_join(order[i], node)) return GB_OK;
    gb_group *group;
    GB_TRY(insert_group(after + 1, &group));
    gb_group_start(group, node);
    return GB_OK;
}

gb_status gb_tape_add_call(const gb_call *call) {
    int after = first - 1;
    for (int i = 0; i < call->count; i++)
        after = last_dependency(call->tensors[i].storage, i >= call->inputs, after);
    nodes++;
    gb_group *group;
    GB_TRY(insert_group(after + 1, &group));
    gb_group_start_call(group, call);
    return GB_OK;
}

static bool awaits_memory(const gb_access *a) {
    return a->written && !a->storage->data && a->storage->ownership == GB_REACHABLE;
}

int64_t gb_tape_pending_bytes(void) {
    int64_t bytes = 0;
    for (int i = first; i < end; i++)
        for (int k = 0; k < order[i]->access_count; k++)
            if (awaits_memory(&order[i]->accesses[k])) bytes += order[i]->accesses[k].storage->bytes;
    return bytes;
}

static gb_status run(gb_group *group) {
    for (int k = 0; k < group->access_count; k++) {
        const gb_access *a = &group->accesses[k];
        if (a->written && gb_access_escapes(group, a)) GB_TRY(gb_storage_allocate(a->storage));
    }
    if (group->call.run) {
        GB_TRY(group->call.run(group->device, &group->call));
    } else {
        gb_plan plan;
        gb_group_plan(group, &plan);
        GB_TRY(group->device->backend->run_plan(group->device, &plan));
    }
    gb_counters.kernels_launched++;
    return GB_OK;
}

static void retire_first(void) {
    const gb_group *group = order[first++];
    for (int k = 0; k < group->access_count; k++) gb_storage_release(group->accesses[k].storage);
    if (first == end) first = end = nodes = 0;
}

gb_status gb_tape_flush(void) {
    while (first < end) {
        GB_TRY(run(order[first]));
        retire_first();
    }
    return gb_host()->started ? gb_check_fault(gb_host()) : GB_OK;
}

void gb_tape_discard(void) {
    while (first < end) {
        const gb_group *group = order[first];
        for (int k = 0; k < group->access_count; k++) {
            const gb_access *a = &group->accesses[k];
            if (a->creates && a->storage->ownership == GB_REACHABLE) gb_storage_disown(a->storage, GB_LOST);
        }
        retire_first();
    }
}
