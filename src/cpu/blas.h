/* blas.h: OpenBLAS, opened at first use, since loading it would triple the time to start. */
#ifndef GB_BLAS_H
#define GB_BLAS_H

#include <cblas.h>

#include "base/status.h"

typedef struct {
    __typeof__(cblas_sgemm) *sgemm;
    __typeof__(cblas_dgemm) *dgemm;
    __typeof__(cblas_sgemv) *sgemv;
    __typeof__(cblas_dgemv) *dgemv;
    void *library;
} gb_blas_functions;

extern gb_blas_functions gb_blas;
gb_status gb_open_blas(void);

#endif
