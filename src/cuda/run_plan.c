/* run_plan.c: sizes the grid of a plan's kernel, and launches it. */
#include <stdlib.h>
#include <string.h>

#include "base/util.h"
#include "cuda/codegen.h"
#include "cuda/plan_kernels.h"
#include "cuda/tiling.h"
#include "cuda/transcript.h"
#include "routines/linalg/blas_layout.h"
#include "shared/product.h"

static int64_t count_blocks(const gb_plan *plan, const gb_variant *v, int64_t chunks) {
    if (v->template == GB_MAP) return gb_ceil_div(chunks, (int64_t)v->block * v->unroll);
    if (v->template != GB_TILE)
        return gb_ceil_div(v->template == GB_ROW ? plan->rows : chunks, v->block / v->team);
    int64_t tiles = 1;
    for (int axis = 0; axis < plan->axes; axis++)
        tiles *= gb_ceil_div(plan->size[axis], axis < plan->axes - 2 ? 1 : 64);
    return tiles;
}

/* How many blocks share each block's rows. A few rows fill the chip exactly once, since merging the parts is
 * serial; more rows make several waves, so that the last, partial wave matters little. */
static int64_t count_parts(const gb_plan *plan, const gb_variant *v, const gb_plan_kernel *k, int64_t blocks,
                           int64_t chunks) {
    if (!plan->reduces || plan->phases > 1 || v->resident || blocks > GB_TICKETS) return 1;
    int64_t rounds =
        gb_ceil_div(v->template == GB_ROW ? chunks : plan->row_length, (int64_t)v->team * v->unroll);
    int64_t waves = blocks * 16 <= k->resident_blocks ? 1 : 8;
    int64_t least_rounds = blocks * rounds <= k->resident_blocks ? 1 : 2;
    if (v->template == GB_COLUMN && blocks * v->block >= GB_ENOUGH_THREADS)
        least_rounds = gb_max(least_rounds, 16 / v->team); /* or its states would outweigh what it read */
    return gb_clamp(gb_min(waves * k->resident_blocks / blocks, rounds / least_rounds), 1, 65535);
}

/* Lays out the Args of kernels/templates/access.cuh, and returns its size. */
static int64_t pack_arguments(const gb_plan *plan, const gb_launch *launch, int64_t *start) {
    int64_t *words = start;
    memcpy(words, launch, sizeof *launch);
    words += sizeof *launch / sizeof *words;
    for (int axis = 0; axis < plan->axes; axis++) *words++ = plan->size[axis];
    for (const gb_operand *operand = plan->operands; operand < plan->operands + plan->operand_count;
         operand++) {
        *words++ = (int64_t)operand->data, *words++ = operand->advance;
        for (int axis = 0; axis < plan->axes; axis++) *words++ = operand->stride[axis];
    }
    for (int i = 0; i < plan->scalar_count; i++) *words++ = plan->scalars[i].i64;
    *words++ = 0;
    return (words - start) * (int64_t)sizeof *words;
}

enum {
    ARGUMENT_WORDS =
        sizeof(gb_launch) / 8 + GB_PLAN_AXES + (size_t)GB_MAX_OPERANDS * (2 + GB_PLAN_AXES) + GB_MAX_SCALARS + 1
};
_Static_assert(ARGUMENT_WORDS * 8 <= GB_MOST_ARGUMENT_BYTES, "kernel arguments are limited to 4 KB");

/* A kernel that draws nothing is not told where the generator stands, so that its node in a kept graph need not
 * change when that has moved. */
static gb_clock clock_for(const gb_device *device, const gb_plan *plan) {
    gb_clock clock = device->clock;
    for (int i = 0; clock.base && i < plan->instruction_count; i++)
        if (plan->instructions[i].opcode == GB_RANDOM) return clock;
    clock.calls = 0;
    clock.draws = 0;
    return clock;
}

static gb_factor factor_of(const gb_tensor *t, int64_t advance) {
    return (gb_factor){gb_data(t), gb_blas_layout(t).leading, advance};
}

/* A plan with two axes leaves room for the factors after its arguments. */
static gb_status launch_product(gb_device *device, const gb_plan *plan, const gb_plan_kernel *k,
                                const gb_launch *launch) {
    const gb_product *product = plan->product;
    const gb_tiling *tiling = gb_tiling_of(product);
    gb_factors factors = {factor_of(product->left, product->advance[0]),
                          factor_of(product->right, product->advance[1]), (int)product->depth,
                          (float)product->alpha};
    int64_t arguments[ARGUMENT_WORDS];
    int64_t plan_bytes = pack_arguments(plan, launch, arguments);
    memcpy((char *)arguments + plan_bytes, &factors, sizeof factors);
    gb_kernel_launch how = {
        .function = k->function,
        .grid = {gb_ceil_div(product->columns, tiling->columns), gb_ceil_div(product->rows, tiling->rows)},
        .block = GB_PRODUCT_THREADS,
        .shared_bytes = gb_tiling_shared_bytes(tiling),
        .argument_bytes = plan_bytes + (int64_t)sizeof factors,
        .runs_beside = plan->runs_beside};
    return gb_launch_kernel(device, &how, arguments);
}

gb_status gb_gpu_run_plan(gb_device *device, gb_plan *plan) {
    gb_gpu *gpu = gb_use_gpu(device);
    gb_variant v;
    size_t variant_bytes = gb_choose_variant(plan, device->clock.base != NULL, device->clock.count > 1, &v);
    plan->kind = "random fill", plan->source = NULL;
    if (gb_is_bulk_fill(plan, &v))
        return gb_gpu_fill_random(device, plan->instructions[2].op == GB_NORMAL,
                                  plan->operands[plan->instructions[3].slot].data, plan->row_length,
                                  plan->scalars[0].i64, plan->scalars[1].i64);
    const gb_plan_kernel *k;
    GB_TRY(gb_find_plan_kernel(device, plan, &v, variant_bytes, &k));
    plan->kind = gb_template_names[v.template], plan->source = k->source;

    gb_launch launch = {plan->rows,   plan->row_length,        gb_count_chunks(plan, &v), NULL,
                        gpu->tickets, &device->mailbox->fault, clock_for(device, plan)};
    if (plan->product) return launch_product(device, plan, k, &launch);
    int64_t blocks = count_blocks(plan, &v, launch.chunks),
            parts = count_parts(plan, &v, k, blocks, launch.chunks);
    if (blocks > INT32_MAX) return GB_FAIL("the operation is too large for one kernel; work in smaller pieces");
    int64_t bytes =
        parts > 1 ? blocks * parts * k->state_bytes * (v.template == GB_COLUMN ? 4 * v.block / v.team : 1) : 0;
    if (bytes) GB_TRY(gb_allocate(device, bytes, &launch.partials));
    int64_t arguments[ARGUMENT_WORDS];
    gb_kernel_launch how = {.function = k->function,
                            .grid = {blocks, parts},
                            .block = v.block,
                            .argument_bytes = pack_arguments(plan, &launch, arguments),
                            .runs_beside = plan->runs_beside,
                            .uses_scratch = bytes > 0};
    gb_status status = gb_launch_kernel(device, &how, arguments);
    gb_deallocate(device, launch.partials, bytes);
    return status;
}
