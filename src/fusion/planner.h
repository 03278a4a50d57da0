/* planner.h: gathers operations into groups, each of which runs as one kernel. */
#ifndef GB_PLANNER_H
#define GB_PLANNER_H

#include "ops/call.h"
#include "ops/ops.h"

/* An operation that can fuse: one instruction, its arguments, and where the result goes. */
typedef struct {
    gb_opcode opcode; /* GB_CAST, GB_FUNCTOR, GB_RANDOM, GB_GATHER or GB_REDUCE */
    int op;
    gb_dtype compute, result;
    int arity;
    gb_value args[GB_MAX_ARGS + 1]; /* they broadcast to the domain; a gather's table comes last */
    const gb_shape *domain;
    unsigned reduced; /* a bit for each axis of the domain that is reduced; `out` has size 1 there */
    const gb_tensor *out;
} gb_node;

/* One view of a storage, in the group's axes. Each holds a reference. */
typedef struct {
    gb_storage *storage; /* NULL for positions */
    int64_t offset, advance, stride[GB_MAX_AXES];
    gb_pace pace;
    gb_dtype dtype;
    bool anywhere; /* the strides do not say which elements it touches */
    bool loaded, written;
    bool creates; /* the storage has no contents before this group */
    int value;    /* the instruction that holds its current contents, or -1 */
} gb_access;

typedef struct {
    gb_device *device;
    int64_t size[GB_MAX_AXES], numel; /* aligned to the last axis, and 1 before the first */
    unsigned reduced;
    bool reduces;
    bool in_place; /* it changes existing elements, so no position may be visited twice */
    int state_words, access_count, instruction_count, scalar_count;
    gb_access accesses[GB_MAX_OPERANDS];
    gb_instruction instructions[GB_MAX_INSTRUCTIONS];
    gb_scalar scalars[GB_MAX_SCALARS];
    gb_call call; /* if call.routine is set, the group is that call alone */
} gb_group;

void gb_group_start(gb_group *group, const gb_node *node);
void gb_group_start_call(gb_group *group, const gb_call *call);

/* Adds the node if the group can compute it with the results it would have alone. */
bool gb_group_join(gb_group *group, const gb_node *node);

/* Whether a read (or a write) of the storage must come after the group. */
bool gb_group_precedes(const gb_group *group, const gb_storage *storage, bool writes);

/* Allocates the written storage that anything outside the group can still read. */
gb_status gb_group_allocate(const gb_group *group);

/* Completes an allocated group's instructions with stores, and lays out the plan, which points into it. */
void gb_group_plan(gb_group *group, gb_plan *plan);

/* A call has no use for the plan. */
gb_status gb_group_run(const gb_group *group, gb_plan *plan);

/* Drops its references. If it has not run, the tensors it would have made report that when used. */
void gb_group_release(const gb_group *group, bool has_run);

#endif
