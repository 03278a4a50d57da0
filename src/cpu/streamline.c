#include "cpu/streamline.h"

#include <string.h>

static bool is_roll(const gb_instruction *all, const gb_instruction *in) {
    if (in->opcode != GB_GATHER || in->op != GB_WRAPPING || !in->varies) return false;
    const gb_instruction *index = &all[in->arg[1]];
    return index->opcode == GB_FUNCTOR && index->op == GB_FN_add && all[index->arg[0]].opcode == GB_POSITION &&
           all[index->arg[1]].opcode == GB_SCALAR;
}

static void skip_widening(const gb_instruction *all, gb_instruction *reduce) {
    const gb_instruction *input = &all[reduce->arg[0]];
    if (input->opcode == GB_CAST && input->dtype == GB_F64 && all[input->arg[0]].dtype == GB_F32)
        reduce->arg[0] = input->arg[0];
}

static bool is_computed(const gb_instruction *in) {
    return in->opcode != GB_LOAD && in->opcode != GB_POSITION && in->opcode != GB_ROLLED;
}

/* Readers come after what they read, so going backwards, an instruction's readers have all been placed. */
void gb_streamline(const gb_plan *plan, int most_kept, gb_streamlined *s) {
    int count = plan->instruction_count;
    gb_instruction *all = memcpy(s->instructions, plan->instructions, count * sizeof *all);
    uint8_t read_in[GB_MAX_INSTRUCTIONS];
    memset(read_in, 0, count);
    s->kept_count = 0;
    for (int i = count - 1; i >= 0; i--) {
        gb_instruction *in = &all[i];
        if (is_roll(all, in)) in->opcode = GB_ROLLED;
        if (in->opcode == GB_REDUCE) skip_widening(all, in);
        if (in->opcode != GB_STORE) in->phases = read_in[i];

        int later_phases = in->phases & (in->phases - 1);
        s->reused[i] = 0;
        if (later_phases && in->varies && is_computed(in) && s->kept_count < most_kept) {
            s->reused[i] = later_phases;
            s->place[i] = s->kept_count++;
            in->phases &= ~later_phases;
        }

        int runs_in = in->varies && in->opcode != GB_ROLLED ? in->phases : 0;
        if (in->opcode == GB_REDUCE) runs_in = 1 << (in->stage - 1);
        for (int k = 0; k < in->arity; k++) read_in[in->arg[k]] |= runs_in;
    }
}
