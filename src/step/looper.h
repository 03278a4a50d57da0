/* looper.h: how a program runs as one kernel, and what a back end supplies for that. */
#ifndef GB_LOOPER_H
#define GB_LOOPER_H

#include "program/program.h"

enum {
    GB_STEP_THREADS = 256,
    GB_USUAL_ROUNDS = 8, /* what estimates assume of a while */
};

typedef struct {
    int multiprocessors, shared_bytes; /* the latter for one block */
} gb_chip;

typedef struct {
    void *function;
    int blocks, shared_bytes;
    void *scratch; /* to be zeroed first */
    int64_t scratch_bytes;
    void *arguments; /* the Args of kernels/templates/step.cuh */
} gb_step_launch;

/* A back end's `looper`. */
struct gb_looper {
    gb_chip (*describe)(gb_device *device);

    /* The function lasts until the device stops. It is NULL if the chip cannot hold so many blocks at once. */
    gb_status (*load)(gb_device *device, const char *source, int blocks, int shared_bytes, void **function);
    gb_status (*launch)(gb_device *device, const gb_step_launch *launch);
};

typedef struct {
    bool ran;
    int64_t steps_done;
    gb_trace kernel;
    char obstacle[256]; /* if it did not run, why not */
} gb_step_outcome;

/* Runs the program as one kernel, if it can be one and is then expected to take fewer cycles a step than its
 * rival. */
gb_status gb_run_as_one_kernel(gb_program *program, double rival_cycles, gb_step_outcome *outcome);

#endif
