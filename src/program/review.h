/* review.h: finds the traces that a step leaves when it is not doing what its loop would. */
#ifndef GB_REVIEW_H
#define GB_REVIEW_H

#include "program/program.h"

enum { GB_MOST_SUSPECTS = 8 };

typedef struct {
    /* A write to the result of x[key] that nothing reads: `ring[t]:add_(1)` was meant for `ring`. */
    const gb_operation *lost_write;

    /* Calls whose whole outcome is one element that nothing uses: `if t % 2 == 0` compared it in Lua. */
    const gb_operation *unused[GB_MOST_SUSPECTS];
    int unused_count;
} gb_review;

gb_status gb_review_program(gb_program *program, gb_review *review);

#endif
