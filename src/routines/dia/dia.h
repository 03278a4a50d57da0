/* dia.h: the routines behind gb.dia. The tensors of one call have one float type, the offsets aside. */
#ifndef GB_DIA_H
#define GB_DIA_H

#include "base/device.h"

/* values[d, i] is the entry at row i and column i / row_factor + offsets[d]. A slot outside the matrix is
 * padding, which is neither read nor written. */
typedef struct {
    const gb_tensor *values;  /* [diagonals, stride], with stride >= rows */
    const gb_tensor *offsets; /* [diagonals], int64, and small enough to add to an index */
    int64_t rows, cols, row_factor;
} gb_dia;

/* To blend is to store alpha result + beta out. With beta = 0, out is not read. */
struct gb_dia_routines {
    /* Blends the product of the matrix, or its transpose, with each row of x into the same row of `out`. */
    gb_status (*multiply)(gb_device *device, const gb_dia *matrix, bool transpose, const gb_tensor *x,
                          double alpha, double beta, const gb_tensor *out);

    /* Blends the sum over l of a[l, i] b[l, j] into each stored entry (i, j). a is [k, rows], and b [k, cols].
     */
    gb_status (*sample_product)(gb_device *device, const gb_tensor *a, const gb_tensor *b, double alpha,
                                double beta, const gb_dia *out);
};

#endif
