#include "core/dia.h"

const struct gb_dia_routines gb_cpu_dia = {0};
