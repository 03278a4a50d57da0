/* call.h: a routine's descriptor, and one call of it. routines.def lists the routines. */
#ifndef GB_CALL_H
#define GB_CALL_H

#include "base/tensor.h"

enum { GB_CALL_TENSORS = 16, GB_CALL_PARAMETERS = 40, GB_ROUTINE_ARGUMENTS = 12 };

typedef struct gb_call gb_call;

/* Types that depend on the call, numbered after the fixed ones. */
enum { GB_T = GB_DTYPES, GB_T_FLOAT };

typedef struct {
    const char *name; /* NULL after the last */
    enum gb_argument_kind {
        GB_READS,
        GB_WRITES,
        GB_UPDATES,
        GB_WHOLE,
        GB_REAL,
        GB_FLAG,
        GB_CHOICE,
        GB_DATA
    } kind;
    int dtype;                /* of a tensor */
    const char *const *words; /* of a choice, ending in NULL */
} gb_argument;

typedef struct {
    const char *name;
    enum { GB_CONTIGUOUS, GB_STRIDED, GB_WAITING, GB_DRAWING, GB_INDEXING } manner; /* see routines.def */
    gb_status (*run)(gb_device *device, const gb_call *call);
    gb_argument arguments[GB_ROUTINE_ARGUMENTS + 1];
} gb_routine;

static inline bool gb_is_tensor_argument(const gb_argument *argument) { return argument->kind <= GB_UPDATES; }

/* The tensors, and separately the other arguments, are in the descriptor's order. For cumsum(x, sums,
 * exclusive):
 *
 *   tensors = {x, sums}   parameters = {exclusive}   reads = 0b01   writes = 0b10 */
struct gb_call {
    const gb_routine *routine;
    gb_dtype dtype; /* T */
    gb_tensor tensors[GB_CALL_TENSORS];
    gb_scalar parameters[GB_CALL_PARAMETERS];
    const char *label; /* what gb.explain calls it, if not the routine's name */

    /* Filled in when it is recorded. */
    int count;
    unsigned reads, writes; /* a bit for each tensor */
};

static inline const char *gb_call_label(const gb_call *call) {
    return call->label ? call->label : call->routine->name;
}

#endif
