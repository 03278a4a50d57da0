/* moments.h: variance and correlation in one pass, without cancellation.
 *
 * A state holds a count and sums of deviations from a pivot, which is the first value it met. A step therefore
 * needs no division, and a constant input gives exact zeros. Merging moves the pivot to the joint mean. */
#ifndef GB_MOMENTS_H
#define GB_MOMENTS_H

#include "shared/portable.h"

/* Co-moments repeat the pivot, sum and squares for y, GB_Y words further on, and end with the products. */
enum { GB_N, GB_PIVOT, GB_SUM, GB_SQUARES, GB_Y = 3, GB_PRODUCTS = 7 };

/* Adds x to one variable's words, and returns its deviation. */
GB_INLINE double gb_deviate(double *s, double count, double x) {
    s[GB_PIVOT] = count == 0 ? x : s[GB_PIVOT];
    double deviation = x - s[GB_PIVOT];
    s[GB_SUM] += deviation;
    s[GB_SQUARES] += deviation * deviation;
    return deviation;
}

GB_INLINE void gb_moments_step(double *s, double x) {
    gb_deviate(s, s[GB_N], x);
    s[GB_N] += 1;
}

GB_INLINE void gb_comoments_step(double *s, double x, double y) {
    s[GB_PRODUCTS] += gb_deviate(s, s[GB_N], x) * gb_deviate(s + GB_Y, s[GB_N], y);
    s[GB_N] += 1;
}

/* How far the pivots of two states lie from their joint one. An empty state has not moved. */
typedef struct {
    double s, t;
} gb_shifts;

/* Any pivot near the mean will do, and float32 divides faster. */
GB_INLINE double gb_share(double count) { return 1 / (float)(count == 0 ? 1 : count); }

GB_INLINE gb_shifts gb_recentre(double *s, const double *t, double s_count, double t_count) {
    double from = s_count == 0 ? t[GB_PIVOT] : s[GB_PIVOT], other = t_count == 0 ? from : t[GB_PIVOT];
    double pivot = from + (s[GB_SUM] + t[GB_SUM] + t_count * (other - from)) * gb_share(s_count + t_count);
    gb_shifts shift = {from - pivot, other - pivot};
    s[GB_SQUARES] += t[GB_SQUARES] + shift.s * (2 * s[GB_SUM] + s_count * shift.s) +
                     shift.t * (2 * t[GB_SUM] + t_count * shift.t);
    s[GB_SUM] += t[GB_SUM] + s_count * shift.s + t_count * shift.t;
    s[GB_PIVOT] = pivot;
    return shift;
}

GB_INLINE void gb_moments_merge(double *s, const double *t) {
    gb_recentre(s, t, s[GB_N], t[GB_N]);
    s[GB_N] += t[GB_N];
}

GB_INLINE void gb_comoments_merge(double *s, const double *t) {
    double sum_x = s[GB_SUM], sum_y = s[GB_Y + GB_SUM];
    gb_shifts x = gb_recentre(s, t, s[GB_N], t[GB_N]), y = gb_recentre(s + GB_Y, t + GB_Y, s[GB_N], t[GB_N]);
    s[GB_PRODUCTS] += t[GB_PRODUCTS] + (x.s * (sum_y + s[GB_N] * y.s) + y.s * sum_x) +
                      (x.t * (t[GB_Y + GB_SUM] + t[GB_N] * y.t) + y.t * t[GB_SUM]);
    s[GB_N] += t[GB_N];
}

GB_INLINE double gb_centred_squares(const double *s, double count) {
    double squares = s[GB_SQUARES] - s[GB_SUM] * (s[GB_SUM] / count);
    return squares < 0 ? 0 : squares;
}

GB_INLINE double gb_variance(const double *s, double ddof) {
    return s[GB_N] > ddof ? gb_centred_squares(s, s[GB_N]) / (s[GB_N] - ddof) : NAN;
}

#define GB_FAINTEST 1e-315 /* a smaller mean square has underflowed to fewer than eight digits */

GB_INLINE double gb_correlation(const double *s) {
    double xx = gb_centred_squares(s, s[GB_N]), yy = gb_centred_squares(s + GB_Y, s[GB_N]), product = xx * yy;
    double spread = product > 1e-300 && product < 1e300 ? sqrt(product) : sqrt(xx) * sqrt(yy);
    double r = (s[GB_PRODUCTS] - s[GB_SUM] * (s[GB_Y + GB_SUM] / s[GB_N])) / spread;
    double least = s[GB_N] * GB_FAINTEST;
    return xx < least || yy < least || spread == INFINITY ? NAN : r > 1 ? 1 : r < -1 ? -1 : r;
}

#endif
