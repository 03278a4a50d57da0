/* cpu.h: the CPU back end. base/device.h gives each routine's contract. */
#ifndef GB_CPU_H
#define GB_CPU_H

#include "base/device.h"

extern const gb_backend gb_cpu_backend;

gb_status gb_cpu_run_plan(gb_device *device, gb_plan *plan);
gb_status gb_cpu_matmul(gb_device *device, const gb_tensor *a, const gb_tensor *b, const gb_tensor *c,
                        double alpha, double beta, bool tf32);
gb_status gb_cpu_argsort(gb_device *device, const gb_tensor *x, const gb_tensor *order, bool descending);
gb_status gb_cpu_searchsorted(gb_device *device, const gb_tensor *sorted, const gb_tensor *values,
                              const gb_tensor *positions, bool right);
gb_status gb_cpu_cumsum(gb_device *device, const gb_tensor *x, const gb_tensor *sums, bool exclusive);
gb_status gb_cpu_scatter(gb_device *device, const gb_tensor *indices, const gb_tensor *source,
                         const gb_tensor *target, bool add);
gb_status gb_cpu_poisson(gb_device *device, const gb_tensor *rates, const gb_tensor *counts, uint64_t seed,
                         uint64_t call);
gb_status gb_cpu_factorize(gb_device *device, const gb_factoring *factoring);
int64_t gb_cpu_knn_index_bytes(int64_t n, int64_t d);
gb_status gb_cpu_knn_build(gb_device *device, const gb_tensor *points, const gb_tensor *frame,
                           const gb_tensor *index);
gb_status gb_cpu_knn_search(gb_device *device, const gb_knn_query *query);
gb_status gb_cpu_som_online(gb_device *device, const gb_som_run *run);

extern const struct gb_dia_routines gb_cpu_dia;
extern const struct gb_image_routines gb_cpu_image;
extern const struct gb_nn_routines gb_cpu_nn;

/* Below this many elements, waking other threads costs more than it saves. */
enum { GB_PARALLEL_WORK = 1 << 16 };

/* How many threads to give `tasks` independent pieces that hold `work` elements in all. */
int gb_cpu_threads(int64_t tasks, int64_t work);

/* Compiles a hot function for wider vectors too, chosen when the library loads. */
#ifdef __x86_64__
#define GB_VECTORISED __attribute__((target_clones("default", "avx2", "avx512f")))
#else
#define GB_VECTORISED
#endif

#endif
