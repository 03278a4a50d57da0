#include "fusion/listing.h"

#include <stdio.h>

#include "ops/ops.h"

static const char *verb(const gb_instruction *in) {
    static const char *const opcodes[] = {
        [GB_SCALAR] = "number", [GB_LOAD] = "load",   [GB_POSITION] = "position", [GB_CAST] = "convert",
        [GB_GATHER] = "gather", [GB_STORE] = "store", [GB_CHECK] = "check"};
    static const char *const distributions[] = {"uniform", "normal", "random_bits"};
    switch (in->opcode) {
    case GB_FUNCTOR: return gb_functors[in->op].name;
    case GB_REDUCE: return gb_reductions[in->op].name;
    case GB_RANDOM: return distributions[in->op];
    default: return opcodes[in->opcode];
    }
}

char *gb_list_plan(const gb_plan *plan) {
    char *text = NULL;
    size_t length;
    FILE *out = open_memstream(&text, &length);
    if (!out) return NULL;
    for (int i = 0; i < plan->instruction_count; i++) {
        const gb_instruction *in = &plan->instructions[i];
        if (in->opcode != GB_STORE) fprintf(out, "v%d: %s = ", i, gb_dtypes[in->dtype].name);
        fputs(verb(in), out);
        if (in->opcode == GB_LOAD || in->opcode == GB_STORE || in->opcode == GB_GATHER)
            fprintf(out, " tensor%d", in->slot);
        for (int j = 0; j < (in->opcode == GB_REDUCE ? gb_reductions[in->op].inputs : in->arity); j++)
            fprintf(out, " v%d", in->arg[j]);
        fputs(in->varies ? "\n" : "  -- once a row\n", out);
    }
    fclose(out);
    return text;
}
