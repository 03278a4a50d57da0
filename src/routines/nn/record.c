/* record.c: puts convolution and pooling on the tape. A call's parameters hold the bytes of its description. */
#include "routines/nn/nn.h"

#include <string.h>

#include "ops/record.h"
#include "ops/routines.h"

_Static_assert(sizeof(gb_convolution) <= GB_CALL_PARAMETERS * sizeof(gb_scalar), "it must fit in a call");

bool gb_has_cudnn(const gb_device *device) {
    if (device->backend->nn->has_cudnn) return device->backend->nn->has_cudnn();
    gb_set_message("the tensors are on the CPU");
    return false;
}

/* The role of a call's tensor i, the result being the last. */
static int role_at(const gb_convolution *c, int i) { return ((int)c->result + 1 + i) % GB_CONV_TENSORS; }

static gb_status run_convolution(gb_device *device, const gb_call *call,
                                 __typeof__(gb_convolve_unfolded) *convolve) {
    gb_convolution c;
    const gb_tensor *tensors[GB_CONV_TENSORS];
    memcpy(&c, call->parameters, sizeof c);
    for (int i = 0; i < GB_CONV_TENSORS; i++) tensors[role_at(&c, i)] = &call->tensors[i];
    return convolve(device, &c, tensors);
}

static gb_status run_unfolded(gb_device *device, const gb_call *call) {
    return run_convolution(device, call, gb_convolve_unfolded);
}

static gb_status run_cudnn(gb_device *device, const gb_call *call) {
    return run_convolution(device, call, device->backend->nn->cudnn_convolve);
}

static gb_status choose_cudnn(gb_device *device, const gb_convolution *c, gb_conv_method method, bool *chosen) {
    *chosen = false;
    if (method != GB_CONV_UNFOLD && gb_has_cudnn(device))
        GB_TRY(device->backend->nn->cudnn_plan(device, c, chosen));
    return *chosen || method != GB_CONV_CUDNN ? GB_OK : GB_FAIL("cannot use cuDNN: %s", gb_message());
}

static gb_status add_convolution(gb_scratch *scratch, const gb_convolution *c, bool cudnn,
                                 const gb_tensor *const *tensors) {
    static const char *const names[][2] = {
        {"conv2d_backward_input by unfold", "conv2d_backward_input by cudnn"},
        {"conv2d_backward_weight by unfold", "conv2d_backward_weight by cudnn"},
        {"conv2d by unfold", "conv2d by cudnn"}};
    gb_call call = {names[c->result][cudnn], cudnn ? run_cudnn : run_unfolded, 2, GB_CONV_TENSORS};
    memcpy(call.parameters, c, sizeof *c);
    for (int i = 0; i < GB_CONV_TENSORS; i++) {
        const gb_tensor *t = tensors[role_at(c, i)];
        if (cudnn && t->offset * gb_dtype_size(t->dtype) % GB_CONV_ALIGNMENT != 0)
            GB_TRY(gb_scratch_copy(scratch, c->dtype, &t));
        call.tensors[i] = *t;
    }
    return gb_record_call(&call, (gb_dtype[]){c->dtype, c->dtype});
}

gb_status gb_record_convolution(const gb_convolution *c, gb_conv_method method,
                                const gb_tensor *const *tensors) {
    const gb_tensor *out = tensors[c->result];
    for (int role = 0; role < GB_CONV_TENSORS; role++)
        if (gb_numel(&tensors[role]->shape) == 0) return gb_record_copy(gb_integer(0), out);
    bool cudnn;
    GB_TRY(choose_cudnn(gb_device_of(out), c, method, &cudnn));
    gb_scratch scratch;
    scratch.count = 0;
    return gb_scratch_release(&scratch, add_convolution(&scratch, c, cudnn, tensors));
}

static const gb_pooling *pooling_of(const gb_call *call, gb_pooling *p) {
    return memcpy(p, call->parameters, sizeof *p);
}

static gb_status run_sum_pool(gb_device *device, const gb_call *c) {
    return device->backend->nn->sum_pool(device, pooling_of(c, &(gb_pooling){0}), c->tensors, c->tensors + 1);
}

static gb_status run_max_pool(gb_device *device, const gb_call *c) {
    return device->backend->nn->max_pool(device, pooling_of(c, &(gb_pooling){0}), c->tensors, c->tensors + 1);
}

static gb_status run_sum_unpool(gb_device *device, const gb_call *c) {
    return device->backend->nn->sum_unpool(device, pooling_of(c, &(gb_pooling){0}), c->tensors, c->tensors + 1);
}

static gb_status run_max_unpool(gb_device *device, const gb_call *c) {
    const gb_tensor *t = c->tensors;
    return device->backend->nn->max_unpool(device, pooling_of(c, &(gb_pooling){0}), &t[0], &t[1], &t[2]);
}

static gb_status add_pooling(gb_call *call, const gb_pooling *p) {
    gb_dtype dtype = call->tensors[call->inputs].dtype;
    memcpy(call->parameters, p, sizeof *p);
    return gb_record_call(call, (gb_dtype[]){dtype, dtype});
}

gb_status gb_record_pool(const gb_pooling *p, bool maximum, const gb_tensor *x, const gb_tensor *y) {
    return add_pooling(
        &(gb_call){maximum ? "max_pool" : "sum_pool", maximum ? run_max_pool : run_sum_pool, 1, 2, {*x, *y}},
        p);
}

gb_status gb_record_unpool(const gb_pooling *p, const gb_tensor *delta, const gb_tensor *x,
                           const gb_tensor *dx) {
    if (x) return add_pooling(&(gb_call){"max_unpool", run_max_unpool, 2, 3, {*delta, *x, *dx}}, p);
    return add_pooling(&(gb_call){"sum_unpool", run_sum_unpool, 1, 2, {*delta, *dx}}, p);
}
