/* som.h: how strongly one online step pulls a unit. Mirrors lua/gibbous/som/grid.lua. */
#ifndef GB_SOM_H
#define GB_SOM_H

#include "shared/portable.h"

typedef enum { GB_GAUSSIAN, GB_BUBBLE, GB_TRIANGLE, GB_MEXICAN_HAT } gb_neighborhood;

typedef struct {
    gb_neighborhood neighborhood;
    int toroidal;
    double height, width; /* after which the grid then wraps */
} gb_som_form;

#define GB_GRID_SLACK (1 + 1e-9) /* hexagonal distances are rounded */

/* From a weight to a sample's cell, or nowhere if that is missing. */
#define GB_TOWARD(x, w) ((x) == (x) ? (x) - (w) : 0)

/* A step's schedules, in the form that the units need. */
typedef struct {
    double rate, precision, reach;
} gb_som_step;

GB_INLINE gb_som_step gb_som_step_of(double rate, double sigma, double radius) {
    gb_som_step step = {rate, 1 / (sigma * sigma > 1e-300 ? sigma * sigma : 1e-300),
                        radius * radius * GB_GRID_SLACK};
    return step;
}

#define GB_SOM_FAR 1400.0 /* every neighbourhood is 0 from here on */

/* The squared grid distance over sigma squared, or GB_SOM_FAR if that is less or the radius is passed. */
GB_INLINE double gb_som_scaled(gb_som_form form, gb_som_step step, double down, double across) {
    if (form.toroidal) {
        down = fabs(down), across = fabs(across);
        down = form.height - down < down ? form.height - down : down;
        across = form.width - across < across ? form.width - across : across;
    }
    double squared = down * down + across * across, scaled = squared * step.precision;
    return ((squared <= step.reach) & (scaled < GB_SOM_FAR)) ? scaled : GB_SOM_FAR;
}

/* Edges are found in float64, and curves are computed in `real`. */
#define GB_SOM_STRENGTH(real, neighborhood, scaled)                                                            \
    ((neighborhood) == GB_BUBBLE ? (real)((scaled) <= GB_GRID_SLACK)                                           \
     : (neighborhood) == GB_TRIANGLE                                                                           \
         ? ((scaled) < 1 ? 1 - sqrt((real)(scaled)) : 0)                                                       \
         : exp((real)(scaled) / -2) * ((scaled) >= GB_SOM_FAR             ? 0                                  \
                                       : (neighborhood) == GB_MEXICAN_HAT ? 1 - (real)(scaled)                 \
                                                                          : 1))

#endif
