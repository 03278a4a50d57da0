/* cost.h: when computing a value again is cheaper than a kernel of its own.
 *
 * In w + x:tanh(), with a w of [64, 784], one kernel would take the tanh of each of x's 784 elements 64 times.
 * A GPU does that in less time than it takes to launch a second kernel. A CPU does not. */
#ifndef GB_COST_H
#define GB_COST_H

#include "base/device.h"
#include "fusion/plan.h"

/* For one element, in additions. */
int gb_cost_of(gb_opcode opcode, int op);
int gb_cost_of_instructions(const gb_instruction *instructions, int count);

/* Whether work on `own` elements should be done at each of the `grid` positions that they broadcast to. */
bool gb_is_worth_repeating(const gb_device *device, int cost, int64_t own, int64_t grid);

#endif
