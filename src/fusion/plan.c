/* plan.c: the layout of a plan's grid. */
#include "fusion/plan.h"

#include <stdlib.h>

#include "ops/ops.h"

/* The operand whose layout matters most: the first stored one of a map, else the least broadcast loaded one. */
static const gb_operand *leader(const gb_plan *plan) {
    const gb_operand *best = NULL;
    int best_score = -1;
    for (int i = 0; i < plan->instruction_count; i++) {
        const gb_instruction *in = &plan->instructions[i];
        if (in->opcode != (plan->reduces ? GB_LOAD : GB_STORE) || !in->varies) continue;
        int score = 0;
        for (int axis = 0; axis < plan->axes; axis++) score += plan->operands[in->slot].stride[axis] != 0;
        if (score > best_score) best = &plan->operands[in->slot], best_score = score;
    }
    return best;
}

bool gb_plan_is_columnar(const gb_plan *plan) {
    if (plan->outer_axes == 0 || plan->phases > 1) return false;
    const gb_operand *lead = leader(plan);
    if (!lead) return plan->row_length == 1;
    int64_t across = llabs(lead->stride[plan->outer_axes - 1]);
    return across != 0 && across < llabs(lead->stride[plan->axes - 1]);
}

static void swap(int64_t *values, int a, int b) {
    int64_t kept = values[a];
    values[a] = values[b], values[b] = kept;
}

void gb_plan_swap_axes(gb_plan *plan, int a, int b) {
    swap(plan->size, a, b);
    for (int k = 0; k < plan->operand_count; k++) swap(plan->operands[k].stride, a, b);
}

static void sort_axes(gb_plan *plan, const gb_operand *lead, int first, int end) {
    for (int i = first + 1; i < end; i++)
        for (int j = i; j > first && lead->stride[j - 1] && llabs(lead->stride[j - 1]) < llabs(lead->stride[j]);
             j--)
            gb_plan_swap_axes(plan, j - 1, j);
}

/* argmin and argmax keep the first of equal values, so they must meet the elements in order. */
static bool order_matters(const gb_plan *plan) {
    for (int i = 0; i < plan->instruction_count; i++) {
        const gb_instruction *in = &plan->instructions[i];
        if (in->opcode == GB_REDUCE && gb_reductions[in->op].result == GB_RESULT_INDEX) return true;
    }
    return false;
}

static bool evenly_spaced(const gb_plan *plan, int outer, int inner) {
    for (int k = 0; k < plan->operand_count; k++)
        if (plan->operands[k].stride[outer] != plan->operands[k].stride[inner] * plan->size[inner])
            return false;
    return true;
}

void gb_plan_simplify(gb_plan *plan) {
    if (plan->axes == 1) return;
    const gb_operand *lead = leader(plan);
    if (lead) sort_axes(plan, lead, 0, plan->outer_axes);
    if (lead && !order_matters(plan)) sort_axes(plan, lead, plan->outer_axes, plan->axes);

    int kept = 0, outer_axes = 0;
    for (int axis = 0; axis < plan->axes; axis++) {
        if (axis != 0 && axis != plan->outer_axes && evenly_spaced(plan, kept - 1, axis))
            plan->size[kept - 1] *= plan->size[axis];
        else
            plan->size[kept++] = plan->size[axis];
        for (int k = 0; k < plan->operand_count; k++)
            plan->operands[k].stride[kept - 1] = plan->operands[k].stride[axis];
        if (axis < plan->outer_axes) outer_axes = kept;
    }
    plan->axes = kept, plan->outer_axes = outer_axes;
}
