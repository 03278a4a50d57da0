/* nn.c: the table of the routines in cudnn.c and kernels/nn/. */
#include "cuda/nn.h"

#include "base/util.h"

const struct gb_nn_routines gb_gpu_nn = {
    .sum_pool = gb_gpu_sum_pool,
    .max_pool = gb_gpu_max_pool,
    .sum_unpool = gb_gpu_sum_unpool,
    .max_unpool = gb_gpu_max_unpool,
    .unfold = gb_gpu_unfold,
    .fold = gb_gpu_fold,
    .tile_bytes = 256 * GB_MIB,
    .has_cudnn = gb_gpu_has_cudnn,
    .cudnn_plan = gb_gpu_cudnn_plan,
    .cudnn_convolve = gb_gpu_cudnn_convolve,
};
