/* calls.c: reverses calls of routines. Those that only C can call have their rules here, and the others in Lua.
 */
#include <string.h>

#include "gradient/deferred.h"
#include "gradient/layouts.h"
#include "gradient/operands.h"
#include "gradient/reverse.h"
#include "gradient/values.h"
#include "routines/linalg/matmul.h"
#include "routines/nn/nn.h"

static gb_tensor value_of(gb_sweep *s, const gb_entry *entry, int input) {
    return gb_value_of_operand(&s->walk, &entry->inputs[input]);
}

static void add_to_input(gb_sweep *s, const gb_entry *entry, int input, const gb_tensor *term) {
    gb_tensor view = gb_view_of_operand(&s->walk, &entry->inputs[input]);
    gb_add_gradient(s, entry->inputs[input].traced, &view, term);
}

static gb_tensor new_for_input(gb_sweep *s, const gb_entry *entry, int input) {
    const gb_tensor *view = &entry->inputs[input].view;
    return gb_new_tensor(s->walk.e, view->dtype, &view->shape);
}

/* ---- Products */

static gb_tensor transposed(gb_tensor t) {
    gb_swap_axes(&t, t.shape.ndim - 2, t.shape.ndim - 1);
    return t;
}

/* [batch, depth, width] as [batch * depth, width]. */
static gb_tensor stacked(gb_emitter *e, gb_tensor t) {
    const int64_t *size = t.shape.size;
    return gb_as_shape(e, &t, &(gb_shape){2, {size[0] * size[1], size[2]}});
}

/* A matrix that the whole batch shares gets one product, whose sums run over the batch too. */
void gb_add_product(gb_sweep *s, gb_traced *traced, gb_tensor view, gb_tensor left, gb_tensor right,
                    double alpha, bool tf32) {
    gb_emitter *e = s->walk.e;
    if (view.shape.ndim == 3 && (view.shape.size[0] == 1 || view.stride[0] == 0)) {
        gb_drop_axis(&view, 0);
        left = transposed(stacked(e, transposed(left)));
        right = stacked(e, right);
    }
    if (view.shape.ndim == 2 &&
        gb_defer_product(&s->walk, &s->memory, traced, &view, &left, &right, alpha, tf32))
        return;
    int down = view.shape.ndim - 2;
    if (view.stride[down] == 1 &&
        view.shape.size[down] > 1) { /* so that the gradient lies as the matrix does */
        gb_tensor first = transposed(right);
        right = transposed(left);
        left = first;
        view = transposed(view);
    }
    gb_tensor product = gb_new_tensor(e, view.dtype, &view.shape);
    GB_EMIT(e, gb_record_matmul(&left, &right, (gb_blend){alpha, 0}, tf32, &product));
    gb_add_gradient(s, traced, &view, &product);
}

static void reverse_matmul(gb_sweep *s, const gb_entry *entry, const gb_tensor *g) {
    enum { A, B, C };
    const gb_scalar *parameters = entry->call.parameters;
    double alpha = parameters[0].f64, beta = parameters[1].f64;
    bool tf32 = parameters[2].i64;
    const gb_operand_entry *inputs = entry->inputs;
    /* The tape runs the later of two products first. That should be the one that reads a parameter, so that the
     * parameter's update can share a kernel with the other. */
    int first = inputs[A].active && inputs[A].traced->is_parameter ? A : B;
    for (int turn = 0; turn < 2; turn++) {
        int factor = turn == 0 ? first : 1 - first;
        if (!inputs[factor].active) continue;
        gb_tensor other = transposed(value_of(s, entry, 1 - factor));
        gb_add_product(s, inputs[factor].traced, gb_view_of_operand(&s->walk, &inputs[factor]),
                       factor == A ? *g : other, factor == A ? other : *g, alpha, tf32);
    }
    if (!inputs[C].active) return;
    gb_tensor scaled = gb_apply(s->walk.e, GB_FN_mul, g->dtype, (gb_value[]){gb_elements(g), gb_number(beta)});
    add_to_input(s, entry, C, &scaled);
}

/* ---- Networks */

/* Any two of x, w and y give the third, so an input's gradient is a convolution with g for the result. */
static void reverse_convolution(gb_sweep *s, const gb_entry *entry, const gb_tensor *g) {
    gb_convolution forward;
    memcpy(&forward, entry->call.parameters, sizeof forward);
    bool was_unfolded = entry->call.parameters[sizeof forward / sizeof(gb_scalar)].i64 == GB_BY_UNFOLDING;
    for (int input = 0; input < 2; input++) {
        if (!entry->inputs[input].active) continue;
        gb_convolution c = forward;
        c.result = (forward.result + 1 + input) % GB_CONV_TENSORS;
        gb_tensor other = value_of(s, entry, 1 - input), term = new_for_input(s, entry, input);
        GB_EMIT(s->walk.e, gb_record_convolution(&c, was_unfolded ? GB_CONV_UNFOLD : GB_CONV_AUTO,
                                                 input == 0 ? &other : g, input == 0 ? g : &other, &term));
        add_to_input(s, entry, input, &term);
    }
}

/* Writes to `picked` the element of g at each window's maximum in x. */
static void pick_at_maxima(gb_emitter *e, const gb_pooling *p, const gb_tensor *x, const gb_tensor *g,
                           gb_tensor picked) {
    gb_tensor offsets = gb_new_tensor(e, GB_I64, &picked.shape);
    GB_EMIT(e, gb_record_maxima(p, x, &offsets));
    gb_tensor indices = gb_apply(e, GB_FN_add, GB_I64, (gb_value[]){gb_elements(&offsets), gb_integer(1)});
    gb_tensor planes = gb_as_shape(e, g, &(gb_shape){2, {p->planes, gb_numel(&g->shape) / p->planes}});
    gb_shape windows = {2, {p->planes, gb_numel(&picked.shape) / p->planes}};
    gb_reshape(&indices, &windows);
    gb_reshape(&picked, &windows);
    GB_EMIT(e, gb_record_gather(&planes, 1, &indices, false, &picked));
}

static void reverse_pooling(gb_sweep *s, const gb_entry *entry, const gb_tensor *g) {
    gb_emitter *e = s->walk.e;
    gb_pooling p;
    memcpy(&p, entry->call.parameters, sizeof p);
    gb_tensor term = new_for_input(s, entry, 0);
    if (gb_is_call_of(entry, GB_RT_sum_pool)) {
        GB_EMIT(e, gb_record_unpool(&p, g, NULL, &term));
    } else if (gb_is_call_of(entry, GB_RT_sum_unpool)) {
        GB_EMIT(e, gb_record_pool(&p, false, g, &term));
    } else if (gb_is_call_of(entry, GB_RT_max_pool)) {
        gb_tensor x = value_of(s, entry, 0);
        GB_EMIT(e, gb_record_unpool(&p, g, &x, &term));
    } else {
        gb_tensor x = value_of(s, entry, 1);
        pick_at_maxima(e, &p, &x, g, term);
    }
    add_to_input(s, entry, 0, &term);
}

/* ---- Scatter */

/* Of repeated indices, only the last is assigned. Returns [1, n, 1] bools. */
static gb_tensor find_last_of_each(gb_emitter *e, const gb_tensor *indices, int64_t size) {
    gb_tensor numbers = gb_offsets_of(e, &(gb_tensor){.shape = indices->shape, .stride = {0, 1, 0}});
    gb_tensor winners = gb_new_tensor(e, GB_I64, &(gb_shape){3, {1, size, 1}});
    gb_tensor found = gb_new_tensor(e, GB_I64, &indices->shape);
    gb_emit_copy(e, gb_integer(0), &winners);
    gb_emit_scatter(e, indices, &numbers, &winners, false);
    GB_EMIT(e, gb_record_gather(&winners, 1, indices, true, &found));
    return gb_apply(e, GB_FN_eq, GB_BOOL, (gb_value[]){gb_elements(&found), gb_elements(&numbers)});
}

/* The target's gradient stays where it is, so this costs what the scatter did, however large the target. */
static void reverse_scatter(gb_sweep *s, const gb_entry *entry) {
    enum { INDICES, SOURCE, TARGET };
    gb_emitter *e = s->walk.e;
    const gb_operand_entry *out = &entry->outputs[0];
    gb_tensor view = gb_view_of_operand(&s->walk, out), g;
    if (!gb_peek_at_gradient(s, out->traced, &view, &g)) return;
    bool adds = entry->call.parameters[0].i64;
    gb_shape shape = entry->inputs[SOURCE].view.shape;
    int64_t size = gb_numel(&view.shape) / (shape.size[0] * shape.size[2]);
    gb_tensor listed = value_of(s, entry, INDICES);
    gb_tensor indices = gb_as_shape(e, &listed, &(gb_shape){3, {1, shape.size[1], 1}});

    gb_tensor picked = new_for_input(s, entry, SOURCE);
    if (entry->inputs[SOURCE].active) {
        gb_tensor table = gb_as_shape(e, &g, &(gb_shape){3, {shape.size[0], size, shape.size[2]}});
        GB_EMIT(e, gb_record_gather(&table, 1, &indices, true, &picked));
    }
    if (entry->inputs[SOURCE].active && !adds && shape.size[1] > 1) {
        gb_tensor is_last = find_last_of_each(e, &indices, size);
        gb_value choice[] = {gb_elements(&is_last), gb_elements(&picked), gb_number(0)};
        picked = gb_apply(e, GB_FN_where, g.dtype, choice);
    }
    if (entry->inputs[TARGET].active && !adds) {
        gb_tensor zeros = new_for_input(s, entry, SOURCE), target = gb_gradient_in_place(s, out->traced, &view);
        gb_emit_copy(e, gb_number(0), &zeros);
        gb_emit_scatter(e, &indices, &zeros, &target, false);
    }
    if (entry->inputs[SOURCE].active) add_to_input(s, entry, SOURCE, &picked);
}

/* ---- The rest */

void gb_reverse_by_rule(gb_sweep *s, const gb_entry *entry, const gb_tensor *g) {
    gb_emitter *e = s->walk.e;
    gb_tensor values[GB_MOST_OPERANDS], gradients[GB_MOST_OPERANDS];
    for (int i = 0; i <= entry->input_count; i++) {
        const gb_operand_entry *operand = &entry->inputs[i];
        values[i] = operand->needed ? gb_value_of_operand(&s->walk, operand) : operand->view;
        gradients[i].storage = NULL;
    }
    GB_EMIT(e, e->host->apply_rule(e->host, entry, g, values, gradients));
    for (int i = 0; i < entry->input_count; i++) {
        if (!gradients[i].storage) continue;
        gb_keep(e, gradients[i].storage);
        if (entry->inputs[i].active) add_to_input(s, entry, i, &gradients[i]);
    }
}

static void refuse(gb_emitter *e, const gb_entry *entry) {
    const char *routine = entry->call.label ? entry->call.label : entry->call.routine->name;
    e->status = GB_FAIL("%s, at %s, has no gradient; give it one with gb.custom_grad, or pass it gb.detach(x)",
                        *entry->call.caller ? entry->call.caller : routine, entry->origin.line);
}

void gb_reverse_call(gb_sweep *s, const gb_entry *entry) {
    gb_emitter *e = s->walk.e;
    unsigned active = 0;
    for (int i = 0; i < entry->input_count; i++) active |= (unsigned)entry->inputs[i].active << i;
    if (gb_is_call_of(entry, GB_RT_scatter)) {
        if (active) reverse_scatter(s, entry);
        return;
    }
    for (int i = 0; i < entry->output_count; i++) {
        const gb_operand_entry *out = &entry->outputs[i];
        if (!out->active) continue;
        gb_tensor view = gb_view_of_operand(&s->walk, out), g;
        if (!gb_take_gradient(s, out->traced, &view, &g) || !active) continue;
        bool is_pooling = gb_is_call_of(entry, GB_RT_sum_pool) || gb_is_call_of(entry, GB_RT_sum_unpool) ||
                          gb_is_call_of(entry, GB_RT_max_pool) || gb_is_call_of(entry, GB_RT_max_unpool);
        if (i > 0 || active & ~gb_rule_of(e->context, entry).gives)
            refuse(e, entry);
        else if (gb_is_call_of(entry, GB_RT_matmul))
            reverse_matmul(s, entry, &g);
        else if (gb_is_call_of(entry, GB_RT_conv2d))
            reverse_convolution(s, entry, &g);
        else if (is_pooling)
            reverse_pooling(s, entry, &g);
        else
            gb_reverse_by_rule(s, entry, &g);
    }
}
