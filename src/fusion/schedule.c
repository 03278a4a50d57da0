/* schedule.c: runs a finished group, deciding what is stored and when each instruction runs. */
#include "base/context.h"
#include "base/util.h"
#include "fusion/planner.h"

/* A written storage has one access in its group, so any other reference is from a later one. */
static bool escapes_group(const gb_group *group, const gb_access *access) {
    return group->call.routine || access->storage->ownership == GB_REACHABLE || access->storage->references > 1;
}

static void append_axes(const gb_group *g, unsigned axes, gb_plan *plan, int64_t *count) {
    *count = 1;
    for (int axis = 0; axis < GB_MAX_AXES; axis++) {
        if (g->size[axis] == 1 || !(axes >> axis & 1)) continue;
        for (int k = 0; k < g->access_count; k++)
            plan->operands[k].stride[plan->axes] = g->accesses[k].stride[axis];
        plan->size[plan->axes++] = g->size[axis];
        *count *= g->size[axis];
    }
}

static void lay_out(const gb_group *g, gb_plan *plan) {
    unsigned inner = g->reduces ? g->reduced : ~0U;
    plan->axes = 0;
    append_axes(g, ~inner, plan, &plan->rows);
    plan->outer_axes = plan->axes;
    append_axes(g, inner, plan, &plan->row_length);
    if (plan->axes == plan->outer_axes) {
        for (int k = 0; k < g->access_count; k++) plan->operands[k].stride[plan->axes] = 0;
        plan->size[plan->axes++] = 1;
    }
}

/* A store is planned for everything that a script was handed, and skipped by a null pointer if the script has
 * dropped it. So the kernel does not depend on what the collector has found. */
static void bind_operands(gb_group *g, gb_plan *plan) {
    for (int k = 0; k < g->access_count; k++) {
        const gb_access *a = &g->accesses[k];
        gb_operand *operand = &plan->operands[k];
        bool escapes = a->written && escapes_group(g, a);
        bool has_memory = a->storage && (escapes || a->loaded || a->anywhere);
        operand->data = has_memory ? (char *)a->storage->data + a->offset * gb_dtype_size(a->dtype) : NULL;
        operand->pace = a->pace, operand->advance = a->advance;
        operand->stored = escapes || (a->written && a->storage->ownership != GB_INTERNAL);
        if (operand->stored)
            g->instructions[plan->instruction_count++] =
                (gb_instruction){.opcode = GB_STORE,
                                 .dtype = a->dtype,
                                 .slot = k,
                                 .arity = 1,
                                 .arg = {a->value},
                                 .stage = g->instructions[a->value].stage};
    }
}

static bool varies(const gb_plan *plan, const gb_instruction *in) {
    switch (in->opcode) {
    case GB_SCALAR:
    case GB_REDUCE: return false;
    case GB_LOAD:
    case GB_POSITION:
    case GB_RANDOM:
    case GB_STORE:
        for (int axis = plan->outer_axes; axis < plan->axes; axis++)
            if (plan->operands[in->slot].stride[axis] != 0) return true;
        return false;
    default:
        for (int i = 0; i < in->arity; i++)
            if (plan->instructions[in->arg[i]].varies) return true;
        return false;
    }
}

/* Reductions and stores each belong to one phase, and pull in what they need. Elements that were loaded are
 * overwritten in the last phase only, and per-row stores wait for the last stage. */
static void assign_phases(gb_group *g, gb_plan *plan) {
    plan->phases = 1;
    for (int i = 0; i < plan->instruction_count; i++) {
        gb_instruction *in = &g->instructions[i];
        in->varies = varies(plan, in);
        in->phases = 0;
        if (in->opcode == GB_REDUCE || in->varies)
            plan->phases = (int)gb_max(plan->phases, in->stage + in->varies);
    }
    for (int i = plan->instruction_count - 1; i >= 0; i--) {
        gb_instruction *in = &g->instructions[i];
        int needed = in->varies ? in->phases : 0;
        if (in->opcode == GB_REDUCE) needed = (1 << in->stage) >> 1;
        if (in->opcode == GB_STORE && !in->varies) in->stage = plan->phases;
        if (in->opcode == GB_STORE && in->varies)
            needed = in->phases = 1 << (g->accesses[in->slot].loaded ? plan->phases - 1 : in->stage);
        for (int j = 0; j < in->arity; j++) g->instructions[in->arg[j]].phases |= needed;
    }
}

void gb_group_plan(gb_group *g, gb_plan *plan) {
    plan->instructions = g->instructions, plan->instruction_count = g->instruction_count;
    plan->scalars = g->scalars, plan->scalar_count = g->scalar_count;
    plan->operand_count = g->access_count;
    plan->reduces = g->reduces;
    lay_out(g, plan);
    bind_operands(g, plan);
    assign_phases(g, plan);
    gb_plan_simplify(plan);
}

gb_status gb_group_allocate(const gb_group *g) {
    for (const gb_access *a = g->accesses; a < g->accesses + g->access_count; a++)
        if (a->written && escapes_group(g, a)) GB_TRY(gb_storage_allocate(a->storage));
    return GB_OK;
}

gb_status gb_group_run(const gb_group *g, gb_plan *plan) {
    GB_TRY(g->call.routine ? g->call.routine->run(g->device, &g->call)
                           : g->device->backend->run_plan(g->device, plan));
    gb_context *context = g->device->context;
    context->traces[context->counters.kernels_launched++ % GB_TRACED] =
        g->call.routine ? (gb_trace){gb_call_label(&g->call)}
                        : (gb_trace){plan->kind, plan->source, plan->rows, plan->row_length};
    return GB_OK;
}

void gb_group_release(const gb_group *g, bool has_run) {
    for (const gb_access *a = g->accesses; a < g->accesses + g->access_count; a++) {
        if (!has_run && a->creates && a->storage->ownership == GB_REACHABLE)
            gb_storage_disown(a->storage, GB_LOST);
        gb_storage_release(a->storage);
    }
}
