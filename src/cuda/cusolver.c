/* cusolver.c: factorisations. cuSOLVER is opened at the first one. */
#include <cusolverDn.h>
#include <dlfcn.h>
#include <stdio.h>

#include "base/library.h"
#include "cuda/gpu.h"

/* clang-format off */
#define FUNCTIONS(X) \
    X(cusolverDnCreate) X(cusolverDnDestroy) X(cusolverDnSetStream) X(cusolverDnDgetrf_bufferSize) \
    X(cusolverDnDgetrf) X(cusolverDnDgetrs) X(cusolverDnDpotrf_bufferSize) X(cusolverDnDpotrf) \
    X(cusolverDnDsyevd_bufferSize) X(cusolverDnDsyevd) X(cusolverDnDgesvd_bufferSize) X(cusolverDnDgesvd)
/* clang-format on */

#define DECLARE(name) __typeof__(name) *(name);
static struct { FUNCTIONS(DECLARE) } solver;

#define UPPER CUBLAS_FILL_MODE_UPPER
#define WITH_VECTORS CUSOLVER_EIG_MODE_VECTOR

static gb_status check(cusolverStatus_t status) {
    if (status == CUSOLVER_STATUS_SUCCESS) return GB_OK;
    return status == CUSOLVER_STATUS_ALLOC_FAILED ? GB_FAIL("cuSOLVER ran out of memory")
                                                  : GB_FAIL("cuSOLVER failed with status %d", status);
}

static gb_status open_library(void) {
    char name[32];
    snprintf(name, sizeof name, "libcusolver.so.%d", CUSOLVER_VER_MAJOR);
    void *library = dlopen(name, RTLD_LAZY);
    if (!library) return GB_FAIL("gb.linalg on the GPU needs cuSOLVER, from the CUDA toolkit: %s", dlerror());
#define RESOLVE(name) solver.name = dlsym(library, #name);
    FUNCTIONS(RESOLVE)
    return GB_OK;
}

static gb_status create_handle(gb_gpu *gpu) {
    static _Atomic bool opened;
    GB_TRY(gb_open_once(&opened, open_library));
    GB_TRY(check(solver.cusolverDnCreate((cusolverDnHandle_t *)&gpu->cusolver)));
    return check(solver.cusolverDnSetStream(gpu->cusolver, gpu->stream));
}

void gb_gpu_close_cusolver(gb_gpu *gpu) {
    if (gpu->cusolver) solver.cusolverDnDestroy(gpu->cusolver);
}

/* Without `work`, only sets the size that it should have. A spare int follows it. */
static cusolverStatus_t call(cusolverDnHandle_t h, const gb_factoring *f, double *work, int *size) {
    int n = (int)f->a->shape.size[0], m = (int)f->a->shape.size[1], *info = gb_data(f->info);
    double *a = gb_data(f->a), *b = gb_data(f->b), *values = gb_data(f->values);
    switch (f->kind) {
    case GB_CHOLESKY:
        return work ? solver.cusolverDnDpotrf(h, UPPER, n, a, n, work, *size, info)
                    : solver.cusolverDnDpotrf_bufferSize(h, UPPER, n, a, n, size);
    case GB_EIGH:
        return work ? solver.cusolverDnDsyevd(h, WITH_VECTORS, UPPER, n, a, n, values, work, *size, info)
                    : solver.cusolverDnDsyevd_bufferSize(h, WITH_VECTORS, UPPER, n, a, n, values, size);
    case GB_SVD:
        return work ? solver.cusolverDnDgesvd(h, 'O', 'S', m, n, a, m, values, NULL, m, b, n, work, *size, NULL,
                                              info)
                    : solver.cusolverDnDgesvd_bufferSize(h, m, n, size);
    default: {
        if (!work) return solver.cusolverDnDgetrf_bufferSize(h, n, n, a, n, size);
        int *pivots = gb_data(f->values), *spare = (int *)(work + *size);
        if (f->kind == GB_SOLVE) {
            cusolverStatus_t status = solver.cusolverDnDgetrf(h, n, n, a, n, work, pivots, info);
            if (status != CUSOLVER_STATUS_SUCCESS) return status;
        }
        return solver.cusolverDnDgetrs(h, CUBLAS_OP_N, n, (int)f->b->shape.size[0], a, n, pivots, b, n,
                                       f->kind == GB_SOLVE ? spare : info);
    }
    }
}

gb_status gb_gpu_factorize(gb_device *device, gb_factoring_kind kind, const gb_tensor *a, const gb_tensor *b,
                           const gb_tensor *values, const gb_tensor *info) {
    const gb_factoring *f = &(gb_factoring){kind, a, b, values, info};
    gb_gpu *gpu = gb_use_gpu(device);
    if (!gpu->cusolver) GB_TRY(create_handle(gpu));
    int size = 0;
    double *work;
    GB_TRY(check(call(gpu->cusolver, f, NULL, &size)));
    int64_t bytes = ((int64_t)size + 1) * (int64_t)sizeof *work;
    GB_TRY(gb_allocate(device, bytes, (void **)&work));
    gb_status status = check(call(gpu->cusolver, f, work, &size));
    gb_deallocate(device, work, bytes);
    return status;
}
