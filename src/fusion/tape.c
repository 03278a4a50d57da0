#include "fusion/tape.h"

#include <stdlib.h>
#include <string.h>

#include "base/device.h"

/* No one operation adds more than SPARE nodes. */
enum { LONG_TAPE = 96, SPARE = 40, CAPACITY = LONG_TAPE + SPARE };

struct gb_tape {
    int first, end; /* the part of `order` that has not run */
    int nodes;
    gb_group *order[CAPACITY]; /* in the order they will run */
    gb_group groups[CAPACITY];
};

gb_tape *gb_tape_new(void) {
    gb_tape *tape = malloc(sizeof *tape); /* only the groups that are used become real memory */
    if (tape) tape->first = tape->end = tape->nodes = 0;
    return tape;
}

void gb_tape_free(gb_tape *tape) {
    if (tape) gb_tape_discard(tape);
    free(tape);
}

bool gb_tape_is_long(const gb_tape *tape) { return tape->nodes >= LONG_TAPE; }

/* The position of the last group that an access must follow, if it is past `after`. */
static int last_dependency(const gb_tape *tape, const gb_storage *storage, bool writes, int after) {
    for (int i = tape->end - 1; i > after && storage->references > 0; i--)
        if (gb_group_precedes(tape->order[i], storage, writes)) return i;
    return after;
}

/* A new group runs as early as it can, which leaves later groups open to the nodes that use its result. */
static gb_status insert_group(gb_tape *tape, int position, gb_group **group) {
    if (tape->end == CAPACITY) return GB_FAIL("too many operations are pending");
    memmove(&tape->order[position + 1], &tape->order[position], (tape->end - position) * sizeof(gb_group *));
    *group = tape->order[position] = &tape->groups[tape->end++];
    return GB_OK;
}

gb_status gb_tape_add(gb_tape *tape, const gb_node *node) {
    if (gb_numel(node->domain) == 0) return gb_storage_allocate(node->out->storage);
    int after = last_dependency(tape, node->out->storage, true, tape->first - 1);
    for (int i = 0; i < node->arity; i++)
        if (node->args[i].kind == GB_ELEMENTS || node->args[i].kind == GB_TABLE)
            after = last_dependency(tape, node->args[i].tensor->storage, false, after);
    tape->nodes++;
    for (int i = after < tape->first ? tape->first : after; i < tape->end; i++)
        if (gb_group_join(tape->order[i], node)) return GB_OK;
    gb_group *group;
    GB_TRY(insert_group(tape, after + 1, &group));
    gb_group_start(group, node);
    return GB_OK;
}

gb_status gb_tape_add_call(gb_tape *tape, const gb_call *call) {
    int after = tape->first - 1;
    for (int i = 0; i < call->count; i++)
        after = last_dependency(tape, call->tensors[i].storage, call->writes >> i & 1, after);
    tape->nodes++;
    gb_group *group;
    GB_TRY(insert_group(tape, after + 1, &group));
    gb_group_start_call(group, call);
    return GB_OK;
}

static bool awaits_memory(const gb_access *a) {
    return a->written && !a->storage->data && a->storage->ownership == GB_REACHABLE;
}

int64_t gb_tape_store_cost(const gb_tape *tape) {
    int64_t bytes = 0;
    for (int i = tape->first; i < tape->end; i++)
        for (int k = 0; k < tape->order[i]->access_count; k++)
            if (awaits_memory(&tape->order[i]->accesses[k]))
                bytes +=
                    tape->order[i]->accesses[k].storage->bytes / (gb_is_host(tape->order[i]->device) ? 1 : 16);
    return bytes;
}

const gb_group *gb_tape_first(const gb_tape *tape) {
    return tape->first < tape->end ? tape->order[tape->first] : NULL;
}

void gb_tape_take_first(gb_tape *tape) {
    if (++tape->first == tape->end) tape->first = tape->end = tape->nodes = 0;
}

/* A fused call that has failed, or whose result is empty, can leave temporaries that no memory could hold.
 * Nobody would see them, and computing them could take hours. */
static bool is_vast_and_unwanted(const gb_group *g) {
    if (g->call.routine || g->numel <= INT32_MAX) return false;
    for (const gb_access *a = g->accesses; a < g->accesses + g->access_count; a++)
        if (a->written && (a->storage->ownership == GB_REACHABLE || a->storage->references > 1)) return false;
    return true;
}

gb_status gb_tape_flush(gb_tape *tape) {
    for (; tape->first < tape->end; gb_tape_take_first(tape)) {
        gb_group *group = tape->order[tape->first];
        gb_plan plan;
        GB_TRY(gb_group_allocate(group));
        if (!group->call.routine) gb_group_plan(group, &plan);
        if (!is_vast_and_unwanted(group)) GB_TRY(gb_group_run(group, &plan));
        gb_group_release(group, true);
    }
    return GB_OK;
}

void gb_tape_discard(gb_tape *tape) {
    for (; tape->first < tape->end; gb_tape_take_first(tape)) gb_group_release(tape->order[tape->first], false);
}
