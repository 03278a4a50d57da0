/* scan.h: records one step's operations, and has the back end replay them many times. */
#ifndef GB_SCAN_H
#define GB_SCAN_H

#include "fusion/planner.h"

/* Between these, operations must be kept instead of run. The tape is empty at the start. Ending without a
 * replay leaves every tensor from before, and the generator, as they were. */
void gb_scan_begin(void);
void gb_scan_end(void);

/* Moves the tape onto the end of the step. */
gb_status gb_scan_keep(void);

/* Allocates what the step stores. It may be tried again after a lack of memory. */
gb_status gb_scan_allocate(void);

/* Views whose pace is GB_EACH_KEPT_STEP are written in steps `every`, 2 * `every` and so on. An
 * interrupt takes effect between steps: the back end leaves their count in its clock's offset, and `done` gets
 * it. Tensors and the generator are then as a scan of that length would have left them. */
gb_status gb_scan_replay(int64_t steps, int64_t every, int64_t *done);

#endif
