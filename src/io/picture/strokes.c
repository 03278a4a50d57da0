/* strokes.c: paints lines on a grid of pixels, for plots with more segments than gnuplot draws quickly.
 *
 * A segment is painted a column at a time, as the run of pixels that it passes in that column. The canvas keeps
 * each column in one piece, so a steep segment, as noisy data has, costs a few fills of adjacent memory. */
#include <math.h>

#include "base/interrupt.h"
#include "io/picture/strokes.h"

typedef struct {
    double x, y; /* in pixels from the lower left */
} point;

static double lesser(double a, double b) { return a < b ? a : b; }
static double greater(double a, double b) { return a > b ? a : b; }

/* The first of `count` pixels whose middle is not before `place`, or `count`. */
static int64_t pixel_from(double place, int64_t count) {
    return (int64_t)lesser(greater(place + 0.5, 0), (double)count);
}

/* Paints what a square pen covers as it moves from one point to the other. */
static void paint_segment(const gb_canvas *canvas, point from, point to, gb_pen pen) {
    point left = from.x <= to.x ? from : to;
    point right = from.x <= to.x ? to : from;
    double reach = pen.width / 2;
    bool upright = right.x - left.x < 1e-9;
    double slope = upright ? 0 : (right.y - left.y) / (right.x - left.x);
    int64_t end = pixel_from(right.x + reach, canvas->width);
    for (int64_t column = pixel_from(left.x - reach, canvas->width); column < end; column++) {
        double middle = (double)column + 0.5;
        double enters = left.y + slope * greater(middle - reach - left.x, 0);
        double leaves = right.y - slope * greater(right.x - middle - reach, 0);
        int64_t bottom = pixel_from(lesser(enters, leaves) - reach, canvas->height);
        int64_t top = pixel_from(greater(enters, leaves) + reach, canvas->height);
        int32_t *pixels = canvas->pixels + column * canvas->height;
#pragma omp simd
        for (int64_t row = bottom; row < top; row++) pixels[row] = pen.color;
    }
}

static point point_at(const gb_canvas *canvas, const double *places, int64_t i) {
    return (point){places[2 * i] * (double)canvas->width, places[2 * i + 1] * (double)canvas->height};
}

static bool is_gap(point p) { return !isfinite(p.x) || !isfinite(p.y); }

gb_status gb_paint_line(const gb_canvas *canvas, const double *places, int64_t count, gb_pen pen) {
    for (int64_t i = 1; i < count; i++) {
        point from = point_at(canvas, places, i - 1);
        point to = point_at(canvas, places, i);
        if (i % 1024 == 1) GB_TRY(gb_check_interrupt());
        if (!is_gap(from) && !is_gap(to)) paint_segment(canvas, from, to, pen);
    }
    return GB_OK;
}

gb_status gb_paint_dots(const gb_canvas *canvas, const double *places, int64_t count, gb_pen pen) {
    for (int64_t i = 0; i < count; i++) {
        point dot = point_at(canvas, places, i);
        if (!is_gap(dot)) paint_segment(canvas, dot, dot, pen);
    }
    return gb_check_interrupt();
}
