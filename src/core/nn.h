#ifndef GB_NN_H
#define GB_NN_H

#include "core/device.h"

struct gb_nn_routines {
    int count;
};

#endif
