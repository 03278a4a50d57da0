#ifndef GB_IMAGE_H
#define GB_IMAGE_H

#include "core/device.h"

struct gb_image_routines {
    int count;
};

#endif
