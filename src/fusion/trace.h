/* trace.h: the latest kernels that ran, for f:explain(). */
#ifndef GB_TRACE_H
#define GB_TRACE_H

#include "fusion/plan.h"

enum { GB_TRACED = 128 };

/* The strings last as long as the process. */
typedef struct {
    const char *kind;   /* the template, or the routine */
    const char *source; /* NULL for a routine */
    int64_t rows, row_length;
} gb_trace;

/* Kernel n of gb_counters.kernels_launched, counted from 0, is at n % GB_TRACED. */
extern gb_trace gb_traces[GB_TRACED];

/* A plan's instructions as text, which the caller frees; or NULL. */
char *gb_list_plan(const gb_plan *plan);

#endif
