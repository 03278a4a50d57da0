/* blas_layout.h: the strides that BLAS accepts. */
#ifndef GB_ROUTINES_LINALG_BLAS_LAYOUT_H
#define GB_ROUTINES_LINALG_BLAS_LAYOUT_H

#include "base/tensor.h"
#include "base/util.h"

/* How BLAS sees the matrices of a [batch, rows, columns] tensor. */
typedef struct {
    bool valid, transposed;
    int64_t leading;
} gb_blas_matrix;

static inline gb_blas_matrix gb_blas_layout(const gb_tensor *t) {
    int64_t rows = t->shape.size[1], columns = t->shape.size[2], down = t->stride[1], across = t->stride[2];
    if (t->stride[0] < 0 || gb_max(down, across) > INT32_MAX) return (gb_blas_matrix){0};
    if ((columns == 1 || across == 1) && (rows == 1 || down >= columns))
        return (gb_blas_matrix){true, false, rows == 1 ? columns : down};
    return (gb_blas_matrix){(rows == 1 || down == 1) && across >= rows, true, across};
}

#endif
