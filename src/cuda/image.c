#include "core/image.h"

const struct gb_image_routines gb_gpu_image = {0};
