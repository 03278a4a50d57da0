/* som.h: how strongly one online step pulls a unit. Mirrors lua/gibbous/som/grid.lua. */
#ifndef GB_SOM_H
#define GB_SOM_H

#include "shared/portable.h"

typedef enum { GB_GAUSSIAN, GB_BUBBLE, GB_TRIANGLE, GB_MEXICAN_HAT } gb_neighborhood;

typedef struct {
    gb_neighborhood neighborhood;
    double height, width; /* after which the grid wraps; infinite if it does not */
} gb_som_form;

#define GB_GRID_SLACK (1 + 1e-9) /* hexagonal distances are rounded */

/* From a weight to a sample's cell, or nowhere if that is missing. */
#define GB_TOWARD(x, w) ((x) == (x) ? (x) - (w) : 0)

/* `grid` holds two coordinates a unit. */
GB_INLINE double gb_som_pull(gb_som_form form, const double *grid, gb_i64 unit, gb_i64 winner, double rate,
                             double sigma, double radius) {
    double down = grid[2 * unit] - grid[2 * winner], across = grid[2 * unit + 1] - grid[2 * winner + 1];
    down = down < 0 ? -down : down, across = across < 0 ? -across : across;
    down = 2 * down > form.height ? form.height - down : down,
    across = 2 * across > form.width ? form.width - across : across;
    double squared = down * down + across * across;
    if (squared == 0 || squared > radius * radius * GB_GRID_SLACK) return squared == 0 ? rate : 0;
    double scaled = squared / (sigma * sigma);
    if (form.neighborhood == GB_BUBBLE) return scaled <= GB_GRID_SLACK ? rate : 0;
    if (form.neighborhood == GB_TRIANGLE) return scaled < 1 ? rate * (1 - sqrt(scaled)) : 0;
    return scaled > 1500 ? 0 : rate * exp(scaled / -2) * (form.neighborhood == GB_MEXICAN_HAT ? 1 - scaled : 1);
}

#endif
