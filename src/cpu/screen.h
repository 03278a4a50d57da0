/* screen.h: lets a lone argmin or argmax pass over the blocks that cannot change its result. Few can, and
 * asking costs a tenth of a step. */
#ifndef GB_SCREEN_H
#define GB_SCREEN_H

#include "cpu/block.h"

typedef struct {
    int load;    /* the instruction whose values are screened, or -1 for no screen */
    double sign; /* 1 for argmax and -1 for argmin, so that the best is the largest */
} gb_screen;

#define GB_NO_SCREEN ((gb_screen){-1})

/* For the only reduction of a plan whose lanes run along its rows. */
gb_screen gb_find_screen(const gb_plan *plan, const gb_instruction *reduce);

/* The best of the worker's partial results, times the sign. */
double gb_best_so_far(gb_screen screen, const gb_worker *worker, int state_lanes);

/* Whether any of `count` lanes from the worker's position beats that, or is NaN. */
bool gb_passes_screen(gb_screen screen, gb_worker *worker, int count, double best);

#endif
