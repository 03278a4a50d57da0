/* layout.c: the ways to spread a shape over blocks, threads and each thread's slots. */
#include <string.h>

#include "step/step.h"

enum { WARP_BITS = 5, MOST_SLOTS = 512 };

int gb_slots(const gb_step_layout *layout, unsigned axes) {
    int64_t slots = 1;
    for (int axis = 0; axis < layout->axes; axis++)
        if (axes >> axis & 1) slots *= layout->axis[axis].slots;
    return (int)slots;
}

int gb_thread_mask(const gb_step_layout *layout, unsigned axes) {
    int mask = 0;
    for (int axis = 0; axis < layout->axes; axis++)
        if (axes >> axis & 1) mask |= ((1 << layout->axis[axis].bits) - 1) << layout->axis[axis].shift;
    return mask;
}

int gb_split_axis(const gb_step_layout *layout) {
    for (int axis = 0; axis < layout->axes; axis++)
        if (layout->axis[axis].blocks > 1) return axis;
    return -1;
}

int gb_blocks(const gb_step_layout *layout) {
    int split = gb_split_axis(layout);
    return split < 0 ? 1 : layout->axis[split].blocks;
}

bool gb_same_axis_layout(const gb_axis_layout *a, const gb_axis_layout *b) {
    return a->size == b->size && a->per_block == b->per_block && a->bits == b->bits && a->shift == b->shift;
}

gb_merging gb_merging_of(const gb_statement *s) {
    const gb_step_layout *layout = &s->own_layout;
    int reduced = gb_thread_mask(layout, s->reduced), split = gb_split_axis(layout);
    return (gb_merging){.slots = gb_slots(layout, ~s->reduced),
                        .kept = gb_thread_mask(layout, ~s->reduced),
                        .lanes = reduced & GB_LANE_MASK,
                        .warps = reduced & ~GB_LANE_MASK,
                        .blocks = split >= 0 && s->reduced >> split & 1 ? layout->axis[split].blocks : 1,
                        .words =
                            gb_reductions[s->operation->op->node.op].words * gb_dtype_size(s->state_dtype) / 4};
}

static int add_layout(const gb_step_layout *layout, gb_step_layout *list, int count) {
    for (int i = 0; i < count; i++)
        if (memcmp(list[i].axis, layout->axis, layout->axes * sizeof *layout->axis) == 0) return count;
    if (count == GB_MOST_LAYOUTS || gb_slots(layout, GB_ALL_AXES) > MOST_SLOTS) return count;
    list[count] = *layout;
    return count + 1;
}

/* Neighbouring threads run along one axis, which has first call on `least` of the thread's bits. The other axes
 * take what they can use, from the last, and it gets the rest. For 8 rows of 1,000, `least` = 5 gives each row
 * a warp, and `least` = 8 gives every thread four columns of all the rows. */
static void spread_threads(gb_step_layout *layout, int lane_axis, int least) {
    gb_axis_layout *lanes = &layout->axis[lane_axis];
    int wanted = gb_bits_for(lanes->per_block);
    int left = GB_THREAD_BITS - (int)gb_min(least, wanted);
    for (int axis = layout->axes - 1; axis >= 0; axis--) {
        if (axis == lane_axis) continue;
        layout->axis[axis].bits = (int)gb_min(left, gb_bits_for(layout->axis[axis].per_block));
        left -= layout->axis[axis].bits;
    }
    lanes->bits = (int)gb_min(gb_min(least, wanted) + left, wanted);
    lanes->shift = 0;
    for (int axis = layout->axes - 1, shift = lanes->bits; axis >= 0; axis--) {
        gb_axis_layout *a = &layout->axis[axis];
        if (axis != lane_axis) {
            a->shift = a->bits ? shift : 0;
            shift += a->bits;
        }
        a->slots = (int)gb_ceil_div(a->per_block, 1 << a->bits);
    }
}

static int add_thread_layouts(gb_step_layout layout, gb_step_layout *list, int count) {
    static const int leasts[] = {WARP_BITS, GB_THREAD_BITS, 3};
    if (layout.axes == 0) return add_layout(&layout, list, count);
    for (int lane_axis = layout.axes - 1; lane_axis >= 0; lane_axis--)
        for (int i = 0; i < GB_COUNT(leasts); i++) {
            spread_threads(&layout, lane_axis, leasts[i]);
            count = add_layout(&layout, list, count);
        }
    return count;
}

int gb_list_layouts(const gb_shape *shape, int multiprocessors, gb_step_layout *list, int count) {
    gb_step_layout whole = {shape->ndim};
    for (int axis = 0; axis < shape->ndim; axis++)
        whole.axis[axis] = (gb_axis_layout){(int)shape->size[axis], (int)shape->size[axis], 1};
    count = add_thread_layouts(whole, list, count);

    /* A power of two of positions for each block wastes no threads. The fewest that the chip allows may be no
     * power. */
    for (int axis = 0; axis < shape->ndim; axis++) {
        int64_t size = shape->size[axis], fewest = gb_ceil_div(size, multiprocessors);
        for (int64_t each = fewest; each < size; each = gb_power_of_two(each + 1)) {
            gb_step_layout split = whole;
            split.axis[axis].per_block = (int)each;
            split.axis[axis].blocks = (int)gb_ceil_div(size, each);
            count = add_thread_layouts(split, list, count);
        }
    }
    return count;
}

static int project(const gb_shape *shape, const gb_step_layout *larger, gb_step_layout *layout, unsigned taken,
                   gb_step_layout *list, int count) {
    int axis = __builtin_popcount(taken);
    if (axis == shape->ndim) return add_layout(layout, list, count);
    for (int other = 0; other < larger->axes; other++) {
        if (taken >> other & 1 || larger->axis[other].size != shape->size[axis]) continue;
        layout->axis[axis] = larger->axis[other];
        count = project(shape, larger, layout, taken | 1U << other, list, count);
    }
    return count;
}

int gb_list_projections(const gb_shape *shape, const gb_step_layout *larger, gb_step_layout *list, int count) {
    return project(shape, larger, &(gb_step_layout){shape->ndim}, 0, list, count);
}
