#include "fusion/cost.h"

#include "base/util.h"

enum {
    /* What a kernel costs before it does anything, in additions. */
    CPU_KERNEL = 1 << 12,
    GPU_KERNEL = 1 << 21,
    /* Past this many positions a GPU's kernel is bound by its work, and not by its launch. */
    LAUNCH_BOUND = 1 << 18,

    FUNCTION = 8, /* such as exp, or a division */
    GATHER = 8,
    DRAW = 32,
};

static bool is_function(gb_functor_id id) {
    return gb_functors[id].rule == GB_RULE_FLOAT || id == GB_FN_pow || id == GB_FN_floor_divide ||
           id == GB_FN_remainder;
}

int gb_cost_of(gb_opcode opcode, int op) {
    switch (opcode) {
    case GB_SCALAR:
    case GB_LOAD:
    case GB_POSITION: return 0;
    case GB_FUNCTOR: return is_function(op) ? FUNCTION : 1;
    case GB_GATHER: return op == GB_WRAPPING ? 1 : GATHER;
    case GB_RANDOM: return DRAW;
    default: return 1;
    }
}

int gb_cost_of_instructions(const gb_instruction *instructions, int count) {
    int cost = 0;
    for (int i = 0; i < count; i++) cost += gb_cost_of(instructions[i].opcode, instructions[i].op);
    return cost;
}

bool gb_is_worth_repeating(const gb_device *device, int cost, int64_t own, int64_t grid) {
    if (own == 1) return true; /* it is computed once a row, at most */
    if (grid > LAUNCH_BOUND) return false;
    return gb_max(cost, 1) * (grid - own) <= (gb_is_host(device) ? CPU_KERNEL : GPU_KERNEL);
}
