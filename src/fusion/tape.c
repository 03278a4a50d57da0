#include "fusion/tape.h"

#include <string.h>

#include "base/device.h"

/* No one operation adds more than SPARE nodes. */
enum { LONG_TAPE = 96, SPARE = 40, CAPACITY = LONG_TAPE + SPARE };

static gb_group groups[CAPACITY];
static gb_group *order[CAPACITY]; /* in the order they will run */
static int first, end;            /* the part of `order` that has not run */
static int nodes;

bool gb_tape_is_long(void) { return nodes >= LONG_TAPE; }

/* The position of the last group that an access must follow, if it is past `after`. */
static int last_dependency(const gb_storage *storage, bool writes, int after) {
    for (int i = end - 1; i > after && storage->references > 0; i--)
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
        after = last_dependency(call->tensors[i].storage, call->writes >> i & 1, after);
    nodes++;
    gb_group *group;
    GB_TRY(insert_group(after + 1, &group));
    gb_group_start_call(group, call);
    return GB_OK;
}

static bool awaits_memory(const gb_access *a) {
    return a->written && !a->storage->data && a->storage->ownership == GB_REACHABLE;
}

int64_t gb_tape_store_cost(void) {
    int64_t bytes = 0;
    for (int i = first; i < end; i++)
        for (int k = 0; k < order[i]->access_count; k++)
            if (awaits_memory(&order[i]->accesses[k]))
                bytes += order[i]->accesses[k].storage->bytes / (gb_is_host(order[i]->device) ? 1 : 16);
    return bytes;
}

const gb_group *gb_tape_first(void) { return first < end ? order[first] : NULL; }

void gb_tape_take_first(void) {
    if (++first == end) first = end = nodes = 0;
}

/* A fused call that has failed, or whose result is empty, can leave temporaries that no memory could hold.
 * Nobody would see them, and computing them could take hours. */
static bool is_vast_and_unwanted(const gb_group *g) {
    if (g->call.routine || g->numel <= INT32_MAX) return false;
    for (const gb_access *a = g->accesses; a < g->accesses + g->access_count; a++)
        if (a->written && (a->storage->ownership == GB_REACHABLE || a->storage->references > 1)) return false;
    return true;
}

gb_status gb_tape_flush(void) {
    for (; first < end; gb_tape_take_first()) {
        gb_group *group = order[first];
        gb_plan plan;
        GB_TRY(gb_group_allocate(group));
        if (!group->call.routine) gb_group_plan(group, &plan);
        if (!is_vast_and_unwanted(group)) GB_TRY(gb_group_run(group, &plan));
        gb_group_release(group, true);
    }
    return gb_host()->started ? gb_check_fault(gb_host()) : GB_OK;
}

void gb_tape_discard(void) {
    for (; first < end; gb_tape_take_first()) gb_group_release(order[first], false);
}
