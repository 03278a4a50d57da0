/* launcher.h: what mpirun, mpiexec or srun has told this process, through the environment. */
#ifndef GB_LAUNCHER_H
#define GB_LAUNCHER_H

#include <stdbool.h>

typedef struct {
    long ranks;           /* in the job; 1 without a launcher */
    const char *variable; /* the one that gave `ranks`, or NULL */
    long local_rank;      /* from 0, among the ranks on this machine */
    bool suits_open_mpi;  /* it is Open MPI's launcher, or one that offers PMIx */
} gb_launcher;

gb_launcher gb_find_launcher(void);

#endif
