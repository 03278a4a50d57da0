#include "cpu/screen.h"

#include "cpu/cpu.h"

gb_screen gb_find_screen(const gb_plan *plan, const gb_instruction *reduce) {
    const gb_instruction *all = plan->instructions;
    if (gb_reductions[reduce->op].result != GB_RESULT_INDEX || plan->row_length <= GB_LANES)
        return GB_NO_SCREEN;
    for (int i = 0; i < plan->instruction_count; i++)
        if (all[i].opcode == GB_STORE && all[i].varies) return GB_NO_SCREEN;
    int input = reduce->arg[0], source = all[input].opcode == GB_CAST ? all[input].arg[0] : input;
    bool loads_floats = all[source].opcode == GB_LOAD && all[source].varies && gb_is_float(all[source].dtype);
    if (reduce->dtype != GB_F64 || !loads_floats) return GB_NO_SCREEN;
    return (gb_screen){source, reduce->op == GB_RD_argmax ? 1 : -1};
}

double gb_best_so_far(gb_screen screen, const gb_worker *w, int state_lanes) {
    double best = -INFINITY;
    for (long i = 0; i < state_lanes; i++) {
        double value = screen.sign * w->partial[0][i].f64;
        best = value > best ? value : best;
    }
    return best;
}

#define ANY_BEATS(name, T)                                                                                     \
    GB_VECTORISED static bool name(const void *values, long count, double sign, double best) {                 \
        int any = 0;                                                                                           \
        for (long i = 0; i < count; i++) any |= !((T)sign * ((const T *)values)[i] <= (T)best);                \
        return any;                                                                                            \
    }
ANY_BEATS(any_beats_f32, float)
ANY_BEATS(any_beats_f64, double)

bool gb_passes_screen(gb_screen screen, gb_worker *w, int count, double best) {
    bool single = w->plan->instructions[screen.load].dtype == GB_F32;
    gb_run_instruction(w, screen.load, count);
    return (single ? any_beats_f32 : any_beats_f64)(w->value[screen.load], count, screen.sign, best);
}
