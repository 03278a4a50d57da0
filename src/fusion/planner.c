/* planner.c: which nodes may share a kernel, and the instructions they become. */
#include "fusion/planner.h"

#include <string.h>

#include "base/util.h"

enum {
    /* Up to this many elements a launch costs more than the arithmetic, so a smaller node is worth recomputing
     * at every position it broadcasts to. */
    LAUNCH_BOUND = 1 << 18,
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

static frame aligned_frame(const gb_shape *domain) {
    frame f = {{0}};
    for (int i = 0; i < domain->ndim; i++) f.axis[i] = GB_MAX_AXES - domain->ndim + i;
    return f;
}

/* The frame of a node shaped like the group's rows with the reduced axes dropped, if it is. */
static bool row_frame(const gb_group *g, const gb_shape *domain, frame *f) {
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
    a->storage = in_memory ? t->storage : NULL, a->offset = t->offset, a->dtype = value->dtype;
    a->pace = in_memory ? t->pace : GB_FIXED, a->advance = in_memory ? t->advance : 0;
    a->anywhere = value->kind == GB_TABLE, a->loaded = a->written = a->creates = false, a->value = -1;
    memset(a->stride, 0, sizeof a->stride);
    const int *axis = f->axis + node->domain->ndim - t->shape.ndim;
    for (int i = a->anywhere ? -1 : t->shape.ndim - 1; i >= 0; i--)
        if (t->shape.size[i] > 1) a->stride[axis[i]] = t->stride[i];
}

static bool same_view(const gb_access *a, const gb_access *b) {
    return a->storage == b->storage && a->offset == b->offset && a->anywhere == b->anywhere &&
           a->pace == b->pace && a->advance == b->advance &&
           memcmp(a->stride, b->stride, sizeof a->stride) == 0;
}

/* Two accesses to one storage share a kernel only if both read, or both touch the same element at each
 * position. Raises `stage` to the one at which the group has the access's contents. */
static bool may_share(gb_group *g, use *u, bool writes, int *stage) {
    const gb_access *a = &u->access;
    u->existing = NULL;
    if (a->storage && a->storage->references == 0) return true;
    for (gb_access *other = g->accesses; other < g->accesses + g->access_count; other++) {
        if (other->storage != a->storage) continue;
        if (same_view(a, other))
            u->existing = other;
        else if (writes || other->written)
            return false;
        if (other->written && !writes) *stage = (int)gb_max(*stage, g->instructions[other->value].stage);
    }
    return true;
}

/* The node's earlier arguments may have added the access since it was looked for. */
static gb_access *use_access(gb_group *g, const use *u, int added_from) {
    if (u->existing) return u->existing;
    for (int k = added_from; k < g->access_count; k++)
        if (same_view(&g->accesses[k], &u->access)) return &g->accesses[k];
    if (u->access.storage) u->access.storage->references++;
    g->accesses[g->access_count] = u->access;
    return &g->accesses[g->access_count++];
}

static int emit(gb_group *g, gb_instruction in) {
    for (int i = 0; i < in.arity; i++) in.stage = (uint8_t)gb_max(in.stage, g->instructions[in.arg[i]].stage);
    in.stage += in.opcode == GB_REDUCE;
    g->instructions[g->instruction_count] = in;
    return g->instruction_count++;
}

static int emit_cast(gb_group *g, int value, gb_dtype dtype) {
    if (g->instructions[value].dtype == dtype) return value;
    return emit(g, (gb_instruction){.opcode = GB_CAST, .dtype = dtype, .arity = 1, .arg = {value}});
}

static int emit_number(gb_group *g, gb_value value, gb_dtype dtype) {
    g->scalars[g->scalar_count] = gb_convert(value.number, value.dtype, dtype);
    return emit(g,
                (gb_instruction){
                    .opcode = GB_SCALAR, .dtype = dtype, .op = value.counts_steps, .slot = g->scalar_count++});
}

static int emit_read(gb_group *g, gb_access *a, gb_dtype dtype) {
    if (a->value < 0) {
        a->value = emit(g, (gb_instruction){.opcode = a->storage ? GB_LOAD : GB_POSITION,
                                            .dtype = a->dtype,
                                            .slot = a - g->accesses});
        a->loaded = true;
    }
    return emit_cast(g, a->value, dtype);
}

/* `uses` has an entry for each argument that is not a number, and then the output's. */
static void emit_node(gb_group *g, const gb_node *node, const use *uses) {
    gb_instruction in = {.opcode = node->opcode, .op = node->op, .dtype = node->compute};
    int known = g->access_count;
    for (int i = 0; i < node->arity; i++) {
        enum gb_value_kind kind = node->args[i].kind;
        if (kind == GB_NUMBER)
            in.arg[in.arity++] = emit_number(g, node->args[i], node->compute);
        else if (kind == GB_TABLE || node->opcode == GB_RANDOM)
            in.slot = use_access(g, &uses[i], known) - g->accesses;
        else
            in.arg[in.arity++] = emit_read(g, use_access(g, &uses[i], known), node->compute);
    }
    bool is_test = node->opcode == GB_FUNCTOR && gb_functors[node->op].rule == GB_RULE_TEST;
    if (is_test || node->opcode == GB_RANDOM || node->opcode == GB_GATHER) in.dtype = node->result;
    int value = node->opcode == GB_CAST ? in.arg[0] : emit(g, in);
    value = emit_cast(g, emit_cast(g, value, node->result), node->out->dtype);

    gb_access *out = use_access(g, &uses[node->arity], known);
    out->value = value, out->written = true, out->creates |= !out->storage->filled;
    g->in_place |= out->storage->filled;
    out->storage->filled = true;
    if (node->opcode == GB_REDUCE) g->reduces = true, g->state_words += gb_reductions[node->op].words;
}

static int64_t row_length(const gb_group *g) {
    int64_t length = 1;
    for (int axis = 0; axis < GB_MAX_AXES; axis++)
        if (g->reduced >> axis & 1) length *= g->size[axis];
    return length;
}

static bool can_revisit_rows(const gb_group *g) {
    for (int axis = 0, inner = false; axis < GB_MAX_AXES; axis++) {
        if (g->size[axis] == 1) continue;
        if (inner && !(g->reduced >> axis & 1)) return false;
        inner = (int)(g->reduced >> axis & 1);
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

/* A node fits if it spans the group's grid or its rows, or if one of the two is cheap to recompute across the
 * other. Sets whether the node has an element for each position along a row. */
static bool shapes_fit(const gb_group *g, const gb_node *node, const extent *e, bool *along_rows) {
    if (node->opcode != GB_REDUCE && memcmp(e->size, g->size, sizeof g->size) == 0)
        return *along_rows = g->reduced, true;
    unsigned smaller = 0, larger = 0, spans = 0;
    for (int axis = 0; axis < GB_MAX_AXES; axis++) {
        if (e->size[axis] != g->size[axis] && e->size[axis] != 1 && g->size[axis] != 1) return false;
        smaller |= (e->size[axis] < g->size[axis]) << axis;
        larger |= (e->size[axis] > g->size[axis]) << axis;
        spans |= (e->size[axis] > 1) << axis;
    }
    *along_rows = node->opcode == GB_REDUCE || (spans & g->reduced);
    if (node->opcode == GB_REDUCE && (smaller || (g->reduces && e->reduced != g->reduced))) return false;
    if (larger) return !smaller && !g->reduces && !g->in_place && (g->numel == 1 || e->numel <= LAUNCH_BOUND);
    if (!smaller || smaller == g->reduced) return true;
    return !node->out->storage->filled && (e->numel == 1 || g->numel <= LAUNCH_BOUND);
}

static bool join_in_frame(gb_group *g, const gb_node *node, const frame *f) {
    extent e = extent_of(node, f);
    bool along_rows = false, first = g->access_count == 0;
    if (!first && !shapes_fit(g, node, &e, &along_rows)) return false;

    use uses[GB_MAX_ARGS + 2];
    gb_value out = gb_elements(node->out);
    int stage = 0;
    for (int i = 0; i <= node->arity; i++) {
        const gb_value *value = i < node->arity ? &node->args[i] : &out;
        if (value->kind == GB_NUMBER) continue;
        describe_access(&uses[i].access, value, node, f);
        if (!may_share(g, &uses[i], i == node->arity, &stage)) return false;
    }
    if (stage > 0 && along_rows && (stage + 1 >= GB_MAX_PHASES || !can_revisit_rows(g))) return false;

    if (first || e.numel > g->numel) memcpy(g->size, e.size, sizeof g->size), g->numel = e.numel;
    if (node->opcode == GB_REDUCE) g->reduced = e.reduced;
    emit_node(g, node, uses);
    return true;
}

static bool has_room(const gb_group *g, const gb_node *node) {
    int words = node->opcode == GB_REDUCE ? gb_reductions[node->op].words : 0;
    return g->access_count + node->arity + 1 <= GB_MAX_OPERANDS &&
           g->scalar_count + node->arity <= GB_MAX_SCALARS &&
           g->instruction_count + NODE_INSTRUCTIONS + GB_MAX_OPERANDS <= GB_MAX_INSTRUCTIONS &&
           g->state_words + words <= GB_MAX_STATE_WORDS;
}

bool gb_group_join(gb_group *g, const gb_node *node) {
    if (g->call.routine || g->device != gb_device_of(node->out) || !has_room(g, node)) return false;
    frame f;
    if (g->reduced && node->opcode != GB_REDUCE && row_frame(g, node->domain, &f) && join_in_frame(g, node, &f))
        return true;
    f = aligned_frame(node->domain);
    return join_in_frame(g, node, &f);
}

static void reset(gb_group *g, gb_device *device) {
    memset(g, 0, offsetof(gb_group, accesses));
    g->device = device;
    g->call.routine = NULL;
}

void gb_group_start(gb_group *g, const gb_node *node) {
    reset(g, gb_device_of(node->out));
    gb_group_join(g, node);
}

void gb_group_start_call(gb_group *g, const gb_call *call) {
    reset(g, gb_device_of(&call->tensors[0]));
    memcpy(&g->call, call, offsetof(gb_call, tensors) + call->count * sizeof *call->tensors);
    memcpy(g->call.parameters, call->parameters, sizeof *call - offsetof(gb_call, parameters));
    for (int i = 0; i < call->count; i++) {
        gb_storage *storage = call->tensors[i].storage;
        use whole = {{.storage = storage, .anywhere = true, .creates = !storage->filled}, NULL};
        storage->filled = true;
        use_access(g, &whole, 0)->written |= call->writes >> i & 1;
    }
}

bool gb_group_precedes(const gb_group *g, const gb_storage *storage, bool writes) {
    for (int k = 0; k < g->access_count; k++)
        if (g->accesses[k].storage == storage && (writes || g->accesses[k].written)) return true;
    return false;
}
