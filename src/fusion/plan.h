/* plan.h: one fused kernel, as the planner hands it to a back end.
 *
 * A plan runs a list of instructions over a grid of positions. The grid's outer axes number its rows, and
 * reductions run along the inner ones; a plan without reductions has one row. An instruction has a value either
 * for each row or, if it `varies`, for each element. A row is worked through as
 *
 *     stage 0, phase 0, stage 1, phase 1, ..., stage `phases`
 *
 * where a stage runs the per-row instructions that have become ready, and a phase passes over the row's
 * elements. Loads always see memory as it was before the plan, so a phase simply recomputes what it needs. */
#ifndef GB_PLAN_H
#define GB_PLAN_H

#include <stddef.h>

#include "base/tensor.h"

enum {
    GB_PLAN_AXES = GB_MAX_AXES + 1,
    GB_MAX_ARGS = 4,
    GB_MAX_OPERANDS = 40, /* with the scalars, these fit CUDA's 4 KB of kernel arguments */
    GB_MAX_SCALARS = 48,
    GB_MAX_INSTRUCTIONS = 240,
    GB_MAX_PHASES = 8,
    GB_PLAN_BUCKETS = 1024,
    GB_MAX_STATE_WORDS = 20, /* of all reductions together */
};

typedef enum {
    GB_SCALAR,   /* scalars[slot]; plus the step of a scan, if `op` is set */
    GB_LOAD,     /* the element of operands[slot] */
    GB_POSITION, /* the offset that the strides of operands[slot] give, with no memory behind it */
    GB_RANDOM,   /* distribution `op` at that offset; args: seed, call number (both scalars) */
    GB_CAST,     /* arg 0, converted */
    GB_FUNCTOR,  /* gb_functors[op] of the args */
    GB_GATHER,   /* operands[slot].data[offset + checked index * stride]; args: offset, index, size, stride.
                    If `op` is set, negative indices count from the end */
    GB_REDUCE,   /* gb_reductions[op]; args: x, y, the row's length, ddof */
    GB_STORE,    /* arg 0 into operands[slot], unless its data is NULL */
} gb_opcode;

typedef enum { GB_UNIFORM, GB_NORMAL, GB_BITS } gb_distribution;

/* Bytes only, so that a list of them can be hashed and compared as memory. */
typedef struct {
    uint8_t opcode, dtype, op, slot;
    uint8_t arity, arg[GB_MAX_ARGS]; /* earlier instructions */
    uint8_t varies;
    uint8_t stage;  /* the first stage at which its arguments, or its reduction, are complete */
    uint8_t phases; /* a bit for each phase that runs it, or that reads it if it does not vary */
} gb_instruction;

static inline bool gb_has_operand(const gb_instruction *in) {
    return in->opcode != GB_SCALAR && in->opcode != GB_CAST && in->opcode != GB_FUNCTOR &&
           in->opcode != GB_REDUCE;
}

typedef struct {
    void *data;
    int64_t stride[GB_PLAN_AXES];
    int64_t advance;
    gb_pace pace;
    bool stored;
} gb_operand;

typedef struct gb_plan {
    int instruction_count, operand_count, scalar_count;
    int phases;
    bool reduces;
    int outer_axes, axes; /* there is at least one inner axis */
    int64_t size[GB_PLAN_AXES];
    int64_t rows, row_length; /* both positive */
    const gb_instruction *instructions;
    const gb_scalar *scalars;
    const char *kind, *source; /* set by the back end, for f:explain(); they last as long as the context */
    gb_operand operands[GB_MAX_OPERANDS];
} gb_plan;

/* Whether neighbours in memory belong to different rows, so that lanes should run across the rows. */
bool gb_plan_is_columnar(const gb_plan *plan);

void gb_plan_swap_axes(gb_plan *plan, int a, int b);

/* Puts the smallest strides last, and merges axes that every operand steps through evenly. */
void gb_plan_simplify(gb_plan *plan);

/* What a back end has compiled, by the structure it was compiled for. */
typedef struct {
    struct gb_plan_entry *buckets[GB_PLAN_BUCKETS];
} gb_plan_cache;

/* Finds or adds the entry for a plan's instructions and the back end's own `variant` bytes. A new entry is
 * `entry_bytes` of zeros. */
gb_status gb_plan_lookup(gb_plan_cache *cache, const gb_plan *plan, const void *variant, size_t variant_bytes,
                         size_t entry_bytes, void **entry);
void gb_plan_cache_clear(gb_plan_cache *cache);

#endif
