#include "ops/routines.h"

#include "ops/record.h"
#include "fusion/tape.h"
#include "base/util.h"

/* Makes each input contiguous, of its type in `dtypes`, and separate from the outputs. */
static gb_status prepare(gb_scratch *scratch, gb_call *call, const gb_dtype *dtypes) {
    const gb_tensor *out = &call->tensors[call->inputs];
    for (int i = 0; i < call->count; i++) GB_TRY(gb_check_together(&call->tensors[i], out));
    if (gb_numel(&out->shape) == 0) {
        for (int i = call->inputs; i < call->count; i++) GB_TRY(gb_storage_allocate(call->tensors[i].storage));
        return GB_OK;
    }
    for (int i = 0; i < call->inputs; i++) {
        const gb_tensor *t = &call->tensors[i];
        if (t->dtype == dtypes[i] && gb_is_contiguous(t) && t->pace == GB_FIXED && !gb_overlap(t, out))
            continue;
        GB_TRY(gb_scratch_copy(scratch, dtypes[i], &t));
        call->tensors[i] = *t;
    }
    if (out->pace == GB_FIXED) return gb_tape_add_call(call);

    /* A graph's pointers are fixed, so a target that moves with a scan goes through a copy too. */
    gb_tensor target = *out;
    GB_TRY(gb_scratch_copy(scratch, out->dtype, &out));
    call->tensors[call->inputs] = *out;
    GB_TRY(gb_tape_add_call(call));
    return gb_record_copy(gb_elements(out), &target);
}

gb_status gb_record_call(gb_call *call, const gb_dtype *dtypes) {
    gb_scratch scratch;
    scratch.count = 0;
    return gb_scratch_release(&scratch, prepare(&scratch, call, dtypes));
}

static gb_status run_argsort(gb_device *device, const gb_call *c) {
    return device->backend->argsort(device, &c->tensors[0], &c->tensors[1], c->parameters[0].i64);
}

gb_status gb_record_argsort(const gb_tensor *x, bool descending, const gb_tensor *order) {
    return gb_record_call(&(gb_call){"argsort", run_argsort, 1, 2, {*x, *order}, {{descending}}}, &x->dtype);
}

static gb_status run_cumsum(gb_device *device, const gb_call *c) {
    return device->backend->cumsum(device, &c->tensors[0], &c->tensors[1], c->parameters[0].i64);
}

gb_status gb_record_cumsum(const gb_tensor *x, bool exclusive, const gb_tensor *sums) {
    return gb_record_call(&(gb_call){"cumsum", run_cumsum, 1, 2, {*x, *sums}, {{exclusive}}}, &sums->dtype);
}

static gb_status run_scatter(gb_device *device, const gb_call *c) {
    return device->backend->scatter(device, &c->tensors[0], &c->tensors[1], &c->tensors[2],
                                    c->parameters[0].i64);
}

gb_status gb_record_scatter(const gb_tensor *indices, const gb_tensor *source, bool add,
                            const gb_tensor *target) {
    if (gb_numel(&source->shape) == 0) return GB_OK;
    if (gb_numel(&target->shape) == 0) return GB_FAIL("cannot index an axis of size 0");
    return gb_record_call(&(gb_call){"scatter", run_scatter, 2, 3, {*indices, *source, *target}, {{add}}},
                          (gb_dtype[]){GB_I64, target->dtype});
}

static gb_status run_searchsorted(gb_device *device, const gb_call *c) {
    return device->backend->searchsorted(device, &c->tensors[0], &c->tensors[1], &c->tensors[2],
                                         c->parameters[0].i64);
}

gb_status gb_record_searchsorted(const gb_tensor *sorted, const gb_tensor *values, bool right,
                                 const gb_tensor *positions) {
    gb_dtype dtype =
        sorted->dtype == values->dtype ? sorted->dtype : gb_widest(gb_max(sorted->dtype, values->dtype));
    return gb_record_call(
        &(gb_call){"searchsorted", run_searchsorted, 2, 3, {*sorted, *values, *positions}, {{right}}},
        (gb_dtype[]){dtype, dtype});
}

static gb_status run_poisson(gb_device *device, const gb_call *c) {
    return device->backend->poisson(device, &c->tensors[0], &c->tensors[1], c->parameters[0].i64,
                                    c->parameters[1].i64);
}

gb_status gb_record_poisson(const gb_tensor *rates, const gb_tensor *counts) {
    gb_call call = {"poisson", run_poisson,       1,
                    2,         {*rates, *counts}, {{(int64_t)gb_random.seed}, {(int64_t)gb_random.calls}}};
    GB_TRY(gb_record_call(&call, &counts->dtype));
    gb_random.calls++;
    return GB_OK;
}

static gb_status run_knn_build(gb_device *device, const gb_call *c) {
    return device->backend->knn_build(device, &c->tensors[0], &c->tensors[1], &c->tensors[2]);
}

gb_status gb_record_knn_build(const gb_tensor *points, const gb_tensor *frame, const gb_tensor *index) {
    return gb_record_call(&(gb_call){"knn_build", run_knn_build, 2, 3, {*points, *frame, *index}, {{0}}},
                          (gb_dtype[]){points->dtype, GB_F64});
}

static gb_status run_knn_search(gb_device *device, const gb_call *c) {
    const gb_tensor *t = c->tensors;
    return device->backend->knn_search(device, &(gb_knn_query){&t[0], &t[1], &t[2], &t[3], &t[4], &t[5],
                                                               c->parameters[0].i64, c->parameters[1].i64});
}

gb_status gb_record_knn_search(const gb_knn_query *q) {
    gb_call call = {"knn_search",
                    run_knn_search,
                    4,
                    6,
                    {*q->points, *q->frame, *q->index, *q->queries, *q->squares, *q->neighbors},
                    {{q->exclude_self}, {q->metric}}};
    return gb_record_call(&call, (gb_dtype[]){q->points->dtype, GB_F64, GB_U8, q->points->dtype});
}

static gb_status run_som_online(gb_device *device, const gb_call *c) {
    const gb_tensor *t = c->tensors;
    return device->backend->som_online(device, &(gb_som_run){&t[6],
                                                             &t[0],
                                                             &t[1],
                                                             &t[2],
                                                             &t[3],
                                                             &t[4],
                                                             &t[5],
                                                             {c->parameters[0].i64, c->parameters[4].i64,
                                                              c->parameters[1].f64, c->parameters[2].f64},
                                                             c->parameters[3].i64});
}

gb_status gb_record_som_online(const gb_som_run *r) {
    if (gb_numel(&r->order->shape) == 0) return GB_OK;
    gb_call call = {"som_online",
                    run_som_online,
                    6,
                    7,
                    {*r->grid, *r->samples, *r->order, *r->rate, *r->sigma, *r->radius, *r->weights},
                    {{r->form.neighborhood},
                     {.f64 = r->form.height},
                     {.f64 = r->form.width},
                     {r->gaps},
                     {r->form.toroidal}}};
    return gb_record_call(&call, (gb_dtype[]){GB_F64, r->weights->dtype, GB_I64, GB_F64, GB_F64, GB_F64});
}

static gb_status run_factorize(gb_device *device, const gb_call *c) {
    const gb_tensor *t = c->tensors;
    return device->backend->factorize(device,
                                      &(gb_factoring){c->parameters[0].i64, &t[0], &t[1], &t[2], &t[3]});
}

gb_status gb_record_factoring(const gb_factoring *f) {
    return gb_tape_add_call(
        &(gb_call){"factorize", run_factorize, 0, 4, {*f->a, *f->b, *f->values, *f->info}, {{f->kind}}});
}
