/* som.h: the arguments of the routine som_online, as both back ends pass them around. */
#ifndef GB_ROUTINES_SOM_SOM_H
#define GB_ROUTINES_SOM_SOM_H

#include <math.h>

#include "base/tensor.h"
#include "shared/som.h"

/* A run of online SOM steps. The schedules are float64, with one value a step. */
typedef struct {
    const gb_tensor *weights; /* [units, d], updated */
    const gb_tensor *grid;    /* [units, 2], float64 */
    const gb_tensor *samples; /* [n, d]; NaN cells are left out */
    const gb_tensor *order;   /* [steps], valid rows of samples, from 1 */
    const gb_tensor *rate, *sigma, *radius;
    gb_som_form form;
    bool gaps; /* whether the samples may hold NaN */
} gb_som_run;

#endif
