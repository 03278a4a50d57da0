/* target.h: where the elements of a scatter's target lie, for both back ends. */
#ifndef GB_ROUTINES_SCATTER_TARGET_H
#define GB_ROUTINES_SCATTER_TARGET_H

#include "base/tensor.h"
#include "shared/portable.h"

typedef struct {
    int64_t rows; /* the middle size of [outer, rows, inner] */
    int ndim;     /* 0 if the target is contiguous */
    int64_t size[GB_MAX_AXES], stride[GB_MAX_AXES];
} gb_scatter_target;

static inline gb_scatter_target gb_scatter_target_of(const gb_tensor *target, const gb_tensor *source) {
    gb_scatter_target layout = {0};
    layout.rows = gb_numel(&target->shape) / source->shape.size[0] / source->shape.size[2];
    layout.ndim = gb_is_contiguous(target) ? 0 : target->shape.ndim;
    for (int axis = 0; axis < layout.ndim; axis++) {
        layout.size[axis] = target->shape.size[axis];
        layout.stride[axis] = target->stride[axis];
    }
    return layout;
}

/* The offset of the element at a flat position. In a column of an n x 2 matrix, position 5 is at offset 10. */
GB_INLINE int64_t gb_scatter_offset(const gb_scatter_target *layout, int64_t position) {
    if (layout->ndim == 0) return position;
    int64_t offset = 0;
    for (int axis = GB_MAX_AXES - 1; axis > 0; axis--) { /* a fixed count, so that a GPU unrolls it */
        if (axis >= layout->ndim) continue;
        offset += position % layout->size[axis] * layout->stride[axis];
        position /= layout->size[axis];
    }
    return offset + position * layout->stride[0];
}

#endif
