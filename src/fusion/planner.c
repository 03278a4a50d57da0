/* planner.c: which nodes may share a kernel, and the instructions they become. */
#include "fusion/planner.h"

#include <string.h>

#include "base/util.h"
#include "fusion/cost.h"

enum {
    /* A row that is passed over twice belongs to one block of threads. It must be short, or one of many. */
    SHORT_ROW = 1 << 14,
    MANY_ROWS = 256,
    /* The most that one node adds: a load and a cast for each argument, itself, and two casts. */
    NODE_INSTRUCTIONS = 2 * GB_MAX_ARGS + 3,
};

/* For each axis of a node's domain, the group's axis. */
typedef struct {
    int axis[GB_MAX_AXES];
} frame;

/* The usual frame, as in broadcasting: the last axes meet. */
static frame aligned_frame(const gb_shape *domain) {
    frame f = {{0}};
    for (int i = 0; i < domain->ndim; i++) f.axis[i] = GB_MAX_AXES - domain->ndim + i;
    return f;
}

/* The frame of a node shaped like the group's rows with the reduced axes dropped, if it is. In a group that
 * sums [64, 784] along its second axis, a node of shape [64] lies along the first. */
static bool row_frame(const gb_outline *g, const gb_shape *domain, frame *f) {
    int i = 0;
    *f = (frame){{0}};
    for (int axis = 0; axis < GB_MAX_AXES; axis++) {
        if (g->size[axis] == 1 || g->reduced >> axis & 1) continue;
        while (i < domain->ndim && domain->size[i] == 1) i++;
        if (i == domain->ndim || domain->size[i] != g->size[axis]) return false;
        f->axis[i++] = axis;
    }
    while (i < domain->ndim && domain->size[i] == 1) i++;
    return i == domain->ndim;
}

/* An argument or the output in the group's axes, and the group's access that is the same view, if it has one.
 */
typedef struct {
    gb_access access;
    gb_access *existing;
} use;

static void describe_access(gb_access *a, const gb_value *value, const gb_node *node, const frame *f) {
    const gb_tensor *t = value->tensor;
    bool in_memory = value->kind != GB_POSITIONS;
    static const gb_access unused = {.value = -1};
    *a = unused;
    a->storage = in_memory ? t->storage : NULL;
    a->motion = in_memory ? t->motion : NULL;
    a->offset = t->offset;
    a->dtype = value->dtype;
    a->anywhere = value->kind == GB_TABLE;
    if (a->anywhere) return;
    const int *axis = f->axis + node->domain->ndim - t->shape.ndim;
    for (int i = 0; i < t->shape.ndim; i++)
        if (t->shape.size[i] > 1) a->stride[axis[i]] = t->stride[i];
}

static bool same_view(const gb_access *a, const gb_access *b) {
    return a->storage == b->storage && a->offset == b->offset && a->anywhere == b->anywhere &&
           a->motion == b->motion && a->vacant == b->vacant &&
           memcmp(a->stride, b->stride, sizeof a->stride) == 0;
}

/* Two accesses to one storage share a kernel only if both read, or both touch the same element at each
 * position. Raises `stage` to the one at which the group has the access's contents. */
static bool may_share(gb_group *g, use *u, bool writes, int *stage) {
    const gb_access *a = &u->access;
    u->existing = NULL;
    if (a->storage && a->storage->references == 0) return true;
    for (gb_access *other = g->accesses; other < g->accesses + g->outline.access_count; other++) {
        if (other->storage != a->storage) continue;
        if (same_view(a, other))
            u->existing = other;
        else if (writes || other->written)
            return false;
        if (other->written && !writes) *stage = (int)gb_max(*stage, g->instructions[other->value].stage);
    }
    return true;
}

static gb_access *add_access(gb_group *g, const gb_access *access) {
    int k = g->outline.access_count;
    if (g->vacancies > 0) {
        for (k = 0; !g->accesses[k].vacant;) k++;
        g->vacancies--;
    } else {
        g->outline.access_count++;
    }
    if (access->storage) access->storage->references++;
    g->accesses[k] = *access;
    return &g->accesses[k];
}

static gb_access *find_or_add_access(gb_group *g, const gb_access *access, int from) {
    for (int k = from; k < g->outline.access_count; k++)
        if (same_view(&g->accesses[k], access)) return &g->accesses[k];
    return add_access(g, access);
}

/* The node's earlier arguments may have added the access since it was looked for. */
static gb_access *use_access(gb_group *g, const use *u, int added_from) {
    if (u->existing) return u->existing;
    if (u->access.motion && u->access.motion->shift) {
        gb_access shift = {.storage = u->access.motion->shift, .dtype = GB_I64, .anywhere = true, .value = -1};
        find_or_add_access(g, &shift, 0);
    }
    return find_or_add_access(g, &u->access, added_from);
}

static int emit(gb_group *g, gb_instruction in) {
    for (int i = 0; i < in.arity; i++) in.stage = (uint8_t)gb_max(in.stage, g->instructions[in.arg[i]].stage);
    in.stage += in.opcode == GB_REDUCE;
    g->instructions[g->outline.instruction_count] = in;
    return g->outline.instruction_count++;
}

static int emit_cast(gb_group *g, int value, gb_dtype dtype) {
    if (g->instructions[value].dtype == dtype) return value;
    return emit(g, (gb_instruction){.opcode = GB_CAST, .dtype = dtype, .arity = 1, .arg = {value}});
}

static int emit_number(gb_group *g, gb_value value, gb_dtype dtype) {
    int slot = g->outline.scalar_count++;
    g->scalars[slot] = gb_convert(value.number, value.dtype, dtype);
    return emit(g, (gb_instruction){.opcode = GB_SCALAR, .dtype = dtype, .slot = slot});
}

static int emit_read(gb_group *g, gb_access *a, gb_dtype dtype) {
    if (a->value < 0) {
        gb_opcode opcode = a->storage ? GB_LOAD : GB_POSITION;
        a->value = emit(g, (gb_instruction){.opcode = opcode, .dtype = a->dtype, .slot = a - g->accesses});
        a->loaded = true;
    }
    return emit_cast(g, a->value, dtype);
}

/* `uses` has an entry for each argument that is not a number, and then the output's. */
static void emit_node(gb_group *g, const gb_node *node, const use *uses, gb_undo *undo) {
    gb_instruction in = {.opcode = node->opcode, .op = node->op, .dtype = node->compute};
    int added_from = g->vacancies > 0 ? 0 : g->outline.access_count;
    for (int i = 0; i < node->arity; i++) {
        enum gb_value_kind kind = node->args[i].kind;
        if (kind == GB_NUMBER)
            in.arg[in.arity++] = emit_number(g, node->args[i], node->compute);
        else if (kind == GB_TABLE || node->opcode == GB_RANDOM)
            in.slot = use_access(g, &uses[i], added_from) - g->accesses;
        else
            in.arg[in.arity++] = emit_read(g, use_access(g, &uses[i], added_from), node->compute);
    }
    bool is_test = node->opcode == GB_FUNCTOR && gb_functors[node->op].rule == GB_RULE_TEST;
    if (is_test || node->opcode == GB_RANDOM || node->opcode == GB_GATHER) in.dtype = node->result;
    int value = node->opcode == GB_CAST ? in.arg[0] : emit(g, in);
    value = emit_cast(g, value, node->result);
    value = emit_cast(g, value, node->out->dtype);

    gb_access *out = use_access(g, &uses[node->arity], added_from);
    undo->out = (int)(out - g->accesses);
    undo->out_value = out->value;
    undo->out_written = out->written;
    undo->out_creates = out->creates;
    undo->creates = !out->storage->filled;

    out->value = value;
    out->written = true;
    out->creates |= undo->creates;
    g->outline.in_place |= !undo->creates;
    out->storage->filled = true;
    if (node->opcode == GB_REDUCE) {
        g->outline.reduces = true;
        g->outline.state_words += gb_reductions[node->op].words;
    }
}

static int64_t row_length(const gb_outline *g) {
    int64_t length = 1;
    for (int axis = 0; axis < GB_MAX_AXES; axis++)
        if (g->reduced >> axis & 1) length *= g->size[axis];
    return length;
}

/* Whether a reduction's result can be used along its own row, which takes a second pass over the row. The
 * reduced axes must be the last ones. */
static bool can_revisit_rows(const gb_outline *g) {
    bool inside_row = false;
    for (int axis = 0; axis < GB_MAX_AXES; axis++) {
        if (g->size[axis] == 1) continue;
        bool reduced = g->reduced >> axis & 1;
        if (inside_row && !reduced) return false;
        inside_row = reduced;
    }
    return row_length(g) <= SHORT_ROW || g->numel / row_length(g) >= MANY_ROWS;
}

/* A node's extent in the group's axes. */
typedef struct {
    int64_t size[GB_MAX_AXES], numel;
    unsigned reduced;
} extent;

static extent extent_of(const gb_node *node, const frame *f) {
    extent e = {{1, 1, 1, 1, 1, 1, 1, 1}, gb_numel(node->domain), 0};
    for (int i = 0; i < node->domain->ndim; i++) {
        if (node->domain->size[i] == 1) continue;
        e.size[f->axis[i]] = node->domain->size[i];
        e.reduced |= (node->reduced >> i & 1) << f->axis[i];
    }
    return e;
}

/* Whether a node can run inside a group's kernel. For a group over [64, 784] that sums its second axis:
 *
 *   [64, 784]   fits: one value for each element
 *   [64, 1]     fits: one value for each row
 *   [784]       fits if it makes a new tensor, and is cheap to compute again in every row
 *   [10, 784]   does not
 *
 * A node that is larger than the group widens it, if the group's own work can be repeated in the same way.
 * Sets whether the node has an element for each position along a row. */
static bool shapes_fit(const gb_group *group, const gb_node *node, const extent *e, bool *along_rows) {
    const gb_outline *g = &group->outline;
    bool reduces = node->opcode == GB_REDUCE;
    if (!reduces && memcmp(e->size, g->size, sizeof g->size) == 0) {
        *along_rows = g->reduced != 0;
        return true;
    }
    unsigned smaller = 0, larger = 0, spans = 0; /* a bit for each axis */
    for (int axis = 0; axis < GB_MAX_AXES; axis++) {
        if (e->size[axis] != g->size[axis] && e->size[axis] != 1 && g->size[axis] != 1) return false;
        smaller |= (e->size[axis] < g->size[axis]) << axis;
        larger |= (e->size[axis] > g->size[axis]) << axis;
        spans |= (e->size[axis] > 1) << axis;
    }
    *along_rows = reduces || (spans & g->reduced);
    if (reduces && (smaller || (g->reduces && e->reduced != g->reduced))) return false;
    if (larger) {
        if (smaller || g->reduces || g->in_place) return false;
        int cost = gb_cost_of_instructions(group->instructions, g->instruction_count);
        return gb_is_worth_repeating(group->device, cost, g->numel, e->numel);
    }
    if (!smaller || smaller == g->reduced) return true;
    if (node->out->storage->filled) return false;
    return gb_is_worth_repeating(group->device, gb_cost_of(node->opcode, node->op), e->numel, g->numel);
}

/* A kernel reads a view's shift before anything else, so another must have written it. */
static bool knows_shift(const gb_group *g, const gb_access *a) {
    return !a->motion || !a->motion->shift || !gb_group_precedes(g, a->motion->shift, false);
}

static bool join_in_frame(gb_group *g, const gb_node *node, const frame *f, gb_undo *undo) {
    gb_outline *outline = &g->outline;
    extent e = extent_of(node, f);
    bool along_rows = false;
    bool first = outline->access_count == 0;
    if (!first && !shapes_fit(g, node, &e, &along_rows)) return false;

    use uses[GB_MAX_ARGS + 2];
    gb_value out = gb_elements(node->out);
    int stage = 0;
    for (int i = 0; i <= node->arity; i++) {
        const gb_value *value = i < node->arity ? &node->args[i] : &out;
        if (value->kind == GB_NUMBER) continue;
        describe_access(&uses[i].access, value, node, f);
        if (!may_share(g, &uses[i], i == node->arity, &stage) || !knows_shift(g, &uses[i].access)) return false;
    }
    if (stage > 0 && along_rows && (stage + 1 >= GB_MAX_PHASES || !can_revisit_rows(outline))) return false;

    undo->group = g;
    undo->outline = *outline;
    if (first || e.numel > outline->numel) {
        memcpy(outline->size, e.size, sizeof e.size);
        outline->numel = e.numel;
    }
    if (node->opcode == GB_REDUCE) outline->reduced = e.reduced;
    emit_node(g, node, uses, undo);
    return true;
}

static bool has_room(const gb_group *g, const gb_node *node) {
    const gb_outline *used = &g->outline;
    int words = node->opcode == GB_REDUCE ? gb_reductions[node->op].words : 0;
    int accesses = node->arity + 1 + (node->out->motion != NULL);
    for (int i = 0; i < node->arity; i++) accesses += node->args[i].tensor && node->args[i].tensor->motion;
    return used->access_count - g->vacancies + accesses <= GB_MAX_OPERANDS &&
           used->scalar_count + node->arity <= GB_MAX_SCALARS &&
           used->instruction_count + NODE_INSTRUCTIONS + GB_MAX_OPERANDS <= GB_MAX_INSTRUCTIONS &&
           used->state_words + words <= GB_MAX_STATE_WORDS;
}

bool gb_group_join(gb_group *g, const gb_node *node, gb_undo *undo) {
    if (g->call.routine || g->device != gb_device_of(node->out) || !has_room(g, node)) return false;
    frame f;
    bool may_be_rows = g->outline.reduced && node->opcode != GB_REDUCE;
    if (may_be_rows && row_frame(&g->outline, node->domain, &f) && join_in_frame(g, node, &f, undo))
        return true;
    f = aligned_frame(node->domain);
    return join_in_frame(g, node, &f, undo);
}

void gb_group_undo(const gb_undo *undo) {
    gb_group *g = undo->group;
    if (g->call.routine) {
        gb_group_release(g, false);
        gb_group_start(g, g->device);
        return;
    }
    gb_access *out = &g->accesses[undo->out];
    if (undo->creates && out->storage->ownership == GB_REACHABLE) gb_storage_disown(out->storage, GB_LOST);
    out->value = undo->out_value;
    out->written = undo->out_written;
    out->creates = undo->out_creates;
    for (int k = undo->outline.access_count; k < g->outline.access_count; k++)
        gb_storage_release(g->accesses[k].storage);
    g->outline = undo->outline;
}

void gb_group_forget(gb_group *g, const gb_storage *temporary) {
    for (gb_access *a = g->accesses; a < g->accesses + g->outline.access_count; a++) {
        if (a->storage != temporary || !a->creates || a->loaded) continue;
        gb_storage_release(a->storage);
        *a = (gb_access){.vacant = true, .value = -1};
        g->vacancies++;
    }
}

void gb_group_start(gb_group *g, gb_device *device) {
    memset(g, 0, offsetof(gb_group, accesses));
    g->device = device;
    g->call.routine = NULL;
}

void gb_group_start_call(gb_group *g, const gb_call *call) {
    gb_group_start(g, gb_device_of(&call->tensors[0]));
    memcpy(&g->call, call, offsetof(gb_call, tensors) + call->count * sizeof *call->tensors);
    memcpy(g->call.parameters, call->parameters, sizeof *call - offsetof(gb_call, parameters));
    for (int i = 0; i < call->count; i++) {
        gb_storage *storage = call->tensors[i].storage;
        gb_access whole = {.storage = storage, .anywhere = true, .creates = !storage->filled};
        storage->filled = true;
        find_or_add_access(g, &whole, 0)->written |= call->writes >> i & 1;
    }
}

bool gb_group_precedes(const gb_group *g, const gb_storage *storage, bool writes) {
    for (int k = 0; k < g->outline.access_count; k++)
        if (g->accesses[k].storage == storage && (writes || g->accesses[k].written)) return true;
    return false;
}

void gb_group_release(const gb_group *g, bool has_run) {
    for (const gb_access *a = g->accesses; a < g->accesses + g->outline.access_count; a++) {
        if (!has_run && a->creates && a->storage->ownership == GB_REACHABLE)
            gb_storage_disown(a->storage, GB_LOST);
        gb_storage_release(a->storage);
    }
}
