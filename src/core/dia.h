#ifndef GB_DIA_H
#define GB_DIA_H

#include "core/device.h"

struct gb_dia_routines {
    int count;
};

#endif
