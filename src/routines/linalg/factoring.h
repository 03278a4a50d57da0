/* factoring.h: the arguments of the routine factorize, as both back ends pass them around. */
#ifndef GB_ROUTINES_LINALG_FACTORING_H
#define GB_ROUTINES_LINALG_FACTORING_H

#include "base/tensor.h"

typedef enum { GB_SOLVE, GB_CHOLESKY, GB_EIGH, GB_SVD, GB_SOLVE_AGAIN } gb_factoring_kind;

/* A factorisation, in place and in float64. As LAPACK is column-major, each tensor's rows are a matrix's
 * columns.
 *
 *   GB_SOLVE     a: n x n, then LU      b: right-hand sides, then solutions      values: n, holds the pivots
 *   GB_CHOLESKY  a: symmetric, then U
 *   GB_EIGH      a: symmetric, then the eigenvectors      values: ascending
 *   GB_SVD       a: m x n with m >= n, then U      b: V'      values: descending
 *   GB_SOLVE_AGAIN  as GB_SOLVE, with the a and values that it left */
typedef struct {
    gb_factoring_kind kind;
    const gb_tensor *a, *b, *values;
    const gb_tensor *info; /* int32: LAPACK's, 0 for success */
} gb_factoring;

#endif
