/* dia.h: a diagonal matrix, as both back ends pass it around. */
#ifndef GB_DIA_H
#define GB_DIA_H

#include "base/tensor.h"

/* values[d, i] is the entry at row i and column i / row_factor + offsets[d]. A slot outside the matrix is
 * padding, which is neither read nor written. */
typedef struct {
    const gb_tensor *values;  /* [diagonals, stride], with stride >= rows */
    const gb_tensor *offsets; /* [diagonals], int64, and small enough to add to an index */
    int64_t rows, cols, row_factor;
} gb_dia;

/* The matrix of a call of dia_multiply, whose size follows from the vectors'. */
static inline gb_dia gb_dia_multiplying(const gb_tensor *offsets, const gb_tensor *values, int64_t row_factor,
                                        bool transpose, const gb_tensor *x, const gb_tensor *out) {
    gb_dia matrix = {values, offsets, (transpose ? x : out)->shape.size[1],
                     (transpose ? out : x)->shape.size[1], row_factor};
    return matrix;
}

#endif
