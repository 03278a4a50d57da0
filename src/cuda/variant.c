/* variant.c: picks the template and the split of the work for a plan's layout. */
#include <stdlib.h>
#include <string.h>

#include "base/util.h"
#include "cuda/codegen.h"
#include "cuda/tiling.h"
#include "routines/linalg/blas_layout.h"

enum { BLOCK = 256, WARP = 32, UNROLL = 4, LARGEST_TEAM = 512 };
enum { SECTOR = 8 }; /* floats that memory moves at once */

/* Over the axes from `first` to before `end`. */
static int64_t count_chunks(const gb_plan *plan, int first, int end, int lane_axis) {
    int64_t chunks = 1;
    for (int axis = first; axis < end; axis++)
        chunks *= axis == lane_axis ? gb_ceil_div(plan->size[axis], 4) : plan->size[axis];
    return chunks;
}

static int64_t chunks_along_row(const gb_plan *plan) {
    return count_chunks(plan, plan->outer_axes, plan->axes, plan->axes - 1);
}

int64_t gb_count_chunks(const gb_plan *plan, const gb_variant *v) {
    if (v->template == GB_COLUMN) return count_chunks(plan, 0, plan->outer_axes, v->lane_axis);
    return count_chunks(plan, plan->outer_axes, plan->axes, v->lane_axis);
}

/* An axis other than the last along which some input's elements are neighbours, or -1. */
static int crossing_axis(const gb_plan *plan) {
    int last = plan->axes - 1;
    for (int i = 0; i < plan->instruction_count && plan->size[last] >= 16; i++) {
        if (plan->instructions[i].opcode != GB_LOAD) continue;
        const int64_t *stride = plan->operands[plan->instructions[i].slot].stride;
        for (int axis = 0; axis < last && llabs(stride[last]) > 1; axis++)
            if (stride[axis] == 1 && plan->size[axis] >= 16) return axis;
    }
    return -1;
}

static int loaded_bytes(const gb_plan *plan) {
    int bytes = 0;
    for (int i = 0; i < plan->instruction_count; i++) {
        const gb_instruction *in = &plan->instructions[i];
        if (in->varies && (in->opcode == GB_LOAD || in->opcode == GB_RANDOM)) bytes += gb_dtype_size(in->dtype);
    }
    return bytes;
}

static int element_stores(const gb_plan *plan) {
    int count = 0;
    for (int i = 0; i < plan->instruction_count; i++)
        count += plan->instructions[i].opcode == GB_STORE && plan->instructions[i].varies;
    return count;
}

bool gb_can_loop(const gb_plan *plan) {
    if (plan->product) return false; /* a block would read what others wrote in the step before */
    return !plan->reduces || chunks_along_row(plan) <= (int64_t)LARGEST_TEAM * UNROLL;
}

/* The classes of row length are the powers of two. A row is spread thinly in a loop, which is bound by latency,
 * and for a long rule, where unrolling would add more to the compile time than to the speed. */
static void split_rows(const gb_plan *plan, gb_variant *v) {
    int64_t chunks = gb_power_of_two(chunks_along_row(plan));
    int64_t most_unroll = plan->phases > 1 && loaded_bytes(plan) <= 4 ? 2 * UNROLL : UNROLL;
    int64_t most_team = plan->phases > 1 || v->loop ? LARGEST_TEAM : BLOCK;
    v->resident = chunks <= most_team * most_unroll;
    bool thin = v->loop || (plan->phases > 1 && element_stores(plan) > 3);
    int64_t team =
        thin ? gb_max(gb_min(chunks, BLOCK), chunks / UNROLL) : gb_max(gb_min(chunks, 2), chunks / UNROLL);
    v->team = (uint16_t)gb_min(team, most_team);
    v->unroll = (uint8_t)(v->resident ? chunks / v->team : UNROLL);
    v->block = v->team > 32 ? v->team : v->loop ? 32 : BLOCK / 2;
}

/* A warp's width of chunks lie side by side, or a cache line's if that would make too few blocks. A small
 * problem is bound by latency, so there a thread has one chunk where it can. Merging is saved if there are
 * chunks enough without teams. */
static void split_columns(const gb_plan *plan, gb_variant *v) {
    int64_t chunks = gb_power_of_two(gb_count_chunks(plan, v));
    bool narrow = chunks <= 1024, small = narrow && plan->row_length <= BLOCK / 2;
    int64_t side_by_side = gb_min(chunks, small ? 2 : narrow ? 8 : 32);
    v->unroll = small ? 1 : UNROLL;
    int64_t team = gb_min(BLOCK / side_by_side, gb_power_of_two(gb_ceil_div(plan->row_length, v->unroll)));
    v->team = (uint16_t)gb_clamp(2 * (int64_t)GB_ENOUGH_THREADS / chunks, 1, team);
}

static void classify_operand(const gb_plan *plan, int k, int element_bytes, gb_variant *v) {
    const gb_operand *operand = &plan->operands[k];
    int lanes = v->lane_axis;
    bool vector = operand->stride[lanes] == 1 && (uintptr_t)operand->data % (element_bytes < 4 ? 4 : 16) == 0 &&
                  operand->advance % 4 == 0 && operand->shift < 0;
    v->operands[k].moves = 0;
    for (int axis = 0; axis < plan->axes; axis++) {
        v->operands[k].moves |= (operand->stride[axis] != 0) << axis;
        vector &= axis == lanes || operand->stride[axis] % 4 == 0;
    }
    v->operands[k].vector = vector;
    v->operands[k].pace = operand->pace;
    v->operands[k].shift = (int8_t)operand->shift;
}

/* Storing neighbouring lanes one by one takes twice as long as storing them spread out. But neighbours that
 * draw random numbers share the generator's work, and the stores beside a reduction are mostly of dead
 * temporaries. Which are dead may vary from run to run, so it must not decide the order of a row's sum. */
static bool gains_by_spreading(const gb_plan *plan, const gb_variant *v) {
    bool stores_singly = false;
    for (int i = 0; i < plan->instruction_count; i++) {
        const gb_instruction *in = &plan->instructions[i];
        bool reduces_last = in->opcode == GB_REDUCE && in->stage == plan->phases;
        if (reduces_last && v->template == GB_ROW) return false;
        if (!in->varies) continue;
        if (in->opcode == GB_RANDOM && v->operands[in->slot].vector) return false;
        if (in->opcode != GB_STORE || (v->template == GB_COLUMN && !plan->operands[in->slot].data)) continue;
        stores_singly |= !v->operands[in->slot].vector && v->operands[in->slot].moves >> v->lane_axis & 1;
    }
    return stores_singly;
}

static int threads_abreast(const gb_variant *v) {
    if (v->template == GB_MAP) return WARP;
    if (v->template == GB_TILE) return SECTOR;
    if (v->template == GB_ROW) return (int)gb_min(v->team, WARP);
    return v->block / v->team < SECTOR ? 1 : (int)gb_min(v->block / v->team, WARP);
}

/* A team must be wide enough to fill a sector. A map's lanes need room, so with short rows they run down an
 * earlier axis. */
static void spread_lanes(const gb_plan *plan, gb_variant *v) {
    while (v->template == GB_ROW && v->team < SECTOR && v->unroll > 1) {
        v->team *= 2;
        v->unroll /= 2;
    }
    v->abreast = (uint8_t)threads_abreast(v);
    if (v->abreast == 1) return;
    for (int axis = 0; axis < plan->axes && v->template == GB_MAP; axis++)
        if (plan->size[axis] >= 2 * (int64_t)WARP) v->lane_axis = (uint8_t)axis;
    for (int i = 0; i < plan->instruction_count; i++) {
        const gb_instruction *in = &plan->instructions[i];
        if (!gb_has_operand(in)) continue;
        v->operands[in->slot].vector = false;
        v->operands[in->slot].dense = plan->operands[in->slot].stride[v->lane_axis] == 1;
    }
}

/* One chunk of bytes is too little for a thread to have on its way from memory. */
static bool moves_only_bytes(const gb_plan *plan) {
    for (int i = 0; i < plan->instruction_count; i++) {
        const gb_instruction *in = &plan->instructions[i];
        if (in->varies && gb_has_operand(in) && gb_dtype_size(in->dtype) > 1) return false;
    }
    return true;
}

static bool is_aligned(const gb_tensor *factor) {
    return (uintptr_t)gb_data(factor) % 16 == 0 && gb_blas_layout(factor).leading % 4 == 0;
}

static void classify_product(const gb_product *product, gb_variant *v) {
    v->block = GB_PRODUCT_THREADS;
    v->product.tiling = product->tiling;
    v->product.operand = product->operand;
    v->product.moves = product->advance[0] != 0 || product->advance[1] != 0;
    v->product.along_depth[0] = !gb_blas_layout(product->left).transposed;
    v->product.along_depth[1] = gb_blas_layout(product->right).transposed;
    v->product.aligned[0] = is_aligned(product->left) && product->advance[0] % 4 == 0;
    v->product.aligned[1] = is_aligned(product->right) && product->advance[1] % 4 == 0;
}

bool gb_is_bulk_fill(const gb_plan *plan, const gb_variant *v) {
    const gb_instruction *in = plan->instructions;
    return plan->instruction_count == 4 && plan->axes == 1 && !v->stepped && in[2].opcode == GB_RANDOM &&
           in[2].dtype == GB_F32 && v->operands[in[2].slot].vector && in[3].opcode == GB_STORE &&
           v->operands[in[3].slot].vector && plan->operands[in[3].slot].data;
}

size_t gb_choose_variant(gb_plan *plan, bool stepped, bool loop, gb_variant *v) {
    size_t bytes = offsetof(gb_variant, operands) + plan->operand_count * sizeof *v->operands;
    memset(v, 0, bytes);
    v->axes = plan->axes, v->outer_axes = plan->outer_axes, v->block = BLOCK, v->stepped = stepped,
    v->loop = loop;
    v->lane_axis = (uint8_t)(plan->axes - 1);
    v->abreast = 1;
    if (plan->product) {
        v->template = GB_PRODUCT;
        classify_product(plan->product, v);
    } else if (!plan->reduces) {
        int crossing = loop ? -1 : crossing_axis(plan);
        if (crossing >= 0) gb_plan_swap_axes(plan, crossing, plan->axes - 2);
        v->template = crossing >= 0 ? GB_TILE : GB_MAP;
        v->unroll = !stepped && moves_only_bytes(plan) ? UNROLL : 1;
    } else if (!loop && gb_plan_is_columnar(plan)) {
        v->template = GB_COLUMN;
        v->lane_axis = (uint8_t)(plan->outer_axes - 1);
        split_columns(plan, v);
    } else {
        v->template = GB_ROW;
        split_rows(plan, v);
    }
    v->ragged = !plan->reduces || plan->size[v->lane_axis] % 4 != 0; /* a map checks at run time, for nothing */
    for (int i = 0; i < plan->instruction_count; i++) {
        const gb_instruction *in = &plan->instructions[i];
        if (gb_has_operand(in)) classify_operand(plan, in->slot, gb_dtype_size(in->dtype), v);
    }
    if (!plan->product && !loop && gains_by_spreading(plan, v)) spread_lanes(plan, v);
    return bytes;
}
