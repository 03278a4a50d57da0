/* extension.h: the arguments of the routine extend, as both back ends use them. */
#ifndef GB_EXTENSION_H
#define GB_EXTENSION_H

#include "base/tensor.h"
#include "shared/border.h"

typedef struct {
    int given[GB_BORDERED_AXES], size[GB_BORDERED_AXES]; /* of x and of the window; missing axes have 1 */
    int before[GB_BORDERED_AXES];
    gb_border border;
    gb_scalar constant; /* in the type of x */
} gb_extension;

static inline gb_extension gb_extension_of(const gb_tensor *x, const gb_tensor *window, gb_border border,
                                           double constant, const int64_t *before) {
    gb_extension e = {{1, 1, 1, 1}, {1, 1, 1, 1}, {0}, border};
    gb_scalar wide;
    wide.f64 = constant;
    e.constant = gb_convert(wide, GB_F64, x->dtype);
    for (int axis = 0; axis < x->shape.ndim; axis++) {
        int place = GB_BORDERED_AXES - x->shape.ndim + axis;
        e.given[place] = (int)x->shape.size[axis];
        e.size[place] = (int)window->shape.size[axis];
        e.before[place] = (int)before[place];
    }
    return e;
}

#endif
