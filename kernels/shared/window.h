/* window.h: where sliding windows lie on an image. Everything counts from 0. */
#ifndef GB_WINDOW_H
#define GB_WINDOW_H

#include "portable.h"

/* Window i of `count` covers the `window` pixels from i * stride - padding on, of which some may be outside
 * the `size` that the image has. */
typedef struct {
    gb_i64 size, window, stride, padding, count;
} gb_window_axis;

typedef struct {
    gb_window_axis y, x;
} gb_windows;

/* Some images' windows, from `position` on in row-major order. With several images it has all of them. */
typedef struct {
    gb_i64 image, images, position, positions;
} gb_window_tile;

/* Empty unless first < end. */
typedef struct {
    gb_i64 first, end;
} gb_span;

GB_INLINE gb_span gb_clip_span(gb_i64 first, gb_i64 end, gb_i64 least, gb_i64 most) {
    gb_span span = {first > least ? first : least, end < most ? end : most};
    return span;
}

GB_INLINE gb_i64 gb_window_corner(gb_window_axis a, gb_i64 i) { return i * a.stride - a.padding; }

/* The pixels of window i that are inside the image. */
GB_INLINE gb_span gb_pixels_under(gb_window_axis a, gb_i64 i) {
    return gb_clip_span(gb_window_corner(a, i), gb_window_corner(a, i) + a.window, 0, a.size);
}

/* The windows that cover a pixel. */
GB_INLINE gb_span gb_windows_over(gb_window_axis a, gb_i64 pixel) {
    gb_i64 padded = pixel + a.padding;
    return gb_clip_span(padded < a.window ? 0 : (padded - a.window) / a.stride + 1, padded / a.stride + 1, 0,
                        a.count);
}

#endif
