#include "base/launcher.h"

#include <stdlib.h>

/* Slurm's come last, since another launcher may run inside a Slurm job and pass them on. SLURM_NTASKS is not
 * among them: a batch script has it too, and that is one process. */
static const char *const SIZE_VARIABLES[] = {"OMPI_COMM_WORLD_SIZE", "MV2_COMM_WORLD_SIZE", "PMI_SIZE",
                                             "SLURM_STEP_NUM_TASKS", NULL};
static const char *const LOCAL_RANK_VARIABLES[] = {"OMPI_COMM_WORLD_LOCAL_RANK",
                                                   "MV2_COMM_WORLD_LOCAL_RANK",
                                                   "MPI_LOCALRANKID",
                                                   "PALS_LOCAL_RANKID",
                                                   "SLURM_LOCALID",
                                                   NULL};

/* Returns the first of the variables that holds a count, having set `count`; or NULL. */
static const char *read_first(const char *const *variables, long *count) {
    for (; *variables; variables++) {
        const char *text = getenv(*variables);
        if (!text) continue;
        char *end;
        long value = strtol(text, &end, 10);
        if (end == text || *end || value < 0) continue;
        *count = value;
        return *variables;
    }
    return NULL;
}

gb_launcher gb_find_launcher(void) {
    gb_launcher launcher = {.ranks = 1};
    launcher.variable = read_first(SIZE_VARIABLES, &launcher.ranks);
    read_first(LOCAL_RANK_VARIABLES, &launcher.local_rank);
    launcher.suits_open_mpi = getenv("OMPI_COMM_WORLD_SIZE") || getenv("PMIX_RANK");
    return launcher;
}
