/* block.h: runs a plan's instructions on one block of lanes. */
#ifndef GB_BLOCK_H
#define GB_BLOCK_H

#include "cpu/worker.h"

/* Runs any instruction but a number or a reduction, for `count` lanes from the worker's position. */
void gb_run_instruction(gb_worker *worker, int index, int count);

/* The same for one that computes a value, which it leaves at `result`. Up to GB_GROUP - 1 lanes after the last
 * may be overwritten. */
void gb_compute_into(gb_worker *worker, int index, int count, void *result);

#endif
