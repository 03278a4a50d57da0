/* search.c: looks for the layouts that make a step quickest.
 *
 * Tensors of one shape usually want one layout, and smaller ones usually lie along the axes of larger ones. So
 * each layout of the largest shape is tried with the others following it. From the best few of those, one shape
 * at a time is changed for as long as that helps, and at last one tensor at a time. */
#include <math.h>
#include <stdlib.h>

#include "step/step.h"

enum {
    STARTS = 10,
    ROUNDS = 2,
    EFFORT = 800000, /* statements scheduled in all, which takes a fraction of the compiler's time */
};

/* A value or a statement that has a layout to choose. */
typedef struct {
    gb_step_layout *layout;
    const gb_shape *shape;
    int kin; /* the first item of the same shape */
} item;

typedef struct {
    gb_step *step;
    item *items; /* largest first */
    int count;
    int64_t effort;
    gb_step_layout *options;
} searcher;

/* A layout for each item. */
typedef struct {
    gb_step_layout *layouts;
    double cycles;
} candidate;

static int largest_first(const void *a, const void *b) {
    const item *x = a, *y = b;
    int64_t difference = gb_numel(y->shape) - gb_numel(x->shape);
    return difference ? (difference > 0) - (difference < 0) : x->kin - y->kin;
}

static void add_item(searcher *z, gb_step_layout *layout, const gb_shape *shape) {
    z->items[z->count] = (item){layout, shape, z->count};
    z->count++;
}

static void list_items(searcher *z) {
    gb_step *step = z->step;
    for (int cell = 0; cell < step->cell_count; cell++) {
        gb_step_value *value = step->cells[cell];
        if (value->home == GB_IN_REGISTERS && !value->reduction)
            add_item(z, &value->layout, &value->whole.shape);
    }
    for (gb_statement *s = step->statements; s < step->statements + step->statement_count; s++)
        if (gb_has_own_layout(s)) add_item(z, &s->own_layout, &s->shape);
    qsort(z->items, z->count, sizeof *z->items, largest_first);
    for (int i = 0; i < z->count; i++)
        for (z->items[i].kin = 0; !gb_same_shape(z->items[z->items[i].kin].shape, z->items[i].shape);)
            z->items[i].kin++;
}

/* A reduction's result stays where it was computed: its layout is the statement's, less the reduced axes. */
static double evaluate(searcher *z) {
    gb_step *step = z->step;
    for (const gb_statement *s = step->statements; s < step->statements + step->statement_count; s++) {
        if (s->kind != GB_REDUCTION) continue;
        gb_step_layout *result = &s->target->layout;
        result->axes = 0;
        for (int axis = 0; axis < s->own_layout.axes; axis++)
            if (!(s->reduced >> axis & 1)) result->axis[result->axes++] = s->own_layout.axis[axis];
    }
    z->effort += step->statement_count;
    gb_schedule_step(step);
    return step->cycles;
}

static void save(const searcher *z, candidate *c, double cycles) {
    for (int i = 0; i < z->count; i++) c->layouts[i] = *z->items[i].layout;
    c->cycles = cycles;
}

static void restore(const searcher *z, const candidate *c) {
    for (int i = 0; i < z->count; i++) *z->items[i].layout = c->layouts[i];
}

static void set_layout(const searcher *z, int i, bool with_kin, const gb_step_layout *layout) {
    *z->items[i].layout = *layout;
    for (int other = i; with_kin && other < z->count; other++)
        if (z->items[other].kin == i) *z->items[other].layout = *layout;
}

static int list_projections(const searcher *z, int i, int among) {
    int count = 0;
    for (int other = 0; other < among; other++)
        count = gb_list_projections(z->items[i].shape, z->items[other].layout, z->options, count);
    return count;
}

static int list_options(const searcher *z, int i) {
    int count = list_projections(z, i, z->count);
    return gb_list_layouts(z->items[i].shape, z->step->chip.multiprocessors, z->options, count);
}

/* How the shapes after the first start out. */
typedef enum {
    ALONG_LARGER,   /* along the axes of a larger one, where there is one */
    SPLIT_MATRICES, /* the same, but vectors are whole in every block */
    ALONG_LAST,     /* the same as the first, but of several ways the last: along the columns of a square */
    MANNERS
} manner;

/* With nothing to follow, a small shape is whole in every block, and a large one takes the fewest slots. */
static const gb_step_layout *plain_layout(const searcher *z, int i) {
    int count = gb_list_layouts(z->items[i].shape, z->step->chip.multiprocessors, z->options, 0);
    const gb_step_layout *best = z->options;
    for (int k = 1; k < count && gb_slots(z->options, GB_ALL_AXES) > 16; k++)
        if (gb_slots(&z->options[k], GB_ALL_AXES) < gb_slots(best, GB_ALL_AXES)) best = &z->options[k];
    return best;
}

static void follow_first(const searcher *z, manner how, const gb_step_layout *plain) {
    for (int i = 1; i < z->count; i++) {
        if (z->items[i].kin != i) continue;
        int count = how == SPLIT_MATRICES && z->items[i].shape->ndim < 2 ? 0 : list_projections(z, i, i);
        set_layout(z, i, true, count == 0 ? &plain[i] : &z->options[how == ALONG_LAST ? count - 1 : 0]);
    }
}

static void keep_if_among_best(const searcher *z, candidate *best, double cycles) {
    candidate *worst = best;
    for (int k = 0; k < STARTS; k++) {
        if (best[k].cycles == cycles) return;
        if (best[k].cycles > worst->cycles) worst = &best[k];
    }
    if (cycles < worst->cycles) save(z, worst, cycles);
}

static double improve(searcher *z, double cycles, bool with_kin) {
    for (int round = 0; round < ROUNDS; round++) {
        double before = cycles;
        for (int i = 0; i < z->count && z->effort < EFFORT; i++) {
            if ((with_kin && z->items[i].kin != i) || z->items[i].shape->ndim == 0) continue;
            gb_step_layout best = *z->items[i].layout;
            for (int k = 0, count = list_options(z, i); k < count; k++) {
                set_layout(z, i, with_kin, &z->options[k]);
                double tried = evaluate(z);
                if (tried >= cycles) continue;
                cycles = tried;
                best = z->options[k];
            }
            set_layout(z, i, with_kin, &best);
        }
        if (cycles == before) break;
    }
    return cycles;
}

/* Gives each item any layout that fits, whatever it costs. */
static void scramble(searcher *z) {
    uint64_t random = z->step->seed;
    for (int i = 0; i < z->count; i++) {
        gb_step_layout before = *z->items[i].layout;
        random = random * 6364136223846793005U + 1442695040888963407U;
        const gb_step_layout *picked = &z->options[(random >> 33) % list_options(z, i)];
        *z->items[i].layout = *picked;
        if (gb_slots(picked, GB_ALL_AXES) > 32 || evaluate(z) == INFINITY) *z->items[i].layout = before;
    }
}

static const gb_operation *operation_of(const searcher *z, const item *it) {
    for (const gb_statement *s = z->step->statements; s < z->step->statements + z->step->statement_count; s++)
        if (s->kind != GB_CONTROL && gb_layout_of(s) == it->layout) return s->operation->op;
    return NULL;
}

/* `work` has room for the starts' layouts, each shape's plain one, and the first shape's options. */
static void search(searcher *z, gb_step_layout *work) {
    candidate starts[STARTS];
    for (int k = 0; k < STARTS; k++) starts[k] = (candidate){work + (ptrdiff_t)k * z->count, INFINITY};
    gb_step_layout *plain = work + (ptrdiff_t)STARTS * z->count, *firsts = plain + z->count;
    int multiprocessors = z->step->chip.multiprocessors;
    for (int i = 0; i < z->count; i++) {
        if (gb_list_layouts(z->items[i].shape, multiprocessors, z->options, 0) == 0) {
            gb_prevent(z->step, operation_of(z, &z->items[i]), "is too large");
            return;
        }
        plain[i] = *plain_layout(z, i);
    }
    for (int k = 0, count = gb_list_layouts(z->items[0].shape, multiprocessors, firsts, 0); k < count; k++)
        for (manner how = 0; how < MANNERS; how++) {
            set_layout(z, 0, true, &firsts[k]);
            follow_first(z, how, plain);
            keep_if_among_best(z, starts, evaluate(z));
        }
    if (starts[0].cycles == INFINITY) { /* changing another shape may yet make it fit */
        for (int i = 0; i < z->count; i++) starts[0].layouts[i] = plain[i];
    }
    candidate *best = starts;
    for (candidate *c = starts; c < starts + STARTS && (c == starts || c->cycles < INFINITY); c++) {
        restore(z, c);
        save(z, c, improve(z, c->cycles, true));
        if (c->cycles < best->cycles) best = c;
    }
    restore(z, best);
    z->effort /= 2;
    if (improve(z, best->cycles, false) == INFINITY)
        gb_prevent(z->step, operation_of(z, z->items), "does not fit in the registers and shared memory");
    else if (z->step->seed)
        scramble(z);
}

gb_status gb_search_layouts(gb_step *step) {
    gb_program *p = &step->program;
    int most = step->cell_count + step->statement_count;
    searcher z = {step, gb_program_allocate(p, most * sizeof *z.items)};
    z.options = gb_program_allocate(p, GB_MOST_LAYOUTS * sizeof *z.options);
    gb_step_layout *work = gb_program_allocate(p, ((STARTS + 1) * most + GB_MOST_LAYOUTS) * sizeof *work);
    step->action_capacity = 12 * step->statement_count + 2 * step->read_count + 8;
    step->actions = gb_program_allocate(p, step->action_capacity * sizeof *step->actions);
    if (!z.items || !z.options || !work || !step->actions) return GB_NO_MEMORY;
    list_items(&z);
    if (z.count > 0) search(&z, work);
    if (!step->reason) evaluate(&z);
    return GB_OK;
}
