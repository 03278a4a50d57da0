/* cpu_matmul.c: matrix products, through OpenBLAS. */
#include "cpu/blas.h"
#include "cpu/cpu.h"
#include "routines/linalg/blas_layout.h"

typedef struct {
    void *data;
    int rows, columns, down, across;
    gb_blas_matrix layout;
} matrix;

static matrix member(const gb_tensor *t, int64_t i) {
    gb_blas_matrix layout = gb_blas_layout(t);
    int leading = (int)layout.leading;
    return (matrix){(char *)gb_data(t) + i * t->stride[0] * gb_dtype_size(t->dtype),
                    (int)t->shape.size[1],
                    (int)t->shape.size[2],
                    layout.transposed ? 1 : leading,
                    layout.transposed ? leading : 1,
                    layout};
}

/* y = alpha a x + beta y, with a transposed if `flip`. */
static void multiply_vector(gb_dtype dtype, matrix a, bool flip, const void *x, int x_step, void *y, int y_step,
                            double alpha, double beta) {
    enum CBLAS_ORDER order = a.layout.transposed ? CblasColMajor : CblasRowMajor;
    enum CBLAS_TRANSPOSE op = flip ? CblasTrans : CblasNoTrans;
    int leading = (int)a.layout.leading;
    if (dtype == GB_F32)
        gb_blas.sgemv(order, op, a.rows, a.columns, (float)alpha, a.data, leading, x, x_step, (float)beta, y,
                      y_step);
    else
        gb_blas.dgemv(order, op, a.rows, a.columns, alpha, a.data, leading, x, x_step, beta, y, y_step);
}

static void multiply(gb_dtype dtype, matrix a, matrix b, matrix c, double alpha, double beta) {
    enum CBLAS_TRANSPOSE op_a = a.layout.transposed ? CblasTrans : CblasNoTrans,
                         op_b = b.layout.transposed ? CblasTrans : CblasNoTrans;
    int lda = (int)a.layout.leading, ldb = (int)b.layout.leading, ldc = (int)c.layout.leading;
    if (c.columns == 1)
        multiply_vector(dtype, a, false, b.data, b.down, c.data, c.down, alpha, beta);
    else if (c.rows == 1)
        multiply_vector(dtype, b, true, a.data, a.across, c.data, c.across, alpha, beta);
    else if (dtype == GB_F32)
        gb_blas.sgemm(CblasRowMajor, op_a, op_b, c.rows, c.columns, a.columns, (float)alpha, a.data, lda,
                      b.data, ldb, (float)beta, c.data, ldc);
    else
        gb_blas.dgemm(CblasRowMajor, op_a, op_b, c.rows, c.columns, a.columns, alpha, a.data, lda, b.data, ldb,
                      beta, c.data, ldc);
}

gb_status gb_cpu_matmul(gb_device *device, const gb_tensor *a, const gb_tensor *b, const gb_tensor *c,
                        double alpha, double beta, bool tf32) {
    GB_TRY(gb_open_blas());
    for (int64_t i = 0; i < c->shape.size[0]; i++)
        multiply(c->dtype, member(a, i), member(b, i), member(c, i), alpha, beta);
    return GB_OK;
}
