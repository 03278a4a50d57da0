/* temporaries.c: lets a program's temporaries share memory.
 *
 * A temporary lives from the first stage that uses it to the last. In `for i = 1, 1000 do a = a:matmul(w) end`
 * each product lives for two stages, so two blocks serve them all. One that an inner loop uses, and did not
 * make, lives through the whole of that loop. */
#include <stdlib.h>

#include "base/util.h"
#include "program/products.h"

/* The loops and branches around a stage, from the innermost. */
typedef struct nest {
    const gb_stage *stage;
    const gb_body *body;
    const struct nest *outer;
} nest;

static void note_use(gb_stages *s, const gb_storage *storage, const gb_stage *stage, const nest *around) {
    int number = gb_variable_number(s->program, storage);
    for (; around && around->body != s->program->variables[number].scope; around = around->outer)
        stage = around->stage;
    gb_lifetime *life = &s->lifetimes[number];
    if (life->first == 0 || stage->position < life->first) life->first = stage->position;
    life->last = (int)gb_max(life->last, stage->end);
}

static bool escapes(const gb_stages *s, const gb_access *a) {
    int number = gb_variable_number(s->program, a->storage);
    return a->loaded || a->anywhere || s->lifetimes[number].shared ||
           !gb_is_temporary(&s->program->variables[number]);
}

static void find_lifetimes(gb_stages *s, const gb_stage *stage, const nest *around) {
    for (; stage; stage = stage->next) {
        const gb_group *g = stage->group;
        for (int k = 0; g && k < g->outline.access_count; k++)
            if (g->accesses[k].storage && escapes(s, &g->accesses[k]))
                note_use(s, g->accesses[k].storage, stage, around);
        if (stage->product) {
            note_use(s, stage->product->left->storage, stage, around);
            note_use(s, stage->product->right->storage, stage, around);
        }
        if (!stage->control) continue;
        if (stage->control->test.storage) note_use(s, stage->control->test.storage, stage, around);
        for (int i = 0; i < 2; i++)
            find_lifetimes(s, stage->bodies[i], &(nest){stage, &stage->control->bodies[i], around});
    }
}

/* The smallest block that is free by then and large enough, unless most of it would go to waste. */
static struct gb_shared_block *find_free_block(const gb_stages *s, int64_t bytes, int position) {
    struct gb_shared_block *best = NULL;
    for (struct gb_shared_block *b = s->blocks; b < s->blocks + s->block_count; b++)
        if (b->busy_until < position && b->bytes >= bytes && b->bytes / 4 <= bytes &&
            (!best || b->bytes < best->bytes))
            best = b;
    return best;
}

static gb_status lend_block(gb_stages *s, gb_storage *storage, gb_lifetime *life) {
    struct gb_shared_block *block = find_free_block(s, storage->bytes, life->first);
    if (!block) {
        block = &s->blocks[s->block_count];
        GB_TRY(gb_allocate_reserved(storage->device, storage->bytes, &block->data));
        block->bytes = storage->bytes;
        s->block_count++;
    }
    block->busy_until = life->last;
    storage->data = block->data;
    life->borrows = true;
    return GB_OK;
}

static int earliest_first(const void *a, const void *b) {
    const gb_lifetime *x = *(gb_lifetime *const *)a, *y = *(gb_lifetime *const *)b;
    return x->first != y->first ? x->first - y->first : (int)(x - y);
}

static gb_status place_variables(gb_stages *s) {
    gb_program *p = s->program;
    gb_lifetime **order = gb_program_allocate(p, p->variable_count * sizeof(gb_lifetime *));
    s->blocks = gb_program_allocate(p, p->variable_count * sizeof *s->blocks);
    if (!order || !s->blocks) return GB_NO_MEMORY;
    for (int i = 0; i < p->variable_count; i++) order[i] = &s->lifetimes[i];
    qsort((void *)order, p->variable_count, sizeof(gb_lifetime *), earliest_first);
    for (int i = 0; i < p->variable_count; i++) {
        const gb_variable *variable = &p->variables[order[i] - s->lifetimes];
        if (order[i]->first == 0 || variable->storage->data) continue;
        GB_TRY(gb_is_temporary(variable) ? lend_block(s, variable->storage, order[i])
                                         : gb_storage_allocate(variable->storage));
    }
    return GB_OK;
}

static gb_status complete_plans(gb_stages *s, gb_stage *stage) {
    for (; stage; stage = stage->next) {
        for (int i = 0; i < 2; i++) GB_TRY(complete_plans(s, stage->bodies[i]));
        gb_group *g = stage->group;
        if (!g) continue;
        uint64_t escaping = 0;
        for (int k = 0; k < g->outline.access_count; k++) {
            if (!g->accesses[k].written || !escapes(s, &g->accesses[k])) continue;
            GB_TRY(gb_storage_allocate(
                g->accesses[k].storage)); /* which refuses a mapped file that is too large */
            escaping |= (uint64_t)1 << k;
        }
        if (g->call.routine) continue;
        stage->plan = gb_program_allocate(s->program, sizeof *stage->plan);
        if (!stage->plan) return GB_NO_MEMORY;
        gb_group_plan(g, escaping, false, stage->plan);
        if (stage->product) gb_attach_product(stage->product, stage->plan);
    }
    return GB_OK;
}

gb_status gb_place_temporaries(gb_stages *s) {
    gb_release_temporaries(s);
    find_lifetimes(s, s->first, NULL);
    GB_TRY(place_variables(s));
    return complete_plans(s, s->first);
}

void gb_release_temporaries(gb_stages *s) {
    for (int i = 0; s->lifetimes && i < s->program->variable_count; i++) {
        if (s->lifetimes[i].borrows) s->program->variables[i].storage->data = NULL;
        s->lifetimes[i].borrows = false;
    }
    for (; s->block_count > 0; s->block_count--) {
        const struct gb_shared_block *block = &s->blocks[s->block_count - 1];
        gb_deallocate(s->program->device, block->data, block->bytes);
    }
}
