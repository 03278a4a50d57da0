#include "core/nn.h"

const struct gb_nn_routines gb_gpu_nn = {0};
