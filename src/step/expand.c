/* expand.c: copies a program, with its routines rewritten as nodes, which the rest of the compiler understands.
 *
 * The rewritten forms do more arithmetic than the routines, over tensors that will never be stored. That pays
 * in a small step, and the cost model rejects it in a large one. Only cumsum and poisson stay calls. */
#include "ops/record.h"
#include "ops/routines.h"
#include "step/step.h"

enum { MOST_ROWS = 32 };

typedef struct {
    gb_step *step;
    gb_program *copy;
    gb_status status; /* of the first failure, after which nothing more is recorded */
    int row_count;
    struct {
        gb_tensor view, copy; /* without the axes that are broadcast */
    } rows[MOST_ROWS];
} expander;

#define RECORD(x, call) ((x)->status = (x)->status == GB_OK ? (call) : (x)->status)
#define VALUES(...) ((gb_value[]){__VA_ARGS__})

static gb_tensor temporary(expander *x, gb_dtype dtype, const gb_shape *shape) {
    gb_tensor t = gb_layout(dtype, shape);
    RECORD(x, gb_tensor_new(&t, x->copy->device, dtype, shape, GB_INTERNAL));
    RECORD(x, gb_program_declare(x->copy, t.storage, x->copy->body));
    gb_storage_release(t.storage); /* which the program holds now */
    return t;
}

/* A functor, over the shape that its arguments broadcast to. */
static gb_tensor apply(expander *x, gb_functor_id id, gb_dtype dtype, const gb_value *args) {
    gb_shape shape = {0};
    RECORD(x, gb_broadcast_arguments(args, gb_functors[id].arity, &shape));
    gb_tensor result = temporary(x, dtype, &shape);
    RECORD(x, gb_record_functor(id, args, NULL, &result));
    return result;
}

/* A reduction along one axis, which is kept with size 1. It accumulates in the result's own type. */
static gb_tensor reduce(expander *x, gb_reduction_id id, gb_dtype dtype, const gb_tensor *a, const gb_tensor *b,
                        int axis) {
    gb_shape domain = a->shape;
    if (b) RECORD(x, gb_broadcast(&domain, &b->shape));
    gb_shape shape = domain;
    shape.size[axis] = 1;
    gb_tensor result = temporary(x, dtype, &shape);
    gb_value second = b ? gb_elements(b) : gb_integer(0);
    gb_node node = {.opcode = GB_REDUCE,
                    .op = id,
                    .compute = dtype,
                    .result = dtype,
                    .arity = 4,
                    .args = {gb_elements(a), second, gb_integer(domain.size[axis]), gb_number(0)},
                    .domain = &domain,
                    .reduced = 1U << axis,
                    .out = &result};
    RECORD(x, gb_program_add_node(x->copy, &node));
    return result;
}

static gb_tensor with_axis(gb_tensor t, int axis) {
    gb_insert_axis(&t, axis);
    return t;
}

static gb_tensor reshaped(gb_tensor t, const gb_shape *shape) {
    gb_reshape(&t, shape);
    return t;
}

/* 0, 1, 2, ... along one axis of a shape. */
static gb_tensor counting(expander *x, const gb_shape *shape, int axis) {
    gb_tensor positions = {.shape = *shape};
    positions.stride[axis] = 1;
    gb_tensor counts = temporary(x, GB_I32, shape);
    RECORD(x, gb_record_copy(gb_positions(&positions), &counts));
    return counts;
}

static void expand_matmul(expander *x, const gb_call *call) {
    const gb_tensor *c = &call->tensors[2];
    gb_tensor a = with_axis(call->tensors[0], 3), b = with_axis(call->tensors[1], 1);
    gb_tensor product = reshaped(reduce(x, GB_RD_dot, call->dtype, &a, &b, 2), &c->shape);
    RECORD(x, gb_record_blend(&product, (gb_blend){call->parameters[0].f64, call->parameters[1].f64}, c));
}

/* Element i's rank is the number of elements j that sort before it. Place p then gets the i whose rank is p. */
static void expand_argsort(expander *x, const gb_call *call) {
    const gb_tensor *order = &call->tensors[1];
    bool descending = call->parameters[0].i64;
    gb_shape pairs = {3, {order->shape.size[0], order->shape.size[1], order->shape.size[1]}};
    gb_tensor own = with_axis(call->tensors[0], 2), other = with_axis(call->tensors[0], 1);
    gb_tensor i = counting(x, &pairs, 1), j = counting(x, &pairs, 2);
    gb_tensor earlier = apply(x, GB_FN_lt, GB_BOOL, VALUES(gb_elements(&j), gb_elements(&i)));
    gb_value first = gb_elements(descending ? &own : &other), second = gb_elements(descending ? &other : &own);
    gb_tensor before = apply(x, GB_FN_sorts_before, GB_BOOL, VALUES(first, second, gb_elements(&earlier)));
    gb_tensor ranks = reduce(x, GB_RD_sum, GB_I32, &before, NULL, 2);

    gb_swap_axes(&ranks, 1, 2); /* so the places run along the middle axis, and the elements along the last */
    gb_tensor here = apply(x, GB_FN_eq, GB_BOOL, VALUES(gb_elements(&ranks), gb_elements(&i)));
    gb_tensor named = apply(x, GB_FN_where, GB_I32, VALUES(gb_elements(&here), gb_elements(&j), gb_integer(0)));
    gb_tensor found = reshaped(reduce(x, GB_RD_sum, GB_I32, &named, NULL, 2), &order->shape);
    RECORD(x, gb_record_functor(GB_FN_add, VALUES(gb_elements(&found), gb_integer(1)), NULL, order));
}

static void expand_searchsorted(expander *x, const gb_call *call) {
    const gb_tensor *sorted = &call->tensors[0], *positions = &call->tensors[2];
    if (gb_numel(&sorted->shape) == 0) {
        RECORD(x, gb_record_copy(gb_integer(1), positions));
        return;
    }
    gb_tensor values = reshaped(call->tensors[1], &(gb_shape){2, {gb_numel(&positions->shape), 1}});
    gb_value right = {GB_NUMBER, GB_BOOL, {.i64 = call->parameters[0].i64}};
    gb_tensor before =
        apply(x, GB_FN_sorts_before, GB_BOOL, VALUES(gb_elements(sorted), gb_elements(&values), right));
    gb_tensor counts = reshaped(reduce(x, GB_RD_sum, GB_I32, &before, NULL, 1), &positions->shape);
    RECORD(x, gb_record_functor(GB_FN_add, VALUES(gb_elements(&counts), gb_integer(1)), NULL, positions));
}

/* Each index's position times the stride, or GB_NOWHERE after reporting it. */
static gb_tensor resolve(expander *x, const gb_tensor *indices, int64_t size, int64_t stride) {
    gb_value index = gb_elements(indices);
    gb_tensor wrapped = apply(x, GB_FN_add, GB_I64, VALUES(index, gb_integer(size + 1)));
    gb_tensor clamped = apply(x, GB_FN_clamp, GB_I64, VALUES(index, gb_integer(-size), gb_integer(-1)));
    gb_tensor from_end = apply(x, GB_FN_eq, GB_BOOL, VALUES(index, gb_elements(&clamped)));
    gb_tensor plain =
        apply(x, GB_FN_where, GB_I64, VALUES(gb_elements(&from_end), gb_elements(&wrapped), index));
    gb_tensor shifts = temporary(x, GB_I64, &indices->shape);
    gb_value args[] = {gb_elements(&plain), gb_integer(size), gb_integer(stride), gb_integer(0)};
    RECORD(x, gb_record_check(GB_SHIFT_TO, args, &shifts));
    return shifts;
}

/* One index is a view that moves. */
static void scatter_one(expander *x, const gb_tensor *index, const gb_tensor *source, const gb_tensor *whole,
                        bool add) {
    gb_tensor target = *whole;
    gb_tensor shift = resolve(x, index, target.shape.size[1], target.stride[1]);
    target.shape.size[1] = 1;
    RECORD(x, gb_program_set_in_motion(x->copy, &target));
    if (x->status != GB_OK) return;
    target.motion->shift = shift.storage;
    RECORD(x,
           add ? gb_record_functor(GB_FN_add, VALUES(gb_elements(&target), gb_elements(source)), NULL, &target)
               : gb_record_copy(gb_elements(source), &target));
}

/* With several, each row of the target looks through them all for its own number. */
static void scatter_many(expander *x, const gb_tensor *indices, const gb_tensor *source,
                         const gb_tensor *target, bool add) {
    const int64_t *size = target->shape.size;
    int64_t count = source->shape.size[1];
    gb_tensor positions = resolve(x, indices, size[1], 1);
    gb_tensor least = reduce(x, GB_RD_min, GB_I64, &positions, NULL, 0);
    gb_tensor valid = apply(x, GB_FN_ge, GB_BOOL, VALUES(gb_elements(&least), gb_integer(0)));
    gb_shape pairs = {4, {add ? size[0] : 1, size[1], count, add ? size[2] : 1}};
    gb_tensor rows = counting(x, &pairs, 1), column = with_axis(positions, 1);
    gb_tensor hit = apply(x, GB_FN_eq, GB_BOOL, VALUES(gb_elements(&column), gb_elements(&rows)));
    gb_tensor updated;
    if (add) {
        gb_dtype wide = gb_widest(target->dtype);
        gb_tensor spread = with_axis(*source, 1);
        gb_tensor terms = apply(x, GB_FN_where, source->dtype,
                                VALUES(gb_elements(&hit), gb_elements(&spread), gb_integer(0)));
        gb_tensor sums = reshaped(reduce(x, GB_RD_sum, wide, &terms, NULL, 2), &target->shape);
        updated = apply(x, GB_FN_add, target->dtype, VALUES(gb_elements(target), gb_elements(&sums)));
    } else {
        gb_tensor turns = counting(x, &pairs, 2);
        gb_tensor hits =
            apply(x, GB_FN_where, GB_I32, VALUES(gb_elements(&hit), gb_elements(&turns), gb_integer(-1)));
        gb_tensor last =
            reshaped(reduce(x, GB_RD_max, GB_I64, &hits, NULL, 2), &(gb_shape){3, {1, size[1], 1}});
        gb_tensor found = apply(x, GB_FN_ge, GB_BOOL, VALUES(gb_elements(&last), gb_integer(0)));
        gb_tensor chosen = apply(x, GB_FN_maximum, GB_I64, VALUES(gb_elements(&last), gb_integer(0)));
        gb_tensor index = apply(x, GB_FN_add, GB_I64, VALUES(gb_elements(&chosen), gb_integer(1)));
        gb_tensor picked = temporary(x, target->dtype, &target->shape);
        RECORD(x, gb_record_gather(source, 1, &index, false, &picked));
        updated = apply(x, GB_FN_where, target->dtype,
                        VALUES(gb_elements(&found), gb_elements(&picked), gb_elements(target)));
    }
    RECORD(x, gb_record_functor(GB_FN_where,
                                VALUES(gb_elements(&valid), gb_elements(&updated), gb_elements(target)), NULL,
                                target));
}

static void expand_scatter(expander *x, const gb_operation *op, const gb_call *call) {
    const gb_tensor *source = &call->tensors[1];
    gb_tensor target = call->tensors[2];
    gb_shape around = source->shape;
    around.size[1] = gb_numel(&target.shape) / (around.size[0] * around.size[2]);
    if (!gb_reshape(&target, &around))
        gb_prevent(x->step, op, "writes to a view whose axes cannot be merged");
    else
        (source->shape.size[1] == 1 ? scatter_one : scatter_many)(x, &call->tensors[0], source, &target,
                                                                  call->parameters[0].i64);
}

/* A running sum or a reduction decides the layout of what it writes, so each gets a temporary of its own. */
static void expand_cumsum(expander *x, gb_call *call) {
    gb_tensor sums = call->tensors[1];
    if (sums.shape.size[1] == 1) {
        RECORD(x,
               gb_record_copy(call->parameters[0].i64 ? gb_integer(0) : gb_elements(&call->tensors[0]), &sums));
        return;
    }
    call->tensors[1] = temporary(x, sums.dtype, &sums.shape);
    RECORD(x, gb_program_add_call(x->copy, call));
    RECORD(x, gb_record_copy(gb_elements(&call->tensors[1]), &sums));
}

static gb_tensor without_broadcast(gb_tensor view) {
    for (int axis = view.shape.ndim - 1; axis >= 0; axis--)
        if (view.shape.size[axis] == 1 || view.stride[axis] == 0) gb_drop_axis(&view, axis);
    return view;
}

static int find_row(const expander *x, const gb_tensor *view) {
    gb_tensor plain = without_broadcast(*view);
    for (int i = 0; i < x->row_count; i++)
        if (gb_same_shape(&plain.shape, &x->rows[i].view.shape) && gb_same_elements(&plain, &x->rows[i].view))
            return i;
    return -1;
}

/* The same view of the row's copy, if it is of a row that has one. */
static gb_tensor redirected(const expander *x, const gb_tensor *view) {
    int row = view->motion ? find_row(x, view) : -1;
    if (row < 0) return *view;
    const gb_tensor *copy = &x->rows[row].copy;
    gb_tensor t = {copy->storage, .dtype = copy->dtype, .shape = view->shape};
    for (int axis = 0, own = 0; axis < view->shape.ndim; axis++)
        if (view->shape.size[axis] > 1 && view->stride[axis] != 0) t.stride[axis] = copy->stride[own++];
    return t;
}

static bool is_ever_written(const gb_program *p, const gb_storage *storage) {
    GB_EACH_OPERATION(p, op, body) {
        gb_use uses[GB_MAX_USES];
        for (int i = gb_list_uses(op, uses) - 1; i >= 0; i--)
            if (uses[i].writes && uses[i].storage == storage) return true;
    }
    return false;
}

static bool moves_with_outer_loop_only(const gb_motion *motion) {
    if (!motion || motion->shift || !motion->advance[0]) return false;
    for (int depth = 1; depth < GB_MAX_LOOPS; depth++)
        if (motion->advance[depth]) return false;
    return true;
}

/* The inputs' rows are copied at the start of the step, so that the kernel can load each a step ahead. */
static void copy_rows(expander *x, const gb_program *original) {
    GB_EACH_OPERATION(original, op, body) {
        for (int i = 0; op->kind == GB_NODE && i < op->node.arity && x->row_count < MOST_ROWS; i++) {
            const gb_tensor *view = &op->tensors[i];
            if (op->node.args[i].kind != GB_ELEMENTS || !moves_with_outer_loop_only(view->motion)) continue;
            if (find_row(x, view) >= 0 || is_ever_written(original, view->storage)) continue;
            gb_tensor plain = without_broadcast(*view);
            x->copy->origin = op->origin;
            x->rows[x->row_count].view = plain;
            x->rows[x->row_count].copy = temporary(x, plain.dtype, &plain.shape);
            RECORD(x, gb_record_copy(gb_elements(&plain), &x->rows[x->row_count].copy));
            x->row_count++;
        }
    }
}

static void expand_node(expander *x, const gb_operation *op) {
    gb_node node = op->node;
    gb_tensor inputs[GB_MAX_ARGS + 1];
    for (int i = 0; i < node.arity; i++) {
        if (node.args[i].kind != GB_ELEMENTS) continue;
        inputs[i] = redirected(x, node.args[i].tensor);
        node.args[i].tensor = &inputs[i];
    }
    if (node.opcode != GB_REDUCE) {
        RECORD(x, gb_program_add_node(x->copy, &node));
        return;
    }
    gb_tensor result = temporary(x, node.out->dtype, &node.out->shape);
    node.out = &result;
    RECORD(x, gb_program_add_node(x->copy, &node));
    RECORD(x, gb_record_copy(gb_elements(&result), op->node.out));
}

static void expand_call(expander *x, const gb_operation *op) {
    gb_call call = op->call;
    const gb_routine *routine = call.routine;
    if (routine == &gb_routines[GB_RT_matmul])
        expand_matmul(x, &call);
    else if (routine == &gb_routines[GB_RT_argsort])
        expand_argsort(x, &call);
    else if (routine == &gb_routines[GB_RT_searchsorted])
        expand_searchsorted(x, &call);
    else if (routine == &gb_routines[GB_RT_scatter])
        expand_scatter(x, op, &call);
    else if (routine == &gb_routines[GB_RT_cumsum])
        expand_cumsum(x, &call);
    else if (routine == &gb_routines[GB_RT_poisson])
        RECORD(x, gb_program_add_call(x->copy, &call));
    else
        gb_prevent(x->step, op, "has a kernel of its own");
}

static void expand_body(expander *x, const gb_body *body);

static void expand_control(expander *x, const gb_operation *op) {
    if (op->kind == GB_WHILE && op->count == GB_NO_LIMIT)
        gb_prevent(x->step, op, "has no limit, and Ctrl-C could not stop it inside a kernel");
    RECORD(x, gb_program_open(x->copy, op->kind, op->count));
    if (x->status != GB_OK) return;
    if (op->test.storage) RECORD(x, gb_program_set_test(x->copy, &op->test));
    expand_body(x, &op->bodies[0]);
    gb_program_open_second_body(x->copy);
    expand_body(x, &op->bodies[1]);
    gb_program_close(x->copy, true);
}

static void expand_body(expander *x, const gb_body *body) {
    for (const gb_operation *op = body->first; op && !x->step->reason; op = op->next) {
        x->copy->origin = op->origin;
        x->copy->origin.name = gb_operation_name(op);
        if (gb_is_control(op))
            expand_control(x, op);
        else
            (op->kind == GB_NODE ? expand_node : expand_call)(x, op);
    }
}

gb_status gb_expand_program(const gb_program *original, gb_step *step) {
    gb_program *copy = &step->program;
    gb_program_start(copy, original->context);
    if (original->operation_count > GB_STEP_OPERATIONS)
        return gb_prevent(step, NULL, "it has too many operations");
    copy->device = original->device;
    copy->is_copy = true;
    GB_TRY(gb_program_open(copy, GB_LOOP, original->loop->count));
    expander x = {step, copy};
    original->context->recording = copy;
    copy_rows(&x, original);
    expand_body(&x, &original->loop->bodies[0]);
    original->context->recording = NULL;
    gb_program_close(copy, true);
    return x.status;
}
