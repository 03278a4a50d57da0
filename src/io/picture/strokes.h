/* strokes.h: lines and dots on a grid of pixels. */
#ifndef GB_STROKES_H
#define GB_STROKES_H

#include "io/io.h"

typedef struct {
    int32_t *pixels; /* [width, height]: each column from the bottom up */
    int64_t width, height;
} gb_canvas;

typedef struct {
    int32_t color;
    double width; /* in pixels */
} gb_pen;

/* Places are `count` pairs of x and y, which run from 0 to 1 across the canvas. NaN leaves a gap. */
typedef gb_status gb_painter(const gb_canvas *canvas, const double *places, int64_t count, gb_pen pen);
gb_painter gb_paint_line, gb_paint_dots;

#endif
