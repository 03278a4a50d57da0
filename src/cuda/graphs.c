#include "cuda/graphs.h"

#include <stdlib.h>

/* A kernel of a graph takes a few KB, of the host's memory and of the device's. */
enum { MOST_GRAPHS = 16, MOST_KERNELS = 1 << 14 };

void gb_destroy_graph(gb_graph *graph) {
    if (graph->executable) cudaGraphExecDestroy(graph->executable);
    if (graph->captured) cudaGraphDestroy(graph->captured);
    gb_release_transcript(&graph->transcript);
    free(graph);
}

static void destroy_from(gb_graph **link) {
    while (*link) {
        gb_graph *graph = *link;
        *link = graph->next;
        gb_destroy_graph(graph);
    }
}

void gb_forget_graphs(gb_gpu *gpu) { destroy_from(&gpu->graphs); }

void gb_keep_graph(gb_gpu *gpu, gb_graph *graph) {
    graph->next = gpu->graphs;
    gpu->graphs = graph;
    int64_t kernels = graph->kernels;
    gb_graph **link = &graph->next;
    for (int count = 1; *link && count < MOST_GRAPHS && kernels + (*link)->kernels <= MOST_KERNELS; count++) {
        kernels += (*link)->kernels;
        link = &(*link)->next;
    }
    destroy_from(link);
}

gb_status gb_find_graph(gb_gpu *gpu, const gb_transcript *step, int64_t steps, gb_graph **found) {
    gb_graph **link = &gpu->graphs;
    while (*link && ((*link)->steps != steps || !gb_repeats_step(&(*link)->transcript, step, steps)))
        link = &(*link)->next;
    gb_graph *graph = *link;
    *found = graph;
    if (!graph) return GB_OK;
    *link = graph->next;
    gb_keep_graph(gpu, graph);
    return gb_renew_arguments(graph->executable, &graph->transcript, step);
}
