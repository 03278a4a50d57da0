/* planner.h: gathers operations into groups, each of which runs as one kernel. */
#ifndef GB_PLANNER_H
#define GB_PLANNER_H

#include "fusion/plan.h"
#include "ops/call.h"

/* One view of a storage, in the group's axes. Each holds a reference. */
typedef struct {
    gb_storage *storage; /* NULL for positions */
    const gb_motion *motion;
    int64_t offset, stride[GB_MAX_AXES];
    gb_dtype dtype;
    bool anywhere; /* the strides do not say which elements it touches */
    bool loaded, written;
    bool creates; /* the storage has no contents before this group */
    bool vacant;  /* it was a temporary's, and may be used again */
    int value;    /* the instruction that holds its current contents, or -1 */
} gb_access;

/* All that a node changes in a group, besides its accesses. Putting an earlier one back takes nodes away. */
typedef struct {
    int64_t size[GB_MAX_AXES], numel; /* aligned to the last axis, and 1 before the first */
    unsigned reduced;
    bool reduces;
    bool in_place; /* it changes existing elements, so no position may be visited twice */
    int state_words, access_count, instruction_count, scalar_count;
} gb_outline;

typedef struct {
    gb_device *device;
    gb_outline outline;
    int vacancies;  /* among the accesses */
    unsigned order; /* the marks of tape.h that its operations carry */
    gb_access accesses[GB_MAX_OPERANDS];
    gb_instruction instructions[GB_MAX_INSTRUCTIONS];
    gb_scalar scalars[GB_MAX_SCALARS];
    gb_call call; /* if call.routine is set, the group is that call alone */
} gb_group;

/* What it takes to remove a node that is the last in its group. */
typedef struct {
    gb_group *group;
    gb_outline outline;
    int out;       /* the access that it wrote */
    int out_value; /* and that access's fields before */
    bool out_written, out_creates;
    bool creates; /* it is the first to write its storage */
} gb_undo;

void gb_group_start(gb_group *group, gb_device *device);
void gb_group_start_call(gb_group *group, const gb_call *call);

/* Adds the node if the group can compute it with the results it would have alone. An empty group always can. */
bool gb_group_join(gb_group *group, const gb_node *node, gb_undo *undo);
void gb_group_undo(const gb_undo *undo);

/* Gives up the access of a temporary that was made in the group, and that nothing will use again. */
void gb_group_forget(gb_group *group, const gb_storage *temporary);

/* Whether a read (or a write) of the storage must come after the group. */
bool gb_group_precedes(const gb_group *group, const gb_storage *storage, bool writes);

/* Drops its references. If it has not run, the tensors it would have made report that when used. */
void gb_group_release(const gb_group *group, bool has_run);

/* schedule.c */

/* Lays out the plan, which points into the group, and completes the instructions with stores. `escaping` has a
 * bit for each access whose writes must reach memory; those, and all that is read, must have theirs. With
 * `may_skip_stores`, a store is planned for everything that a script was handed, and skipped by a null pointer
 * if it does not escape, so that the kernel does not depend on what the collector has found. */
void gb_group_plan(gb_group *group, uint64_t escaping, bool may_skip_stores, gb_plan *plan);

/* A call has no use for the plan. */
gb_status gb_group_run(const gb_group *group, gb_plan *plan);

#endif
