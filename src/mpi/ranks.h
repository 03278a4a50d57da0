/* ranks.h: what the MPI module exports, under the name "gb_mpi". Ranks count from 0, and memory is the host's.
 * Every rank makes the same calls with the same sizes; lua/gibbous/parallel/ranks.lua sees to that with
 * `exchange`. */
#ifndef GB_RANKS_H
#define GB_RANKS_H

#include <stdint.h>

#include "base/dtype.h"

enum { GB_NOTE_BYTES = 1024 };

/* The note that a rank leaves as it exits, until every other has too. */
#define GB_FAREWELL "has finished"

typedef enum { GB_ALL_SUM, GB_ALL_PROD, GB_ALL_MIN, GB_ALL_MAX } gb_all_operation;

/* A failure in any of these ends the job, with MPI's message. */
typedef struct {
    void (*start)(int *rank, int *size);
    /* Returns each rank's note, GB_NOTE_BYTES apart, until the next call. A longer one is cut short. */
    const char *(*exchange)(const char *note);
    void (*all_reduce)(void *data, int64_t count, gb_dtype dtype, gb_all_operation operation);
    void (*broadcast)(void *data, int64_t bytes, int root);
    void (*gather)(const void *data, int bytes, void *all, int root);
} gb_mpi_exports;

#endif
