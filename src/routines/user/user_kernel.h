/* user_kernel.h: a launch of the user's own kernel, as an operation. */
#ifndef GB_ROUTINES_USER_USER_KERNEL_H
#define GB_ROUTINES_USER_USER_KERNEL_H

#include "base/device.h"
#include "ops/ops.h"

enum { GB_MAX_USER_ARGUMENTS = 32 };

/* Tensors are contiguous, and numbers already have their parameters' types. */
gb_status gb_record_user_kernel(gb_device *device, const gb_user_launch *launch, const gb_value *arguments,
                                int count);

#endif
