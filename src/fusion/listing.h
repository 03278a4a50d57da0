/* listing.h: a plan in words, for gb.explain on the CPU. */
#ifndef GB_LISTING_H
#define GB_LISTING_H

#include "fusion/plan.h"

/* A plan's instructions as text, which the caller frees; or NULL. */
char *gb_list_plan(const gb_plan *plan);

#endif
