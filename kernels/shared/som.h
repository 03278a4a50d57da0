/* som.h: how strongly one online step pulls a unit. */
#ifndef GB_SOM_H
#define GB_SOM_H

#include "shared/portable.h"

/* `grid` holds two coordinates a unit. Mirrors `neighborhood` in lua/gibbous/som/grid.lua. */
GB_INLINE double gb_som_pull(const double *grid, gb_i64 unit, gb_i64 winner, double rate, double sigma,
                             double radius) {
    double down = grid[2 * unit] - grid[2 * winner], across = grid[2 * unit + 1] - grid[2 * winner + 1];
    double squared = down * down + across * across;
    return squared > radius * radius ? 0 : squared == 0 ? rate : rate * exp(squared / (-2 * sigma * sigma));
}

#endif
