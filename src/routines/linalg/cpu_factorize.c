/* cpu_factorize.c: factorisations, through the LAPACK in OpenBLAS. */
#include <dlfcn.h>

#include "cpu/blas.h"
#include "cpu/cpu.h"

/* Fortran takes everything by address, and then the length of each string. */
typedef void gesv(int *n, int *columns, double *a, int *lda, int *pivots, double *b, int *ldb, int *info);
typedef void getrs(const char *transpose, int *n, int *columns, double *a, int *lda, int *pivots, double *b,
                   int *ldb, int *info, size_t);
typedef void potrf(const char *triangle, int *n, double *a, int *lda, int *info, size_t);
typedef void syevd(const char *job, const char *triangle, int *n, double *a, int *lda, double *values,
                   double *work, int *work_size, int *integers, int *integers_size, int *info, size_t, size_t);
typedef void gesdd(const char *job, int *m, int *n, double *a, int *lda, double *values, double *u, int *ldu,
                   double *vt, int *ldvt, double *work, int *work_size, int *integers, int *info, size_t);

/* With a `work_size` of -1, only sets work[0] to the size that is wanted. */
static void call(const gb_factoring *f, double *work, int work_size, int *integers, int integers_size) {
    int n = (int)f->a->shape.size[0], m = (int)f->a->shape.size[1], columns = (int)f->b->shape.size[0],
        *info = gb_data(f->info);
    double *a = gb_data(f->a), *b = gb_data(f->b), *values = gb_data(f->values);
    void *library = gb_blas.library;
    if (f->kind == GB_EIGH)
        ((syevd *)dlsym(library, "dsyevd_"))("V", "U", &n, a, &n, values, work, &work_size, integers,
                                             &integers_size, info, 1, 1);
    else if (f->kind == GB_SVD)
        ((gesdd *)dlsym(library, "dgesdd_"))("O", &m, &n, a, &m, values, NULL, &m, b, &n, work, &work_size,
                                             integers, info, 1);
    else if (work_size < 0)
        work[0] = 1;
    else if (f->kind == GB_SOLVE)
        ((gesv *)dlsym(library, "dgesv_"))(&n, &columns, a, &n, gb_data(f->values), b, &n, info);
    else if (f->kind == GB_SOLVE_AGAIN)
        ((getrs *)dlsym(library, "dgetrs_"))("N", &n, &columns, a, &n, gb_data(f->values), b, &n, info, 1);
    else
        ((potrf *)dlsym(library, "dpotrf_"))("U", &n, a, &n, info, 1);
}

gb_status gb_cpu_factorize(gb_device *device, gb_factoring_kind kind, const gb_tensor *a, const gb_tensor *b,
                           const gb_tensor *values, const gb_tensor *info) {
    const gb_factoring *f = &(gb_factoring){kind, a, b, values, info};
    GB_TRY(gb_open_blas());
    double wanted = 0, *work;
    int unused, integers = (int)(8 * f->a->shape.size[0] + 3);
    call(f, &wanted, -1, &unused, -1);
    if (wanted < 1 || wanted > INT32_MAX)
        return GB_FAIL("the matrix is too large for LAPACK's 32-bit workspace");
    int64_t bytes = ((int64_t)wanted + integers) * (int64_t)sizeof *work;
    GB_TRY(gb_allocate(device, bytes, (void **)&work));
    call(f, work, (int)wanted, (int *)(work + (int64_t)wanted), integers);
    gb_deallocate(device, work, bytes);
    return GB_OK;
}
