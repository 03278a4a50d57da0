/* launch.h: what every generated kernel is told, before its plan's sizes, pointers, strides and scalars. */
#ifndef GB_LAUNCH_H
#define GB_LAUNCH_H

#include "shared/fault.h"

/* Under gb.scan a kernel runs step *base + offset, and `count` steps in all if it loops. */
typedef struct {
    const gb_i64 *base;
    gb_i64 offset, count;
    gb_i64 every;        /* steps for each kept result */
    gb_i64 calls, draws; /* a draw numbered n is the generator's call n + calls + step * draws */
} gb_clock;

typedef struct {
    gb_i64 rows, row_length;
    gb_i64 chunks;     /* of four lanes: along a row, or in the column template across the rows */
    void *partials;    /* a state from each block, when blocks share rows */
    unsigned *tickets; /* counts those blocks as they finish; zero between launches */
    gb_fault *fault;
    gb_clock clock;
} gb_launch;

#endif
