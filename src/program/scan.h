/* scan.h: records one step's operations, and has the back end replay them many times. */
#ifndef GB_SCAN_H
#define GB_SCAN_H

#include "base/context.h"

enum { GB_MOST_KERNELS = 4096 };

typedef struct gb_recording {
    gb_context *context;
    int64_t steps;
    int64_t
        every; /* views whose pace is GB_EACH_KEPT_STEP are written in steps `every`, 2 * `every` and so on */
    gb_generator generator_before;
    bool replayed;
    int count;
    struct gb_step_kernel *kernels[GB_MOST_KERNELS];
} gb_recording;

/* Between these, operations must be kept instead of run. The tape is empty at the start. Ending without a
 * replay leaves every tensor from before, and the generator, as they were. */
void gb_scan_begin(gb_recording *scan, gb_context *context, int64_t steps, int64_t every);
void gb_scan_end(gb_recording *scan);

/* Moves the tape onto the end of the step. */
gb_status gb_scan_keep(gb_recording *scan);

/* Allocates what the step stores. It may be tried again after a lack of memory. */
gb_status gb_scan_allocate(gb_recording *scan);

/* An interrupt takes effect between steps: the back end leaves their count in its clock's offset, and `done`
 * gets it. Tensors and the generator are then as a scan of that length would have left them. */
gb_status gb_scan_replay(gb_recording *scan, int64_t *done);

#endif
