/* device.h: the devices of this process, and the interface that a back end implements. */
#ifndef GB_DEVICE_H
#define GB_DEVICE_H

#include <math.h>

#include "fusion/plan.h"
#include "shared/launch.h"
#include "shared/metric.h"
#include "shared/som.h"

/* A run of online SOM steps. The schedules are float64, with one value a step. */
typedef struct {
    const gb_tensor *weights; /* [units, d], updated */
    const gb_tensor *grid;    /* [units, 2], float64 */
    const gb_tensor *samples; /* [n, d]; NaN cells are left out */
    const gb_tensor *order;   /* [steps], valid rows of samples, from 1 */
    const gb_tensor *rate, *sigma, *radius;
    gb_som_form form;
    bool gaps; /* whether the samples may hold NaN */
} gb_som_run;

/* An exact neighbour search. The filter sees (x - center) * scale, where `frame` is center[d], then scale. */
typedef struct {
    const gb_tensor *points;    /* [n, d], finite */
    const gb_tensor *frame;     /* [d + 1], float64 */
    const gb_tensor *index;     /* what knn_build wrote */
    const gb_tensor *queries;   /* [m, d], finite, of the points' type */
    const gb_tensor *squares;   /* out: [m, k] squared distances, float64, ascending, ties to the lower row */
    const gb_tensor *neighbors; /* out: [m, k] rows of points, from 1 */
    bool exclude_self;          /* query i never finds point i */
    gb_metric metric;           /* the filter is for Euclidean distances only, and only those are squared */
} gb_knn_query;

/* A factorisation, in place and in float64. As LAPACK is column-major, each tensor's rows are a matrix's
 * columns.
 *
 *   GB_SOLVE     a: n x n, destroyed      b: right-hand sides, then solutions
 *   GB_CHOLESKY  a: symmetric, then U
 *   GB_EIGH      a: symmetric, then the eigenvectors      values: ascending
 *   GB_SVD       a: m x n with m >= n, then U      b: V'      values: descending */
typedef struct {
    enum gb_factoring_kind { GB_SOLVE, GB_CHOLESKY, GB_EIGH, GB_SVD } kind;
    const gb_tensor *a, *b, *values;
    const gb_tensor *info; /* int32: LAPACK's, 0 for success */
} gb_factoring;

/* A recorded step, to be run `steps` times. The back end sets its device's clock before each call of run_step.
 */
typedef struct {
    int64_t steps;
    int kernels;
    const gb_plan *only_plan; /* if the step is nothing else; its rows then never read one another's writes */
    gb_status (*run_step)(void);
} gb_replay;

typedef struct {
    void *function;
    unsigned grid[3], block[3], shared_bytes;
} gb_user_launch;

/* Arguments arrive checked, allocated, not empty and (matmul's aside) contiguous. Work may be queued; it runs
 * in order. A function that fails for lack of memory has changed none of its inputs, and may be called again.
 */
typedef struct {
    gb_status (*start)(gb_device *device); /* sets `description` and `mailbox` */
    void (*stop)(gb_device *device);
    gb_status (*wait)(gb_device *device);
    gb_status (*memory_info)(gb_device *device, int64_t *free_bytes, int64_t *total_bytes);
    gb_status (*allocate)(gb_device *device, int64_t bytes, void **block);
    void (*deallocate)(gb_device *device, void *block);
    gb_status (*upload)(gb_device *device, void *to, const void *host, int64_t bytes);
    gb_status (*download)(gb_device *device, void *host, const void *from, int64_t bytes); /* waits */

    gb_status (*run_plan)(gb_device *device, gb_plan *plan);
    gb_status (*replay)(gb_device *device, const gb_replay *replay);

    /* On GPUs only. An upload that follows the work queued so far, and runs beside the host and beside later
     * work. Work queued after its end follows it, and the host's memory is then free. Beginning one ends the
     * last. */
    gb_status (*begin_upload)(gb_device *device, void *to, const void *host, int64_t bytes);
    gb_status (*end_upload)(gb_device *device);

    /* On GPUs only. With no device, the source is compiled and not loaded. */
    gb_status (*load_user_kernel)(gb_device *device, const char *name, const char *source, void **function);
    gb_status (*launch_user_kernel)(gb_device *device, const gb_user_launch *launch, void **arguments);

    /* c = alpha a b + beta c on [batch, rows, columns] floats that gb_blas_layout accepts; c is row-major. */
    gb_status (*matmul)(gb_device *device, const gb_tensor *a, const gb_tensor *b, const gb_tensor *c,
                        double alpha, double beta, bool tf32);
    /* The stable order, from 1, of each row of [rows, n]. NaN is the largest value. */
    gb_status (*argsort)(gb_device *device, const gb_tensor *x, const gb_tensor *order, bool descending);
    /* Along the middle axis of [outer, n, inner]: float32, float64 or int64. */
    gb_status (*cumsum)(gb_device *device, const gb_tensor *x, const gb_tensor *sums, bool exclusive);
    /* target[o, indices[i], c] gets, or has added to it, source[o, i, c]. Of repeated indices the last is
     * assigned, and all are added in a fixed order. A bad index is a fault, and leaves the target as it was. */
    gb_status (*scatter)(gb_device *device, const gb_tensor *indices, const gb_tensor *source,
                         const gb_tensor *target, bool add);
    /* Where, from 1, each value would be inserted; both have one type. `sorted` may be empty. */
    gb_status (*searchsorted)(gb_device *device, const gb_tensor *sorted, const gb_tensor *values,
                              const gb_tensor *positions, bool right);
    /* float64 counts for float64 rates. */
    gb_status (*poisson)(gb_device *device, const gb_tensor *rates, const gb_tensor *counts, uint64_t seed,
                         uint64_t call);

    gb_status (*factorize)(gb_device *device, const gb_factoring *factoring);

    int64_t (*knn_index_bytes)(int64_t n, int64_t d);
    gb_status (*knn_build)(gb_device *device, const gb_tensor *points, const gb_tensor *frame,
                           const gb_tensor *index);
    gb_status (*knn_search)(gb_device *device, const gb_knn_query *query);
    gb_status (*som_online)(gb_device *device, const gb_som_run *run);

    /* Families of routines, each described in core/NAME.h. */
    const struct gb_dia_routines *dia;
    const struct gb_image_routines *image;
    const struct gb_nn_routines *nn;
} gb_backend;

/* Memory that kernels write and the host reads with no copy. */
typedef struct {
    gb_scalar result;
    gb_fault fault;
} gb_mailbox;

struct gb_device {
    char name[16]; /* "cpu", "cuda:0" */
    char description[320];
    int ordinal; /* CUDA's number for it; -1 for the CPU */
    const gb_backend *backend;
    void *state; /* the back end's */
    bool started;
    bool lost; /* to a kernel's fault, which has been reported; any further work on it fails */
    int epoch;
    gb_mailbox *mailbox;
    gb_clock clock;    /* all zero, except while a scan is replayed */
    gb_storage result; /* over mailbox->result */
    gb_pool pool;
};

/* What the CUDA back end's shared object exports, under the name "gb_cuda". Finding no GPU is not a failure,
 * but leaves the reason in gb_message(). */
typedef struct {
    const gb_backend *backend;
    gb_status (*count_devices)(int *count);
} gb_cuda_exports;

static inline bool gb_is_host(const gb_device *device) { return device->ordinal < 0; }

gb_device *gb_host(void);

/* A symbol of an optional module that lies beside this one, or NULL with the reason in dlerror(). */
const void *gb_open_sibling(const char *file, const char *symbol, bool global);

/* The CUDA back end if it was built, whether or not there is a GPU; else NULL. */
const gb_backend *gb_gpu_backend(void);

/* The first call of any of these four looks for GPUs. */
int gb_gpu_count(void);
const char *gb_why_no_gpu(void);
gb_status gb_find_device(const char *name, gb_device **device);
gb_status gb_default_device(gb_device **device);

void gb_set_default_device(gb_device *device);
gb_status gb_start_device(gb_device *device);

/* Releases every GPU's context, and with it its tensors. The next use starts it again. */
void gb_stop_devices(void);
void gb_trim_pools(void);

/* Reports, once, what a finished kernel left in the mailbox. */
gb_status gb_check_fault(gb_device *device);

/* Waits for queued work, then reports any failure or fault in it. */
gb_status gb_wait(gb_device *device);
gb_status gb_wait_all(void);

#endif
