#include "cuda/dia.h"

const struct gb_dia_routines gb_gpu_dia = {gb_gpu_dia_multiply, gb_gpu_dia_sample_product};
