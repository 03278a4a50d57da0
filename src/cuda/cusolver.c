/* cusolver.c: factorisations. cuSOLVER is opened at the first one. */
#include <cusolverDn.h>
#include <dlfcn.h>
#include <stdio.h>

#include "base/interrupt.h"
#include "base/library.h"
#include "base/util.h"
#include "cuda/gpu.h"

/* clang-format off */
#define FUNCTIONS(X) \
    X(cusolverDnCreate) X(cusolverDnDestroy) X(cusolverDnSetStream) X(cusolverDnDgetrf_bufferSize) \
    X(cusolverDnDgetrf) X(cusolverDnDgetrs) X(cusolverDnDpotrf_bufferSize) X(cusolverDnDpotrf) \
    X(cusolverDnDsyevd_bufferSize) X(cusolverDnDsyevd) X(cusolverDnDgesvd_bufferSize) X(cusolverDnDgesvd) \
    X(cusolverDnDpotrs) X(cusolverDnDgeqrf_bufferSize) X(cusolverDnDgeqrf) X(cusolverDnDorgqr_bufferSize) \
    X(cusolverDnDorgqr)
/* clang-format on */

#define DECLARE(name) __typeof__(name) *(name);
static struct { FUNCTIONS(DECLARE) } solver;

#define UPPER CUBLAS_FILL_MODE_UPPER
#define LOWER CUBLAS_FILL_MODE_LOWER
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

/* How many doubles of workspace each matrix of a batch needs. */
static gb_status workspace_size(cusolverDnHandle_t h, gb_factoring f, int *size) {
    int m = f.rows, n = f.columns;
    *size = 0;
    switch (f.kind) {
    case GB_LU: return check(solver.cusolverDnDgetrf_bufferSize(h, n, n, f.a, n, size));
    case GB_CHOLESKY: return check(solver.cusolverDnDpotrf_bufferSize(h, LOWER, n, f.a, n, size));
    case GB_EIGH:
        return check(solver.cusolverDnDsyevd_bufferSize(h, WITH_VECTORS, UPPER, n, f.a, n, f.values, size));
    case GB_SVD: return check(solver.cusolverDnDgesvd_bufferSize(h, m, n, size));
    case GB_QR: {
        int for_q = 0;
        GB_TRY(check(solver.cusolverDnDgeqrf_bufferSize(h, m, n, f.a, m, size)));
        GB_TRY(check(solver.cusolverDnDorgqr_bufferSize(h, m, f.sides, f.sides, f.b, m, f.values, &for_q)));
        *size = (int)gb_max(*size, for_q);
        return GB_OK;
    }
    default: return GB_OK;
    }
}

/* cuSOLVER is several times quicker at its lower triangle, so the matrix is mirrored there and back. */
static gb_status factor_definite(gb_device *device, gb_factoring f, double *work, int size) {
    cusolverDnHandle_t h = gb_use_gpu(device)->cusolver;
    GB_TRY(gb_gpu_mirror(device, f.a, f.rows, true));
    GB_TRY(check(solver.cusolverDnDpotrf(h, LOWER, f.rows, f.a, f.rows, work, size, f.info)));
    return gb_gpu_mirror(device, f.a, f.rows, false);
}

/* It has a quicker way for one side than for two. */
static gb_status solve_definite(cusolverDnHandle_t h, gb_factoring f) {
    int n = f.rows;
    int together = f.sides <= 2 ? 1 : f.sides;
    for (int64_t side = 0; side < f.sides; side += together)
        GB_TRY(check(solver.cusolverDnDpotrs(h, LOWER, n, together, f.a, n, f.b + side * n, n, f.info)));
    return GB_OK;
}

static gb_status call(gb_device *device, gb_factoring f, double *work, int size) {
    gb_gpu *gpu = gb_use_gpu(device);
    cusolverDnHandle_t h = gpu->cusolver;
    int m = f.rows, n = f.columns;
    int *pivots = (int *)f.values;
    switch (f.kind) {
    case GB_LU: return check(solver.cusolverDnDgetrf(h, n, n, f.a, n, work, pivots, f.info));
    case GB_LU_SOLVE:
        return check(solver.cusolverDnDgetrs(h, CUBLAS_OP_N, n, f.sides, f.a, n, pivots, f.b, n, f.info));
    case GB_CHOLESKY: return factor_definite(device, f, work, size);
    case GB_CHOLESKY_SOLVE: return solve_definite(h, f);
    case GB_EIGH:
        return check(solver.cusolverDnDsyevd(h, WITH_VECTORS, UPPER, n, f.a, n, f.values, work, size, f.info));
    case GB_SVD:
        return check(solver.cusolverDnDgesvd(h, 'O', 'S', m, n, f.a, m, f.values, NULL, m, f.b, n, work, size,
                                             NULL, f.info));
    case GB_QR:
        GB_TRY(check(solver.cusolverDnDgeqrf(h, m, n, f.a, m, f.values, work, size, f.info)));
        GB_CUDA(cudaMemcpyAsync(f.b, f.a, f.b_step * sizeof(double), cudaMemcpyDeviceToDevice, gpu->stream));
        return check(solver.cusolverDnDorgqr(h, m, f.sides, f.sides, f.b, m, f.values, work, size, f.info));
    default: return GB_FAIL("cuSOLVER has no eigenvalues of a general matrix");
    }
}

gb_status gb_gpu_factorize(gb_device *device, gb_factoring_kind kind, const gb_tensor *a, const gb_tensor *b,
                           const gb_tensor *values, const gb_tensor *info) {
    gb_factoring batch = gb_factoring_of(kind, a, b, values, info);
    gb_gpu *gpu = gb_use_gpu(device);
    if (!gpu->cusolver) GB_TRY(create_handle(gpu));
    int size;
    double *work;
    GB_TRY(workspace_size(gpu->cusolver, batch, &size));
    int64_t bytes = ((int64_t)size + 1) * (int64_t)sizeof *work;
    GB_TRY(gb_allocate(device, bytes, (void **)&work));
    gb_status status = GB_OK;
    for (int64_t i = 0; i < batch.count && status == GB_OK; i++) {
        status = i > 0 ? gb_check_interrupt() : GB_OK;
        if (status == GB_OK) status = call(device, gb_member_of(batch, i), work, size);
    }
    gb_deallocate(device, work, bytes);
    return status;
}
