/* routines.h: the descriptors of routines.def, and how a call of one is recorded. */
#ifndef GB_ROUTINES_H
#define GB_ROUTINES_H

#include "ops/call.h"

typedef enum {
#define ROUTINE(name, ...) GB_RT_##name,
#define SERVICE(...)
#include "ops/routines.def"
#include "ops/routines_undef.h"
    GB_ROUTINES
} gb_routine_id;

extern const gb_routine gb_routines[GB_ROUTINES];

/* The type that a tensor argument has in a call whose T is `dtype`. */
gb_dtype gb_argument_dtype(const gb_argument *argument, gb_dtype dtype);

/* Puts the call on the tape. Its tensors may have any types and strides: they reach the routine as the
 * descriptor says, through copies where need be. */
gb_status gb_record_call(gb_call *call);

#endif
