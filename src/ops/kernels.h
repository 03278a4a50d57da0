/* kernels.h: the functions that each back end has for routines.def. The entry
 *
 *   ROUTINE(cumsum, CONTIGUOUS, READS(x, T) WRITES(sums, T) FLAG(exclusive))
 *
 * declares gb_cpu_cumsum and gb_gpu_cumsum as
 *
 *   gb_status (gb_device *device, const gb_tensor *x, const gb_tensor *sums, bool exclusive) */
#ifndef GB_KERNELS_H
#define GB_KERNELS_H

#include <math.h>

#include "base/device.h"
#include "routines/linalg/factoring.h"
#include "routines/nn/nn.h"
#include "shared/border.h"
#include "shared/linkage.h"
#include "shared/metric.h"
#include "shared/som.h"

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are names and types
#define READS(name, type) , const gb_tensor *name
#define WRITES READS
#define UPDATES READS
#define WHOLE(name) , int64_t name
#define REAL(name) , double name
#define FLAG(name) , bool name
#define CHOICE(type, name, ...) , type name
#define DATA(type, name) , const type *name
#define ROUTINE(name, manner, arguments) SERVICE(gb_status, name, (gb_device * device arguments))

#define SERVICE(result, name, parameters)                                                                      \
    result gb_cpu_##name parameters;                                                                           \
    result gb_gpu_##name parameters;
#include "ops/routines.def"
#undef SERVICE

/* A back end's `kernels`. */
struct gb_kernels {
#define SERVICE(result, name, parameters) result(*name) parameters;
#include "ops/routines.def"
};
// NOLINTEND(bugprone-macro-parentheses)

#include "ops/routines_undef.h"

#endif
