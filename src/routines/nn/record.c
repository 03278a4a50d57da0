/* record.c: puts convolution and pooling on the tape. */
#include "ops/record.h"

#include <string.h>

#include "base/util.h"
#include "ops/kernels.h"
#include "ops/routines.h"

enum { WAY = sizeof(gb_convolution) / sizeof(gb_scalar) }; /* the parameter after the description */
_Static_assert((int)WAY < GB_CALL_PARAMETERS, "a convolution must fit in a call");

/* The kernels of kernels/nn/direct.cu count in 32 bits, and their groups in a grid's second side. */
static bool fits_direct_kernels(const gb_convolution *c) {
    enum { LARGEST = 1 << 30, MOST_GROUPS = 1 << 12 };
    gb_window_axis y = c->windows.y, x = c->windows.x;
    int64_t reach = gb_max(y.size + 2 * y.padding + y.stride, x.size + 2 * x.padding + x.stride);
    int64_t per_image = gb_max(c->channels * y.size * x.size, c->filters * y.count * x.count);
    return reach < LARGEST && c->images * per_image < LARGEST && c->groups <= MOST_GROUPS;
}

/* Whether the channels are so few that a GPU is quickest at the defining sums. */
static bool suits_sums(const gb_convolution *c) {
    enum { FEW_MAPS = 16, FEW_FILTERS = 32, FEW_PAIRS = 512 };
    int64_t channels = c->channels / c->groups;
    int64_t filters = c->filters / c->groups;
    int64_t taps = c->windows.y.window * c->windows.x.window;
    bool is_depthwise = channels == 1 && c->groups > 1;
    if (taps == 1 || is_depthwise) return false; /* cuDNN has kernels for just these */
    if (taps > GB_MOST_DIRECT_TERMS || !fits_direct_kernels(c)) return false;
    if (c->result == GB_CONV_W) return filters <= FEW_FILTERS && channels * filters <= FEW_PAIRS;
    if (c->result == GB_CONV_Y) return filters <= FEW_MAPS && channels * taps <= GB_MOST_DIRECT_TERMS;
    bool is_dense = c->windows.y.stride == 1 && c->windows.x.stride == 1;
    return is_dense && channels <= FEW_MAPS && filters * taps <= GB_MOST_DIRECT_TERMS;
}

static gb_status choose_way(gb_device *device, const gb_convolution *c, gb_conv_method method,
                            gb_conv_way *way) {
    const struct gb_kernels *kernels = device->backend->kernels;
    if (method == GB_CONV_AUTO && !gb_is_host(device) && suits_sums(c)) {
        *way = GB_BY_SUMS;
        return GB_OK;
    }
    bool is_planned = false;
    if (method != GB_CONV_UNFOLD && kernels->has_cudnn()) GB_TRY(kernels->cudnn_plan(device, c, &is_planned));
    *way = is_planned ? GB_BY_CUDNN : GB_BY_UNFOLDING;
    return is_planned || method != GB_CONV_CUDNN ? GB_OK : GB_FAIL("cannot use cuDNN: %s", gb_message());
}

static gb_status add_convolution(gb_scratch *scratch, const gb_convolution *c, gb_conv_way way,
                                 const gb_tensor *const *tensors) {
#define LABELS(name)                                                                                           \
    { name " by unfold", name " by cudnn", name " by sums" }
    static const char *const labels[][3] = {LABELS("conv2d_backward_input"), LABELS("conv2d_backward_weight"),
                                            LABELS("conv2d")};
    gb_call call = {&gb_routines[GB_RT_conv2d], c->dtype, .label = labels[c->result][way]};
    memcpy(call.parameters, c, sizeof *c);
    call.parameters[WAY].i64 = way;
    for (int i = 0; i < GB_CONV_TENSORS; i++) {
        const gb_tensor *t = tensors[i];
        if (way == GB_BY_CUDNN && t->offset * gb_dtype_size(t->dtype) % GB_CONV_ALIGNMENT != 0)
            GB_TRY(gb_scratch_copy(scratch, c->dtype, &t));
        call.tensors[i] = *t;
    }
    return gb_record_call(&call);
}

gb_status gb_record_convolution(const gb_convolution *c, gb_conv_method method, const gb_tensor *first,
                                const gb_tensor *second, const gb_tensor *result) {
    const gb_tensor *tensors[] = {first, second, result};
    for (int i = 0; i < GB_CONV_TENSORS; i++)
        if (gb_numel(&tensors[i]->shape) == 0) return gb_record_copy(gb_integer(0), result);
    gb_conv_way way;
    GB_TRY(choose_way(gb_device_of(result), c, method, &way));
    gb_scratch scratch;
    scratch.count = 0;
    return gb_scratch_release(&scratch, add_convolution(&scratch, c, way, tensors));
}

static gb_status add_pooling(gb_call *call, const gb_pooling *p) {
    memcpy(call->parameters, p, sizeof *p);
    return gb_record_call(call);
}

gb_status gb_record_pool(const gb_pooling *p, bool maximum, const gb_tensor *x, const gb_tensor *y) {
    return add_pooling(&(gb_call){&gb_routines[maximum ? GB_RT_max_pool : GB_RT_sum_pool], y->dtype, {*x, *y}},
                       p);
}

gb_status gb_record_unpool(const gb_pooling *p, const gb_tensor *delta, const gb_tensor *x,
                           const gb_tensor *dx) {
    if (x) return add_pooling(&(gb_call){&gb_routines[GB_RT_max_unpool], dx->dtype, {*delta, *x, *dx}}, p);
    return add_pooling(&(gb_call){&gb_routines[GB_RT_sum_unpool], dx->dtype, {*delta, *dx}}, p);
}

gb_status gb_record_maxima(const gb_pooling *p, const gb_tensor *x, const gb_tensor *offsets) {
    return add_pooling(&(gb_call){&gb_routines[GB_RT_find_maxima], x->dtype, {*x, *offsets}}, p);
}
