/* border.h: which element stands at a place beyond the ends of an axis. */
#ifndef GB_BORDER_H
#define GB_BORDER_H

#include "shared/portable.h"

/* After a b c come:   edge  c c c c    reflect  b a b c    symmetric  c b a a    wrap  a b c a */
typedef enum { GB_BY_CONSTANT, GB_BY_EDGE, GB_BY_REFLECTING, GB_BY_SYMMETRY, GB_BY_WRAPPING } gb_border;

#define GB_BORDER_WORDS "constant", "edge", "reflect", "symmetric", "wrap"

enum { GB_BORDERED_AXES = 4 };

/* From 0, for an axis of `size` elements. It is -1 where the constant stands. The size is under 2^28. */
GB_INLINE int gb_place_within(int place, int size, gb_border border) {
    if (place >= 0 && place < size) return place;
    if (border == GB_BY_CONSTANT) return -1;
    if (border == GB_BY_EDGE || size == 1) return place < 0 ? 0 : size - 1;
    int period = border == GB_BY_WRAPPING ? size : border == GB_BY_REFLECTING ? 2 * size - 2 : 2 * size;
    if (place < -period || place >= 2 * period) place %= period;
    place += place < 0 ? period : place >= period ? -period : 0;
    return place < size ? place : period - place - (border == GB_BY_SYMMETRY);
}

#endif
