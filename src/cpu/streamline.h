/* streamline.h: rewrites a plan's instructions for the CPU, where arithmetic costs more than a trip to the
 * cache.
 *
 * - A plan computes a value again in each phase that needs it. Here the first keeps it for the others.
 * - A reduction widens float32 as it reads, so it needs no cast before it.
 * - A roll copies runs of elements, so its indices are never computed.
 *
 * What nothing reads any longer is left in no phase. Every instruction keeps its number. */
#ifndef GB_STREAMLINE_H
#define GB_STREAMLINE_H

#include "fusion/plan.h"

/* An opcode of the CPU's own: a wrapping gather from positions, whose index is a position plus a number. */
enum { GB_ROLLED = GB_STORE + 1 };

typedef struct {
    gb_instruction instructions[GB_MAX_INSTRUCTIONS];
    int kept_count;
    uint8_t reused[GB_MAX_INSTRUCTIONS]; /* a bit for each later phase that reads the value as it was kept */
    uint8_t place[GB_MAX_INSTRUCTIONS];  /* for such a value, its number among the kept ones */
} gb_streamlined;

void gb_streamline(const gb_plan *plan, int most_kept, gb_streamlined *result);

#endif
