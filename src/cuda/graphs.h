/* graphs.h: the CUDA graphs that a device keeps, so that a later scan of the same step need not capture one.
 *
 * A graph owns no tensor and no scratch block. It is used again only for a step whose transcript has exactly
 * the same fixed part, addresses included, and then takes that step's arguments. */
#ifndef GB_GRAPHS_H
#define GB_GRAPHS_H

#include "cuda/transcript.h"

typedef struct gb_graph {
    struct gb_graph *next; /* the one that was used before it */
    cudaGraph_t captured;  /* whose nodes name those of the executable */
    cudaGraphExec_t executable;
    gb_transcript transcript;
    int64_t steps, kernels; /* in one launch */
} gb_graph;

/* A kept graph of `steps` such steps, ready to launch; or NULL. It lasts until the next is kept, or the
 * device's pool is trimmed. */
gb_status gb_find_graph(gb_gpu *gpu, const gb_transcript *step, int64_t steps, gb_graph **found);

/* Takes over a graph from malloc, and makes room by destroying those that have gone unused for longest. */
void gb_keep_graph(gb_gpu *gpu, gb_graph *graph);

void gb_destroy_graph(gb_graph *graph); /* it may be half made, or still running */
void gb_forget_graphs(gb_gpu *gpu);

#endif
