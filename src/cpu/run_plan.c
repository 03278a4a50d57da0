/* run_plan.c: divides a plan among threads, and walks each one's rows block by block.
 *
 * A unit is one row, or in a columnar plan a block of rows. When units are few, each is cut into parts whose
 * states are merged in order. The cuts depend on the shape alone, so the number of threads changes no bit. */
#include <string.h>
#include <sys/mman.h>

#include "base/util.h"
#include "cpu/block.h"
#include "cpu/cpu.h"
#include "cpu/screen.h"
#include "fusion/listing.h"

enum {
    ROW_LANES = 32, /* partial results along one row */
    SHORT_ROW = 32, /* shorter rows than this run side by side */
    LONG_RUN = 64,  /* blocks stop at the end of a last axis this long, so that their lanes are evenly spaced */
    PART_WORK = 1 << 15,
    ENOUGH_TASKS = 256,
};

typedef struct {
    int instruction, word, lane_bytes;
    const gb_reduce_loops *loops;
    int widened; /* a cast from float32 that only the first reduction reads, and so does itself; or -1 */
} reduction;

typedef struct {
    const gb_plan *plan;
    gb_fault *fault;
    bool columnar;
    int reduction_count, words;
    reduction reductions[GB_MAX_STATE_WORDS];
    gb_screen screen;
    int width;     /* rows in a unit */
    int row_lanes; /* lanes that one row's state is spread over */
    int64_t units, parts, part_length;
    gb_scalar *partials; /* [unit][part][word][width] */
} job;

/* Only the pages that a thread touches become real memory. */
static gb_worker *this_worker(const job *j) {
    static _Thread_local gb_worker *worker;
    if (!worker) {
        void *memory = mmap(NULL, sizeof *worker, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
        if (memory == MAP_FAILED) return NULL;
        worker = memory;
        worker->loops = gb_cpu_loops();
    }
    const gb_plan *plan = worker->plan = j->plan;
    worker->fault = j->fault, worker->columnar = j->columnar;
    worker->streaming = j->columnar && j->width == GB_LANES && plan->rows * plan->row_length >= GB_MIB;
    for (int i = 0; i < plan->instruction_count; i++)
        if (plan->instructions[i].opcode == GB_SCALAR)
            gb_run_instruction(worker, i, j->columnar ? j->width : (int)gb_min(plan->row_length, GB_LANES));
    return worker;
}

static void move_to(gb_worker *w, int first_axis, int end_axis, int64_t position) {
    for (int axis = end_axis - 1; axis > first_axis; axis--) {
        w->at[axis] = position % w->plan->size[axis];
        position /= w->plan->size[axis];
    }
    if (first_axis < end_axis) w->at[first_axis] = position;
}

static void run_stage(const job *j, gb_worker *w, int stage, int rows) {
    const gb_plan *plan = j->plan;
    move_to(w, plan->outer_axes, plan->axes, 0);
    for (int i = 0, next = 0; i < plan->instruction_count; i++) {
        const gb_instruction *in = &plan->instructions[i];
        const reduction *r =
            next < j->reduction_count && j->reductions[next].instruction == i ? &j->reductions[next++] : NULL;
        if (in->varies || in->stage != stage || in->opcode == GB_SCALAR) continue;
        if (r) {
            double ddof = plan->scalars[plan->instructions[in->arg[3]].slot].f64;
            r->loops->finish(w->buffer[i], w->state[r->word], rows, (double)plan->row_length, ddof);
            w->value[i] = w->buffer[i];
        } else {
            gb_run_instruction(w, i, rows);
        }
        if (in->phases && !j->columnar) gb_spread(w, i, (int)gb_min(plan->row_length, GB_LANES));
    }
}

static bool in_phase(const job *j, const reduction *r, int phase) {
    return j->plan->instructions[r->instruction].stage == phase + 1;
}

static int find_widened(const gb_plan *plan, int reduce) {
    const gb_instruction *all = plan->instructions;
    int cast = all[reduce].arg[0], readers = 0;
    for (int i = 0; i < plan->instruction_count; i++)
        for (int k = 0; k < all[i].arity; k++) readers += all[i].arg[k] == cast;
    return readers == 1 && all[cast].opcode == GB_CAST && all[cast].varies && all[cast].dtype == GB_F64 &&
                   all[all[cast].arg[0]].dtype == GB_F32
               ? cast
               : -1;
}

static void run_block(const job *j, gb_worker *w, int phase, int count, int state_lanes) {
    const gb_plan *plan = j->plan;
    for (int i = 0; i < plan->instruction_count; i++)
        if (plan->instructions[i].varies && plan->instructions[i].phases >> phase & 1 &&
            i != j->reductions[0].widened)
            gb_run_instruction(w, i, count);
    for (const reduction *r = j->reductions; r < j->reductions + j->reduction_count; r++) {
        const uint8_t *arg = plan->instructions[r->instruction].arg;
        int x = r->widened < 0 ? arg[0] : plan->instructions[r->widened].arg[0];
        if (in_phase(j, r, phase))
            (r->widened < 0 ? r->loops->step : r->loops->step_f32)(w->state[r->word], w->value[x],
                                                                   w->value[arg[1]], count, state_lanes);
    }
}

/* Leaves one state for each of the unit's rows. */
static void run_phase(const job *j, gb_worker *w, int phase, int rows, int64_t from, int64_t to) {
    const gb_plan *plan = j->plan;
    const reduction *end = j->reductions + j->reduction_count;
    int state_lanes = j->columnar ? rows : j->row_lanes, last = plan->axes - 1;
    for (const reduction *r = j->reductions; r < end; r++)
        if (in_phase(j, r, phase)) r->loops->start(w->state[r->word], state_lanes);
    for (double best = -INFINITY; from < to;) {
        move_to(w, plan->outer_axes, plan->axes, from);
        int64_t length = j->columnar ? 1 : gb_min(to - from, GB_LANES);
        if (plan->size[last] >= LONG_RUN) length = gb_min(length, plan->size[last] - w->at[last]);
        if (!plan->reduces && length > GB_GROUP) length -= length % GB_GROUP; /* whole groups need no copies */
        if (j->screen.load < 0 || gb_passes_screen(j->screen, w, (int)length, best)) {
            run_block(j, w, phase, j->columnar ? rows : (int)length, state_lanes);
            if (j->screen.load >= 0) best = gb_best_so_far(j->screen, w, state_lanes);
        }
        from += length;
    }
    for (const reduction *r = j->reductions; r < end && !j->columnar; r++)
        for (int half = state_lanes / 2; half > 0 && in_phase(j, r, phase); half /= 2)
            r->loops->merge(w->state[r->word], (char *)w->state[r->word] + (ptrdiff_t)half * r->lane_bytes,
                            half);
}

/* Runs stage 0, and returns how many rows the unit has. */
static int enter_unit(const job *j, gb_worker *w, int64_t unit) {
    int rows = (int)gb_min(j->width, j->plan->rows - unit * j->width);
    move_to(w, 0, j->plan->outer_axes, unit * j->width);
    run_stage(j, w, 0, rows);
    return rows;
}

static gb_scalar *partial(const job *j, int64_t unit, int64_t part, int word) {
    return j->partials + ((unit * j->parts + part) * j->words + word) * j->width;
}

static void run_task(const job *j, gb_worker *w, int64_t task) {
    int64_t unit = j->parts == 1 ? task : task % j->units, part = j->parts == 1 ? 0 : task / j->units;
    int rows = enter_unit(j, w, unit);
    for (int phase = 0; phase < j->plan->phases; phase++) {
        run_phase(j, w, phase, rows, part * j->part_length,
                  gb_min((part + 1) * j->part_length, j->plan->row_length));
        if (j->parts == 1) run_stage(j, w, phase + 1, rows);
    }
    for (int word = 0; word < j->words && j->parts > 1; word++)
        memcpy(partial(j, unit, part, word), w->state[word], rows * sizeof(gb_scalar));
}

static void merge_parts(const job *j, gb_worker *w, int64_t unit) {
    int rows = enter_unit(j, w, unit);
    for (int64_t part = 0; part < j->parts; part++) {
        for (int word = 0; word < j->words; word++)
            memcpy(part ? w->other[word] : w->state[word], partial(j, unit, part, word),
                   rows * sizeof(gb_scalar));
        for (const reduction *r = j->reductions; r < j->reductions + j->reduction_count && part; r++)
            r->loops->merge(w->state[r->word], w->other[r->word], rows);
    }
    run_stage(j, w, 1, rows);
}

static void divide(job *j) {
    const gb_plan *plan = j->plan;
    bool short_rows = plan->row_length < SHORT_ROW && plan->rows > plan->row_length;
    j->columnar = short_rows || (gb_plan_is_columnar(plan) && plan->rows >= GB_GROUP);
    j->width = j->columnar ? (int)gb_min(plan->rows, GB_LANES) : 1;
    j->row_lanes = (int)gb_power_of_two(gb_min(plan->row_length, ROW_LANES));
    j->units = gb_ceil_div(plan->rows, j->width);
    j->parts = 1, j->part_length = plan->row_length;
    if (plan->phases > 1 || j->units >= ENOUGH_TASKS || plan->row_length * j->width < (int64_t)2 * PART_WORK)
        return;
    int64_t parts = gb_min(plan->row_length * j->width / PART_WORK, (int64_t)8 * ENOUGH_TASKS / j->units);
    if (j->reduction_count == 1 &&
        gb_reductions[plan->instructions[j->reductions[0].instruction].op].result == GB_RESULT_INDEX)
        parts = gb_min(parts, ENOUGH_TASKS / 4); /* each part's screen starts from nothing */
    j->part_length = gb_round_up(gb_ceil_div(plan->row_length, parts), j->columnar ? 1 : GB_LANES);
    j->parts = gb_ceil_div(plan->row_length, j->part_length);
}

static bool run_tasks(const job *j) {
    int64_t tasks = j->units * j->parts;
    int threads =
        gb_cpu_threads(tasks, j->plan->rows * j->plan->row_length * gb_max(j->plan->instruction_count / 6, 1));
    bool ready = true;
    gb_worker *main = this_worker(j);
    if (!main) return false;
    if (threads == 1) {
        for (int64_t task = 0; task < tasks; task++) run_task(j, main, task);
    } else {
#pragma omp parallel num_threads(threads)
        {
            gb_worker *w = this_worker(j);
            if (!w) {
#pragma omp atomic write
                ready = false;
            }
#pragma omp barrier
#pragma omp for schedule(static)
            for (int64_t task = 0; task < tasks; task++)
                if (ready) run_task(j, w, task);
        }
    }
    for (int64_t unit = 0; unit < j->units && j->parts > 1 && ready; unit++) merge_parts(j, main, unit);
    return ready;
}

/* Nothing is compiled here, but a script's count of kernels should mean the same on every device. */
static gb_status count_plan(gb_device *device, gb_plan *plan) {
    gb_cpu *cpu = device->state;
    char **listing;
    GB_TRY(gb_plan_lookup(&cpu->listings, plan, "", 0, sizeof *listing, (void **)&listing));
    if (!*listing) {
        char *text = gb_list_plan(plan);
        GB_TRY(gb_keep_text(device->context, text));
        *listing = text;
        device->context->counters.kernels_compiled++;
    }
    plan->kind = !plan->reduces ? "map" : plan->phases == 1 ? "map then reduce" : "row";
    plan->source = *listing;
    return GB_OK;
}

static gb_status run(gb_device *device, const gb_plan *plan) {
    job j = {.plan = plan, .fault = &device->mailbox->fault, .reductions[0].widened = -1};
    for (int i = 0; i < plan->instruction_count; i++) {
        const gb_instruction *in = &plan->instructions[i];
        if (in->opcode != GB_REDUCE) continue;
        j.reductions[j.reduction_count++] =
            (reduction){i, j.words, gb_dtype_size(in->dtype), &gb_cpu_loops()->reductions[in->op][in->dtype],
                        j.words == 0 ? find_widened(plan, i) : -1};
        j.words += gb_reductions[in->op].words;
    }
    divide(&j);
    j.screen = GB_NO_SCREEN;
    if (!j.columnar && j.reduction_count == 1)
        j.screen = gb_find_screen(plan, &plan->instructions[j.reductions[0].instruction]);
    int64_t bytes = j.parts > 1 ? j.units * j.parts * j.words * j.width * (int64_t)sizeof(gb_scalar) : 0;
    if (bytes) GB_TRY(gb_allocate(device, bytes, (void **)&j.partials));
    bool ran = run_tasks(&j);
    gb_deallocate(device, j.partials, bytes);
    return ran ? GB_OK : GB_FAIL_MEMORY("out of memory for a thread's buffers");
}

/* Where an operand lies at the clock's step, or NULL if it is not written then. */
static void *data_at_step(const gb_clock *clock, const gb_plan *plan, const gb_instruction *in) {
    const gb_operand *operand = &plan->operands[in->slot];
    int64_t period = operand->pace == GB_EACH_KEPT_STEP ? clock->every : 1;
    if (!operand->data || (clock->offset + 1) % period != 0) return NULL;
    int64_t offset = clock->offset / period * operand->advance;
    if (operand->shift >= 0) offset += gb_safe_shift(*(const int64_t *)plan->operands[operand->shift].data);
    return (char *)operand->data + offset * gb_dtype_size(in->dtype);
}

/* Moves a copy of the plan's pointers and numbers on to the clock's step. */
static gb_status run_at_step(gb_device *device, const gb_plan *plan) {
    const gb_clock *clock = &device->clock;
    gb_plan now;
    gb_scalar scalars[GB_MAX_SCALARS];
    memcpy(&now, plan, offsetof(gb_plan, operands) + plan->operand_count * sizeof *plan->operands);
    now.scalars = memcpy(scalars, plan->scalars, plan->scalar_count * sizeof *scalars);
    for (int i = 0; i < plan->instruction_count; i++) {
        const gb_instruction *in = &plan->instructions[i];
        if (in->opcode == GB_RANDOM)
            scalars[plan->instructions[in->arg[1]].slot].i64 += clock->calls + clock->offset * clock->draws;
        if (gb_has_operand(in) && (plan->operands[in->slot].advance || plan->operands[in->slot].shift >= 0))
            now.operands[in->slot].data = data_at_step(clock, plan, in);
    }
    return run(device, &now);
}

gb_status gb_cpu_run_plan(gb_device *device, gb_plan *plan) {
    if (!plan->source) GB_TRY(count_plan(device, plan));
    return device->clock.base ? run_at_step(device, plan) : run(device, plan);
}
