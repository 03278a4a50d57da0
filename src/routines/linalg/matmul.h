/* matmul.h: matrix products, from NumPy's shapes and any strides down to what BLAS takes. */
#ifndef GB_MATMUL_H
#define GB_MATMUL_H

#include "ops/record.h"

gb_status gb_matmul_shape(const gb_tensor *a, const gb_tensor *b, gb_shape *shape);
gb_dtype gb_matmul_dtype(const gb_tensor *a, const gb_tensor *b);
gb_status gb_record_matmul(const gb_tensor *a, const gb_tensor *b, gb_blend blend, bool tf32,
                           const gb_tensor *out);

#endif
