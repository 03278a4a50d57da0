/* ranks.c: the collective operations, in a module of their own so that nothing else depends on MPI. */
#include "mpi/ranks.h"

#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/util.h"

enum { AT_ONCE = 1 << 27 }; /* MPI's counts are ints */

static int my_rank, rank_count;
static char *notes;

static const char *exchange(const char *note) {
    char mine[GB_NOTE_BYTES] = {0};
    snprintf(mine, sizeof mine, "%s", note);
    MPI_Allgather(mine, GB_NOTE_BYTES, MPI_CHAR, notes, GB_NOTE_BYTES, MPI_CHAR, MPI_COMM_WORLD);
    return notes;
}

/* A rank that still wants this one finds the farewell, and raises an error where it would have waited for ever.
 * An exit without MPI_Finalize makes the launcher end the other ranks. */
static void leave(int status, void *unused) {
    fflush(NULL);
    if (status != 0) {
        fprintf(stderr, "gibbous: rank %d of %d failed, which ends the job\n", my_rank + 1, rank_count);
        return;
    }
    for (int finished = 0; finished < rank_count;) {
        exchange(GB_FAREWELL);
        finished = 0;
        for (int64_t rank = 0; rank < rank_count; rank++)
            finished += strcmp(notes + rank * GB_NOTE_BYTES, GB_FAREWELL) == 0;
    }
    MPI_Finalize();
}

static void start(int *rank, int *size) {
    if (!notes) {
        int level;
        MPI_Init_thread(NULL, NULL, MPI_THREAD_FUNNELED, &level);
        MPI_Comm_rank(MPI_COMM_WORLD, &my_rank);
        MPI_Comm_size(MPI_COMM_WORLD, &rank_count);
        MPI_Alloc_mem((MPI_Aint)rank_count * GB_NOTE_BYTES, MPI_INFO_NULL, (void *)&notes);
        on_exit(leave, NULL);
    }
    *rank = my_rank, *size = rank_count;
}

static void all_reduce(void *data, int64_t count, gb_dtype dtype, gb_all_operation operation) {
    const MPI_Datatype types[] = {[GB_U8] = MPI_UINT8_T,
                                  [GB_I32] = MPI_INT32_T,
                                  [GB_I64] = MPI_INT64_T,
                                  [GB_F32] = MPI_FLOAT,
                                  [GB_F64] = MPI_DOUBLE};
    const MPI_Op operations[] = {MPI_SUM, MPI_PROD, MPI_MIN, MPI_MAX};
    for (int64_t first = 0; first < count; first += AT_ONCE)
        MPI_Allreduce(MPI_IN_PLACE, (char *)data + first * gb_dtype_size(dtype),
                      (int)gb_min(count - first, AT_ONCE), types[dtype], operations[operation], MPI_COMM_WORLD);
}

static void broadcast(void *data, int64_t bytes, int root) {
    for (int64_t first = 0; first < bytes; first += AT_ONCE)
        MPI_Bcast((char *)data + first, (int)gb_min(bytes - first, AT_ONCE), MPI_BYTE, root, MPI_COMM_WORLD);
}

static void gather(const void *data, int bytes, void *all, int root) {
    MPI_Gather(data, bytes, MPI_BYTE, all, bytes, MPI_BYTE, root, MPI_COMM_WORLD);
}

const gb_mpi_exports gb_mpi = {start, exchange, all_reduce, broadcast, gather};
