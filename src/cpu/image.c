#include "core/image.h"

const struct gb_image_routines gb_cpu_image = {0};
