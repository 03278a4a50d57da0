/* cudnn.c: convolutions by cuDNN. */
#include <stdlib.h>

#include "cuda/gpu.h"

void gb_gpu_close_cudnn(gb_gpu *gpu) { free(gpu->cudnn); }
