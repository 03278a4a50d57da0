#include "core/nn.h"

const struct gb_nn_routines gb_cpu_nn = {0};
