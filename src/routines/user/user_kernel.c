/* user_kernel.c: puts a launch of the user's own kernel on the tape. */
#include <string.h>

#include "ops/record.h"
#include "routines/user/user_kernel.h"

/* The call's parameters are the launch, a bit for each argument that is a tensor, how many there are, and their
 * numbers. */
enum { TENSOR_BITS = sizeof(gb_user_launch) / sizeof(gb_scalar), COUNT, NUMBERS };
_Static_assert(NUMBERS + GB_MAX_USER_ARGUMENTS <= GB_CALL_PARAMETERS, "a call must hold every argument");

static gb_status run_user_kernel(gb_device *device, const gb_call *call) {
    gb_user_launch launch;
    gb_scalar values[GB_MAX_USER_ARGUMENTS];
    void *arguments[GB_MAX_USER_ARGUMENTS];
    memcpy(&launch, call->parameters, sizeof launch);
    for (int i = 0, tensor = 1; i < call->parameters[COUNT].i64; i++) {
        values[i] = call->parameters[NUMBERS + i];
        if (call->parameters[TENSOR_BITS].i64 >> i & 1)
            values[i].i64 = (int64_t)gb_data(&call->tensors[tensor++]);
        arguments[i] = &values[i];
    }
    return device->backend->launch_user_kernel(device, &launch, arguments);
}

/* Any tensor may be written. A graph's pointers are fixed, so a row that moves with a scan goes through a copy.
 */
static gb_status add_launch(gb_scratch *scratch, gb_call *call, const gb_value *arguments, int count) {
    for (int i = 0; i < count; i++) {
        const gb_tensor *t = arguments[i].tensor;
        call->parameters[NUMBERS + i] = arguments[i].number;
        if (!t) continue;
        if (call->count == GB_CALL_TENSORS)
            return GB_FAIL("a kernel may take at most %d tensors", GB_CALL_TENSORS - 1);
        GB_TRY(gb_check_together(t, &call->tensors[0]));
        if (t->motion) GB_TRY(gb_scratch_copy(scratch, t->dtype, &t));
        call->reads |= 1U << call->count;
        call->writes |= 1U << call->count;
        call->tensors[call->count++] = *t;
        call->parameters[TENSOR_BITS].i64 |= (int64_t)1 << i;
    }
    GB_TRY(gb_submit_call(call));
    for (int i = 0, copy = 0; i < count; i++)
        if (arguments[i].tensor && arguments[i].tensor->motion)
            GB_TRY(gb_record_copy(gb_elements(&scratch->tensors[copy++]), arguments[i].tensor));
    return GB_OK;
}

gb_status gb_record_user_kernel(gb_device *device, const gb_user_launch *launch, const gb_value *arguments,
                                int count) {
    /* The user declares its arguments, so the descriptor has none. The first tensor only names the device. */
    static const gb_routine user_kernel = {"gb.kernel", GB_CONTIGUOUS, run_user_kernel};
    gb_call call = {&user_kernel, .tensors = {{.storage = &device->result}}, .count = 1};
    memcpy(call.parameters, launch, sizeof *launch);
    call.parameters[COUNT].i64 = count;
    gb_scratch scratch;
    scratch.count = 0;
    return gb_scratch_release(&scratch, add_launch(&scratch, &call, arguments, count));
}
