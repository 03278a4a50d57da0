/* dia.h: the launchers in kernels/dia/dia.cu. routines/dia/dia.h gives their contracts. */
#ifndef GB_GPU_DIA_H
#define GB_GPU_DIA_H

#include "routines/dia/dia.h"

gb_status gb_gpu_dia_multiply(gb_device *device, const gb_dia *matrix, bool transpose, const gb_tensor *x,
                              double alpha, double beta, const gb_tensor *out);
gb_status gb_gpu_dia_sample_product(gb_device *device, const gb_tensor *a, const gb_tensor *b, double alpha,
                                    double beta, const gb_dia *out);

#endif
