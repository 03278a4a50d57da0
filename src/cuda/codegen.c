/* codegen.c: writes the parts that kernels/templates/access.cuh describes. Instruction i's value is called vI.
 */
#include "cuda/codegen.h"

#include <stdio.h>
#include <stdlib.h>

#include "cuda/tiling.h"
#include "ops/ops.h"

typedef struct {
    FILE *out;
    const gb_plan *plan;
    const gb_variant *variant;
} writer;

#define EMIT(...) fprintf(w->out, __VA_ARGS__)
#define EACH_INSTRUCTION(in)                                                                                   \
    for (const gb_instruction *(in) = w->plan->instructions;                                                   \
         (in) < w->plan->instructions + w->plan->instruction_count; (in)++)
#define ID(in) ((int)((in)-w->plan->instructions))

const char *const gb_template_names[] = {"map", "tile", "row", "column", "product"};

typedef struct {
    char text[512];
} text;

static bool is_loaded(const gb_instruction *in) {
    return in->opcode == GB_SCALAR || in->opcode == GB_LOAD || in->opcode == GB_POSITION ||
           in->opcode == GB_RANDOM;
}
static const gb_instruction *argument(const writer *w, const gb_instruction *in, int i) {
    return &w->plan->instructions[in->arg[i]];
}

static text name_of(const writer *w, const gb_instruction *in) {
    text name;
    snprintf(name.text, sizeof name.text,
             !in->varies     ? "row.v%d"
             : is_loaded(in) ? "chunk.v%d[lane]"
                             : "v%d",
             ID(in));
    return name;
}

#define ARG(i) name_of(w, argument(w, in, i)).text

/* In elements, to an operand's first lane. */
static text offset_of(const writer *w, int k) {
    text t;
    int used = snprintf(t.text, sizeof t.text, "0");
    for (int axis = 0; axis < w->plan->axes; axis++) {
        if (!(w->variant->operands[k].moves >> axis & 1)) continue;
        bool unit =
            axis == w->variant->lane_axis && (w->variant->operands[k].vector || w->variant->operands[k].dense);
        used += snprintf(t.text + used, sizeof t.text - used,
                         unit ? " + at.i[%d]" : " + at.i[%d] * args.operand[%d].stride[%d]", axis, k, axis);
    }
    return t;
}

static text base_of(const writer *w, const gb_instruction *in) {
    static const char *const steps[] = {
        [GB_EACH_STEP] = "at.step", [GB_EACH_KEPT_STEP] = "at.step / args.launch.clock.every"};
    text t;
    int k = in->slot, pace = w->variant->operands[k].pace;
    int used =
        snprintf(t.text, sizeof t.text, "(%s *)args.operand[%d].data", gb_dtypes[in->dtype].kernel_type, k);
    if (pace != GB_FIXED)
        used +=
            snprintf(t.text + used, sizeof t.text - used, " + %s * args.operand[%d].advance", steps[pace], k);
    if (w->variant->operands[k].shift >= 0)
        snprintf(t.text + used, sizeof t.text - used, " + gb_safe_shift(shift_in(args, %d))",
                 w->variant->operands[k].shift);
    return t;
}

static text lane_stride(const writer *w, int k) {
    text t = {"0"};
    int axis = w->variant->lane_axis;
    if (w->variant->operands[k].dense)
        snprintf(t.text, sizeof t.text, "at.spacing");
    else if (w->variant->operands[k].moves >> axis & 1)
        snprintf(t.text, sizeof t.text, "%sargs.operand[%d].stride[%d]",
                 w->variant->abreast > 1 ? "at.spacing * " : "", k, axis);
    return t;
}

/* `position` is an expression; an aligned one leaves the compiler to share a block between the lanes. */
static void emit_draw(const writer *w, const gb_instruction *in, const char *position, bool aligned) {
    EMIT("draw<%s, %d>(args.scalar[%d].i64, args.scalar[%d].i64%s, ", gb_dtypes[in->dtype].kernel_type,
         in->op == GB_NORMAL, argument(w, in, 0)->slot, argument(w, in, 1)->slot,
         w->variant->stepped ? " + args.launch.clock.calls + at.step * args.launch.clock.draws" : "");
    if (aligned)
        EMIT("(gb_u64)(%s) / 4, lane);\n", position);
    else
        EMIT("(gb_u64)(%s) / 4, (%s) & 3);\n", position, position);
}

static bool is_product(const writer *w, const gb_instruction *in) {
    return w->plan->product && in->opcode == GB_LOAD && in->slot == w->variant->product.operand;
}

static void emit_load(const writer *w, const gb_instruction *in) {
    if (is_product(w, in)) return;
    int k = in->slot;
    bool changes =
        in->opcode == GB_RANDOM || (in->opcode == GB_LOAD && w->variant->operands[k].pace != GB_FIXED);
    EMIT("    %s", changes ? "" : "if (ALL) ");
    if (in->opcode == GB_SCALAR) {
        EMIT("row.v%d = args.scalar[%d].%s;\n", ID(in), k, gb_dtypes[in->dtype].member);
        return;
    }
    bool vector = in->varies && w->variant->operands[k].vector;
    text offset = offset_of(w, k);
    if (in->opcode == GB_LOAD && !in->varies) {
        EMIT("row.v%d = *(%s + %s);\n", ID(in), base_of(w, in).text, offset.text);
    } else if (in->opcode == GB_LOAD) {
        EMIT("load_%s(chunk.v%d, %s + %s, ", vector ? "vector" : "strided", ID(in), base_of(w, in).text,
             offset.text);
        EMIT(vector ? "left);\n" : "%s, left);\n", lane_stride(w, k).text);
    } else {
        char position[2 * sizeof(text) + 16];
        snprintf(position, sizeof position,
                 !in->varies ? "%s"
                 : vector    ? "%s + lane"
                             : "%s + lane * %s",
                 offset.text, lane_stride(w, k).text);
        EMIT("%s%s = ", in->varies ? "GB_EACH(lane, 4) " : "", name_of(w, in).text);
        if (in->opcode == GB_POSITION)
            EMIT("%s;\n", position);
        else
            emit_draw(w, in, vector ? offset.text : position, vector);
    }
}

static void emit_cast(const writer *w, const gb_instruction *in) {
    static const char *const from_float[GB_DTYPES] = {
        [GB_U8] = "GB_FLOAT_TO_U8", [GB_I32] = "GB_FLOAT_TO_I32", [GB_I64] = "GB_FLOAT_TO_I64"};
    if (in->dtype == GB_BOOL)
        EMIT("%s != 0;\n", ARG(0));
    else
        EMIT("%s(%s);\n",
             gb_is_float(argument(w, in, 0)->dtype) && from_float[in->dtype] ? from_float[in->dtype]
                                                                             : gb_dtypes[in->dtype].kernel_type,
             ARG(0));
}

static void emit_functor(const writer *w, const gb_instruction *in) {
    const gb_functor *f = &gb_functors[in->op];
    gb_dtype dtype = argument(w, in, 0)->dtype;
    EMIT("functor_%s<%s, %s>(", f->name, gb_dtypes[dtype].kernel_type, dtype == GB_F32 ? "float" : "double");
    for (int i = 0; i < in->arity; i++) EMIT("%s%s", ARG(i), i + 1 < in->arity ? ", " : ");\n");
}

/* Casts, functors, checks and gathers. */
static void emit_computation(const writer *w, const gb_instruction *in) {
    EMIT("        %s%s%s = ", in->varies ? gb_dtypes[in->dtype].kernel_type : "", in->varies ? " " : "",
         name_of(w, in).text);
    if (in->opcode == GB_CAST) {
        emit_cast(w, in);
    } else if (in->opcode == GB_FUNCTOR) {
        emit_functor(w, in);
    } else if (in->opcode == GB_CHECK) {
        EMIT("%s(", in->op == GB_REQUIRE ? "gb_require" : "gb_shift_to");
        for (int i = 0; i < in->arity; i++) EMIT("%s, ", ARG(i));
        EMIT("args.launch.fault);\n");
    } else {
        EMIT("%sgather(%s, %s, %s, %s, %s, %d, args.launch.fault);\n", in->varies ? "lane >= left ? 0 : " : "",
             base_of(w, in).text, ARG(0), ARG(1), ARG(2), ARG(3), in->op);
    }
}

static void emit_stage(const writer *w, int stage) {
    EACH_INSTRUCTION(in) {
        if (in->varies || in->stage != stage || is_loaded(in) || in->opcode == GB_STORE) continue;
        if (in->opcode == GB_REDUCE)
            EMIT("        { const auto *s = state.v%d; const double n = %s, ddof = %s; row.v%d = %s; }\n",
                 ID(in), ARG(2), ARG(3), ID(in), gb_reductions[in->op].finish);
        else
            emit_computation(w, in);
    }
}

/* A value that is recomputed along some axes is stored from their first position only. */
static void emit_store_condition(const writer *w, const gb_instruction *in) {
    EMIT("if (args.operand[%d].data", in->slot);
    if (w->variant->operands[in->slot].pace == GB_EACH_KEPT_STEP)
        EMIT(" && (at.step + 1) %% args.launch.clock.every == 0");
    if (w->variant->operands[in->slot].shift >= 0)
        EMIT(" && shift_in(args, %d) != GB_NOWHERE", w->variant->operands[in->slot].shift);
    for (int axis = 0; axis < (in->varies ? w->plan->axes : w->plan->outer_axes); axis++)
        if (!(w->variant->operands[in->slot].moves >> axis & 1)) EMIT(" && at.i[%d] == 0", axis);
    EMIT("%s) ", in->varies ? "" : " && writes");
}

/* The load whose registers a store must refresh for the next step, or NULL. */
static const gb_instruction *carried_load(const writer *w, const gb_instruction *store) {
    EACH_INSTRUCTION(in) {
        if (in->opcode == GB_LOAD && in->slot == store->slot && w->variant->loop &&
            w->variant->operands[in->slot].pace == GB_FIXED)
            return in;
    }
    return NULL;
}

static void emit_chunk_store(const writer *w, const gb_instruction *in) {
    int k = in->slot;
    bool vector = w->variant->operands[k].vector,
         spans_lanes = w->variant->operands[k].moves >> w->variant->lane_axis & 1;
    EMIT("        ");
    emit_store_condition(w, in);
    EMIT("store_%s(%s + %s, out%d, ", vector ? "vector" : "strided", base_of(w, in).text, offset_of(w, k).text,
         ID(in));
    EMIT(vector ? "left);\n" : spans_lanes ? "%s, left);\n" : "%s, 1);\n", lane_stride(w, k).text);
    if (carried_load(w, in))
        EMIT("        GB_EACH(lane, 4) next.v%d[lane] = out%d[lane];\n", ID(carried_load(w, in)), ID(in));
}

static bool reduces_in(const gb_instruction *in, int phase) {
    return in->opcode == GB_REDUCE && in->stage == phase + 1;
}
static bool runs_in(const gb_instruction *in, int phase) {
    return in->varies && in->phases >> phase & 1 && !is_loaded(in);
}

static void emit_run(const writer *w, int phase) {
    EMIT("    template <int ROWS> GB_MEMBER void run(const Args &args, const At &at, int left, const Row "
         "(&rows)[ROWS],\n"
         "                                           const Chunk &chunk, Chunk &next, State (&states)[ROWS]) "
         "{\n");
    EACH_INSTRUCTION(in)
    if (runs_in(in, phase) && in->opcode == GB_STORE)
        EMIT("        %s out%d[4];\n", gb_dtypes[in->dtype].kernel_type, ID(in));
    EMIT("      GB_EACH(lane, 4) {\n        const Row &row = rows[lane %% ROWS];\n");
    EACH_INSTRUCTION(in) {
        if (reduces_in(in, phase))
            EMIT("        if (lane < left) { typedef %s T; T *s = states[lane %% ROWS].v%d, x = %s, y = %s; "
                 "%s; }\n",
                 gb_dtypes[in->dtype].kernel_type, ID(in), ARG(0), ARG(1), gb_reductions[in->op].step);
        else if (runs_in(in, phase) && in->opcode == GB_STORE)
            EMIT("        out%d[lane] = %s;\n", ID(in), ARG(0));
        else if (runs_in(in, phase))
            emit_computation(w, in);
    }
    EMIT("      }\n");
    EACH_INSTRUCTION(in) if (runs_in(in, phase) && in->opcode == GB_STORE) emit_chunk_store(w, in);
    EMIT("    }\n");
}

static void emit_phase(const writer *w, int phase) {
    int count = 0, words = 0;
    EMIT("\ntemplate <> struct Phase<%d> {\n    struct alignas(8) State {", phase);
    EACH_INSTRUCTION(in) {
        if (!reduces_in(in, phase)) continue;
        count++, words = gb_reductions[in->op].words;
        EMIT(" %s v%d[%d];", gb_dtypes[in->dtype].kernel_type, ID(in), words);
    }
    /* MOMENTS counts the variables, if the state is just the moments of one or two. */
    EMIT(" };\n    static constexpr bool REDUCES = %d;\n    static constexpr int MOMENTS = %d;\n", count > 0,
         count == 1 ? words / 4 : 0);
    EMIT("    GB_MEMBER void start(State &state) {\n        state = {};\n");
    EACH_INSTRUCTION(in) {
        if (reduces_in(in, phase))
            EMIT("        { typedef %s T; state.v%d[0] = %s; }\n", gb_dtypes[in->dtype].kernel_type, ID(in),
                 gb_reductions[in->op].initial);
    }
    EMIT("    }\n    GB_MEMBER void merge(State &state, const State &other) {\n");
    EACH_INSTRUCTION(in) {
        if (reduces_in(in, phase))
            EMIT("        { auto *s = state.v%d; auto *t = other.v%d; %s; }\n", ID(in), ID(in),
                 gb_reductions[in->op].merge);
    }
    EMIT("    }\n");
    emit_run(w, phase);
    EMIT("    GB_MEMBER void finish(const Args &args, const At &at, Row &row, const State &state) {\n");
    emit_stage(w, phase + 1);
    EMIT("    }\n};\n");
}

static void emit_functor_definition(const writer *w, const gb_functor *f) {
    EMIT("template <class T, class F> GB_INLINE T functor_%s(T ", f->name);
    for (const char *c = f->arguments; *c; c++) EMIT(*c == ' ' ? " T " : "%c", *c);
    EMIT(") { return %s; }\n", f->expression);
}

static void emit_prelude(const writer *w) {
    const gb_variant *v = w->variant;
    const struct {
        const char *name;
        int value;
    } constants[] = {{"AXES", v->axes},
                     {"OUTER_AXES", v->outer_axes},
                     {"LANE_AXIS", v->lane_axis},
                     {"ABREAST", v->abreast},
                     {"OPERANDS", w->plan->operand_count},
                     {"SCALARS", w->plan->scalar_count},
                     {"PHASES", w->plan->phases},
                     {"BLOCK", v->block},
                     {"TEAM", v->team},
                     {"UNROLL", v->unroll},
                     {"RESIDENT", v->resident},
                     {"RAGGED", v->ragged},
                     {"STEPPED", v->stepped},
                     {"LOOP", v->loop}};
    for (size_t i = 0; i < sizeof constants / sizeof *constants; i++)
        EMIT("#define GB_%s %d\n", constants[i].name, constants[i].value);
    EMIT("#include \"templates/access.cuh\"\n");
    bool draws = false, defined[GB_FUNCTORS] = {0};
    EACH_INSTRUCTION(in)
    draws |= in->opcode == GB_RANDOM;
    EMIT("%s%s\n", draws ? "#include \"templates/draw.cuh\"\n" : "",
         w->plan->reduces ? "#include \"shared/moments.h\"\n" : "");
    EACH_INSTRUCTION(in)
    if (in->opcode == GB_FUNCTOR && !defined[in->op])
        defined[in->op] = true, emit_functor_definition(w, &gb_functors[in->op]);
}

static void emit_values(const writer *w) {
    EMIT("\nstruct Row {");
    EACH_INSTRUCTION(in)
    if (!in->varies && in->opcode != GB_STORE) EMIT(" %s v%d;", gb_dtypes[in->dtype].kernel_type, ID(in));
    EMIT(" };\nstruct Chunk {");
    EACH_INSTRUCTION(in)
    if (in->varies && is_loaded(in)) EMIT(" %s v%d[4];", gb_dtypes[in->dtype].kernel_type, ID(in));
    EMIT(" };\n\ntemplate <bool ALL> GB_INLINE void load_row(const Args &args, const At &at, Row &row) {\n");
    EACH_INSTRUCTION(in) if (!in->varies && is_loaded(in)) emit_load(w, in);
    EMIT("}\ntemplate <bool ALL> GB_INLINE void load_chunk(const Args &args, const At &at, int left, Chunk "
         "&chunk) {\n");
    EACH_INSTRUCTION(in) if (in->varies && is_loaded(in)) emit_load(w, in);
    EMIT("}\nGB_INLINE void begin_row(const Args &args, const At &at, Row &row) {\n");
    emit_stage(w, 0);
    EMIT("}\nGB_INLINE void store_row(const Args &args, const At &at, bool writes, const Row &row, Row &next) "
         "{\n");
    EACH_INSTRUCTION(in) {
        if (in->opcode != GB_STORE || in->varies) continue;
        EMIT("    ");
        emit_store_condition(w, in);
        EMIT("*(%s + %s) = %s;\n", base_of(w, in).text, offset_of(w, in->slot).text, ARG(0));
        if (carried_load(w, in)) EMIT("    next.v%d = %s;\n", ID(carried_load(w, in)), ARG(0));
    }
    EMIT("}\n");
}

/* What kernels/templates/product.cuh needs besides. */
static void emit_product(const writer *w) {
    const gb_tiling *t = gb_tiling_of(w->plan->product);
    EMIT("\n#define GB_TILE_ROWS %d\n#define GB_TILE_COLUMNS %d\n", t->rows, t->columns);
    EMIT("#define GB_OWN_ROWS %d\n#define GB_OWN_COLUMNS %d\n", t->own_rows, t->own_columns);
    EMIT("#define GB_PANEL_DEPTH %d\n#define GB_PANELS %d\n", t->panel_depth, t->panels);
    EMIT("#define GB_FACTORS_MOVE %d\n", w->variant->product.moves);
    EMIT("#define GB_SHARED_BYTES %d\n", gb_tiling_shared_bytes(t));
    for (int i = 0; i < 2; i++) {
        const char *side = i == 0 ? "LEFT" : "RIGHT";
        EMIT("#define GB_%s_ALONG_DEPTH %d\n", side, w->variant->product.along_depth[i]);
        EMIT("#define GB_%s_ALIGNED %d\n", side, w->variant->product.aligned[i]);
    }
    EMIT("GB_INLINE void take_product(Chunk &chunk, const float (&product)[4]) {\n");
    EACH_INSTRUCTION(in) {
        if (is_product(w, in)) EMIT("    GB_EACH(lane, 4) chunk.v%d[lane] = product[lane];\n", ID(in));
    }
    EMIT("}\n");
}

gb_status gb_generate(const gb_plan *plan, const gb_variant *variant, char **source) {
    size_t length;
    const writer *w = &(writer){open_memstream(source, &length), plan, variant};
    if (!w->out) return GB_FAIL_MEMORY("out of memory");
    emit_prelude(w);
    emit_values(w);
    for (int phase = 0; phase < plan->phases; phase++) emit_phase(w, phase);
    if (plan->product) emit_product(w);
    EMIT("\n#include \"templates/%s.cuh\"\n", gb_template_names[variant->template]);
    bool failed = ferror(w->out);
    if (fclose(w->out) == 0 && !failed) return GB_OK;
    free(*source);
    return GB_FAIL_MEMORY("out of memory");
}
