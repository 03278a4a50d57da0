/* expand.h: what the two files that expand a program share. */
#ifndef GB_STEP_EXPAND_H
#define GB_STEP_EXPAND_H

#include "ops/record.h"
#include "step/step.h"

typedef struct {
    gb_step *step;
    gb_program *copy;
    gb_status status; /* of the first failure, after which nothing more is recorded */
} gb_expander;

#define RECORD(x, call) ((x)->status = (x)->status == GB_OK ? (call) : (x)->status)

gb_tensor gb_new_temporary(gb_expander *x, gb_dtype dtype, const gb_shape *shape);
void gb_expand_call(gb_expander *x, const gb_operation *op);

#endif
