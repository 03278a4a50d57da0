/* looper.h: the GPU's side of a step that is one kernel. */
#ifndef GB_GPU_LOOPER_H
#define GB_GPU_LOOPER_H

#include "step/looper.h"

extern const struct gb_looper gb_gpu_looper;

#endif
