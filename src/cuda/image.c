#include "cuda/image.h"

const struct gb_image_routines gb_gpu_image = {gb_gpu_convolve, gb_gpu_stencil, gb_gpu_blur5, gb_gpu_resample,
                                               gb_gpu_integral};
