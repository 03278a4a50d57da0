/* run.h: runs a recorded program. */
#ifndef GB_RUN_H
#define GB_RUN_H

#include "program/program.h"

enum { GB_EXPLAINED_KERNELS = 32 };

/* What gb.explain prints. */
typedef struct {
    int64_t count; /* of kernels; -1 before anything has run */
    char how[512]; /* a scan loops, and why; empty for a fused call */
    gb_trace kernels[GB_EXPLAINED_KERNELS];
} gb_explanation;

/* An interrupt takes effect between steps, and leaves tensors and the generator as a shorter scan would have.
 * After a lack of memory, `may_retry` says whether nothing has run yet. */
gb_status gb_run_program(gb_program *program, gb_explanation *explanation, bool *may_retry);

#endif
