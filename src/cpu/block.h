/* block.h: runs a plan's instructions on one block of lanes. */
#ifndef GB_BLOCK_H
#define GB_BLOCK_H

#include "base/device.h"
#include "cpu/loops.h"
#include "fusion/plan.h"

/* One thread's registers. Lanes run along a row, or in a columnar plan across neighbouring rows. */
typedef struct {
    const gb_plan *plan;
    const gb_loops *loops;
    gb_fault *fault;
    bool columnar;
    bool streaming;                         /* it walks down columns that are too long for the caches */
    int64_t at[GB_PLAN_AXES];               /* the first lane's position */
    const void *value[GB_MAX_INSTRUCTIONS]; /* each instruction's lanes: its buffer, or a tensor's own memory */
    _Alignas(64) int64_t offsets[GB_LANES];
    gb_scalar state[GB_MAX_STATE_WORDS][GB_STATE_STRIDE], other[GB_MAX_STATE_WORDS][GB_STATE_STRIDE];
    gb_scalar buffer[GB_MAX_INSTRUCTIONS][GB_LANES + 8];
} gb_worker;

/* Runs any instruction but a reduction, for `count` lanes from the worker's position. */
void gb_run_instruction(gb_worker *worker, int index, int count);

/* Repeats the first lane of an instruction's value. */
void gb_spread(gb_worker *worker, int index, int count);

#endif
