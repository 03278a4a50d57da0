#include "cpu/block.h"

#include <string.h>

#include "base/util.h"
#include "cpu/cpu.h"

/* Runs `statement` with `element` as the unsigned type of that many bytes. */
#define BY_SIZE(bytes, statement)                                                                              \
    if ((bytes) == 4) {                                                                                        \
        typedef uint32_t element;                                                                              \
        statement;                                                                                             \
    } else if ((bytes) == 8) {                                                                                 \
        typedef uint64_t element;                                                                              \
        statement;                                                                                             \
    } else {                                                                                                   \
        typedef uint8_t element;                                                                               \
        statement;                                                                                             \
    }

/* Where an operand's lanes lie: evenly spaced from `first`, or else at worker->offsets. */
typedef struct {
    int64_t first, step;
    bool even;
} lanes;

static lanes locate(gb_worker *w, const gb_operand *operand, int count) {
    const gb_plan *plan = w->plan;
    int last = (w->columnar ? plan->outer_axes : plan->axes) - 1;
    lanes where = {0, operand->stride[last], w->at[last] + count <= plan->size[last]};
    for (int axis = 0; axis < plan->axes; axis++) where.first += w->at[axis] * operand->stride[axis];
    if (where.even) return where;

    int64_t at[GB_PLAN_AXES], offset = where.first;
    memcpy(at, w->at, sizeof at);
    for (long i = 0; i < count;) {
        int run = (int)gb_min(count - i, plan->size[last] - at[last]);
        for (long j = 0; j < run; j++) w->offsets[i++] = offset + j * where.step;
        offset += run * where.step, at[last] += run;
        for (int axis = last; axis > 0 && at[axis] == plan->size[axis]; axis--) {
            offset += operand->stride[axis - 1] - at[axis] * operand->stride[axis];
            at[axis] = 0, at[axis - 1]++;
        }
    }
    where.even = true;
    for (long i = 0; i < count; i++) where.even &= w->offsets[i] == where.first + i * where.step;
    return where;
}

GB_VECTORISED static void list_offsets(int64_t *offsets, lanes where, int count) {
    for (int64_t i = 0, offset = where.first; i < count; i++, offset += where.step) offsets[i] = offset;
}

GB_VECTORISED static void repeat(void *to, const void *from, int bytes, int count) {
    BY_SIZE(bytes, element x = *(const element *)from; for (long i = 0; i < count; i++)((element *)to)[i] = x)
}

void gb_spread(gb_worker *w, int index, int count) {
    repeat(w->buffer[index], w->value[index], gb_dtype_size(w->plan->instructions[index].dtype), count);
    w->value[index] = w->buffer[index];
}

/* The hardware does not foresee the jump to the next row's lanes. */
static void prefetch(const gb_worker *w, const gb_operand *operand, const char *first, int bytes, int count) {
    int64_t ahead = operand->stride[w->plan->axes - 1];
    for (long line = 0; line < (long)count * bytes; line += 64)
        __builtin_prefetch(first + ahead * bytes + line, 0, 2);
}

/* Whole groups of neighbours are read where they lie, unless this plan overwrites them. */
static const void *load(gb_worker *w, const gb_operand *operand, int bytes, int count, void *buffer) {
    lanes where = locate(w, operand, count);
    const void *first = (const char *)operand->data + where.first * bytes;
    if (!where.even) {
        BY_SIZE(bytes, for (long i = 0; i < count; i++)((element *)buffer)[i] =
                           ((const element *)operand->data)[w->offsets[i]])
    } else if (where.step == 1) {
        if (w->streaming) prefetch(w, operand, first, bytes, count);
        if (count % GB_GROUP == 0 && !operand->stored) return first;
        memcpy(buffer, first, (size_t)count * bytes);
    } else if (where.step == 0) {
        repeat(buffer, first, bytes, count);
    } else {
        BY_SIZE(bytes, for (long i = 0; i < count; i++)((element *)buffer)[i] =
                           ((const element *)first)[i * where.step])
    }
    return buffer;
}

static void store(gb_worker *w, const gb_operand *operand, int bytes, int count, const void *values) {
    lanes where = locate(w, operand, count);
    void *first = (char *)operand->data + where.first * bytes;
    if (!where.even) {
        BY_SIZE(bytes, for (long i = 0; i < count; i++)((element *)operand->data)[w->offsets[i]] =
                           ((const element *)values)[i])
    } else if (where.step == 1) {
        if (first != values) memcpy(first, values, (size_t)count * bytes);
    } else {
        BY_SIZE(bytes, for (long i = 0; i < count; i++)((element *)first)[i * where.step] =
                           ((const element *)values)[i])
    }
}

/* A plan's last value is computed in its place in the output, if whole groups fill that. */
static void *destination(gb_worker *w, int index, int count) {
    const gb_plan *plan = w->plan;
    const gb_instruction *next = &plan->instructions[index + 1];
    if (plan->reduces || index + 2 != plan->instruction_count || next->opcode != GB_STORE ||
        next->arg[0] != index || !plan->instructions[index].varies || count % GB_GROUP != 0 ||
        !plan->operands[next->slot].data)
        return w->buffer[index];
    lanes where = locate(w, &plan->operands[next->slot], count);
    return where.even && where.step == 1
               ? (char *)plan->operands[next->slot].data + where.first * gb_dtype_size(next->dtype)
               : (void *)w->buffer[index];
}

static int64_t scalar_argument(const gb_plan *plan, const gb_instruction *in, int arg) {
    return plan->scalars[plan->instructions[in->arg[arg]].slot].i64;
}

static void gather(gb_worker *w, const gb_instruction *in, int count, void *buffer) {
    const int64_t *offsets = w->value[in->arg[0]], *indices = w->value[in->arg[1]];
    int64_t size = scalar_argument(w->plan, in, 2), stride = scalar_argument(w->plan, in, 3);
    const void *table = w->plan->operands[in->slot].data;
    BY_SIZE(
        gb_dtype_size(in->dtype), for (long i = 0; i < count; i++) {
            int64_t position = gb_resolve_index(indices[i], size, in->op, w->fault);
            ((element *)buffer)[i] =
                position < 0 ? 0 : ((const element *)table)[offsets[i] + position * stride];
        })
}

static void check(gb_worker *w, const gb_instruction *in, int count, const void *const *args,
                  int64_t *results) {
    const int64_t *const *x = (const int64_t *const *)args;
    for (int i = 0; i < count; i++)
        results[i] = in->op == GB_REQUIRE ? gb_require(x[0][i], x[1][i], w->fault)
                                          : gb_shift_to(x[0][i], x[1][i], x[2][i], x[3][i], w->fault);
}

static void draw(gb_worker *w, const gb_instruction *in, int count, void *buffer) {
    lanes where = locate(w, &w->plan->operands[in->slot], count);
    if (where.even) list_offsets(w->offsets, where, count);
    w->loops->draw(buffer, in->op, in->dtype, w->offsets, where.even && where.step == 1, count,
                   scalar_argument(w->plan, in, 0), scalar_argument(w->plan, in, 1));
}

void gb_run_instruction(gb_worker *w, int index, int count) {
    const gb_plan *plan = w->plan;
    const gb_instruction *in = &plan->instructions[index];
    void *buffer = w->buffer[index];
    const void *args[GB_MAX_ARGS];
    for (long i = 0; i < GB_MAX_ARGS; i++) args[i] = w->value[in->arg[i < in->arity ? i : 0]];
    gb_dtype from = plan->instructions[in->arg[0]].dtype;
    w->value[index] = buffer;

    switch (in->opcode) {
    case GB_SCALAR: repeat(buffer, &plan->scalars[in->slot], gb_dtype_size(in->dtype), count); break;
    case GB_LOAD:
        w->value[index] = load(w, &plan->operands[in->slot], gb_dtype_size(in->dtype), count, buffer);
        break;
    case GB_POSITION: {
        lanes where = locate(w, &plan->operands[in->slot], count);
        if (where.even)
            list_offsets(buffer, where, count);
        else
            memcpy(buffer, w->offsets, count * sizeof *w->offsets);
        break;
    }
    case GB_RANDOM: draw(w, in, count, buffer); break;
    case GB_CAST: w->loops->casts[from][in->dtype](buffer, args, count); break;
    case GB_FUNCTOR:
        w->value[index] = buffer = destination(w, index, count);
        w->loops->functors[in->op][from](buffer, args, count);
        break;
    case GB_GATHER: gather(w, in, count, buffer); break;
    case GB_CHECK: check(w, in, count, args, buffer); break;
    default:
        if (plan->operands[in->slot].data)
            store(w, &plan->operands[in->slot], gb_dtype_size(in->dtype), count, args[0]);
    }
}
