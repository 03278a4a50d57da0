#include "core/dia.h"

const struct gb_dia_routines gb_gpu_dia = {0};
