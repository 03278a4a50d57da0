/* routines.c: brings a call's tensors to what its routine's descriptor asks for, and puts it on the tape. */
#include "ops/routines.h"

#include "base/util.h"
#include "ops/record.h"

gb_dtype gb_argument_dtype(const gb_argument *argument, gb_dtype dtype) {
    if (argument->dtype == GB_T) return dtype;
    if (argument->dtype == GB_T_FLOAT) return dtype == GB_F64 ? GB_F64 : GB_F32;
    return argument->dtype;
}

/* Fills in what the descriptor says about the tensors, and the type that each must have. */
static void describe(gb_call *call, gb_dtype *dtypes) {
    call->count = 0;
    call->reads = call->writes = 0;
    for (const gb_argument *argument = call->routine->arguments; argument->name; argument++) {
        if (!gb_is_tensor_argument(argument)) continue;
        if (argument->kind != GB_WRITES) call->reads |= 1U << call->count;
        if (argument->kind != GB_READS) call->writes |= 1U << call->count;
        dtypes[call->count++] = gb_argument_dtype(argument, call->dtype);
    }
}

static bool is_written(const gb_call *call, int i) { return call->writes >> i & 1; }

static bool overlaps_a_result(const gb_call *call, const gb_tensor *input) {
    for (int i = 0; i < call->count; i++)
        if (is_written(call, i) && gb_overlap(input, &call->tensors[i])) return true;
    return false;
}

/* A graph's pointers are fixed, so a view that moves with a scan needs a copy too. */
static bool needs_copy(const gb_call *call, int i, gb_dtype dtype) {
    const gb_tensor *t = &call->tensors[i];
    if (t->dtype != dtype || t->motion) return true;
    bool takes_strides = call->routine->manner == GB_STRIDED || call->routine->manner == GB_INDEXING;
    if (!takes_strides && !gb_is_contiguous(t)) return true;
    return !is_written(call, i) && overlaps_a_result(call, t);
}

static gb_status allocate_results(const gb_call *call) {
    for (int i = 0; i < call->count; i++)
        if (is_written(call, i)) GB_TRY(gb_storage_allocate(call->tensors[i].storage));
    return GB_OK;
}

static gb_status add_call(gb_scratch *scratch, gb_call *call) {
    gb_dtype dtypes[GB_CALL_TENSORS];
    describe(call, dtypes);
    const gb_tensor *first_result = &call->tensors[__builtin_ctz(call->writes)];
    for (int i = 0; i < call->count; i++) GB_TRY(gb_check_together(&call->tensors[i], first_result));
    GB_TRY(gb_check_output(first_result));
    if (gb_numel(&first_result->shape) == 0) return allocate_results(call);

    gb_tensor originals[GB_CALL_TENSORS];
    unsigned copied = 0;
    for (int i = 0; i < call->count; i++) {
        if (!needs_copy(call, i, dtypes[i])) continue;
        originals[i] = call->tensors[i];
        const gb_tensor *copy = &originals[i];
        GB_TRY(gb_scratch_copy(scratch, dtypes[i], &copy));
        call->tensors[i] = *copy;
        copied |= 1U << i;
    }
    GB_TRY(gb_submit_call(call));
    for (int i = 0; i < call->count; i++)
        if (is_written(call, i) && copied >> i & 1)
            GB_TRY(gb_record_copy(gb_elements(&call->tensors[i]), &originals[i]));
    return GB_OK;
}

gb_status gb_record_call(gb_call *call) {
    gb_scratch scratch;
    scratch.count = 0;
    return gb_scratch_release(&scratch, add_call(&scratch, call));
}
