/* cpu.c: windows on a tensor that is continued past its ends. */
#include <string.h>

#include "base/util.h"
#include "cpu/cpu.h"
#include "routines/border/extension.h"

enum { LAST = GB_BORDERED_AXES - 1 };

/* The row of x that a row of the window shows, or -1. */
static int source_row(const gb_extension *e, int row) {
    int source = 0;
    int step = 1;
    for (int axis = LAST - 1; axis >= 0; axis--) {
        int place = gb_place_within(row % e->size[axis] - e->before[axis], e->given[axis], e->border);
        if (place < 0) return -1;
        source += place * step;
        step *= e->given[axis];
        row /= e->size[axis];
    }
    return source;
}

/* Writes the columns from `first` to before `end`, one by one. `from` is NULL for a row of the constant. */
GB_INLINE void fill_columns(const gb_extension *e, const char *from, char *to, int first, int end, int bytes) {
    for (int column = first; column < end; column++) {
        int place = from ? gb_place_within(column - e->before[LAST], e->given[LAST], e->border) : -1;
        memcpy(to + (size_t)column * bytes,
               place < 0 ? (const char *)&e->constant : from + (size_t)place * bytes, bytes);
    }
}

GB_INLINE void fill_row(const gb_extension *e, const char *x, char *window, int row, int bytes) {
    int length = e->size[LAST];
    int source = source_row(e, row);
    char *to = window + (size_t)row * length * bytes;
    if (source < 0) {
        fill_columns(e, NULL, to, 0, length, bytes);
        return;
    }
    const char *from = x + (size_t)source * e->given[LAST] * bytes;
    int first = (int)gb_clamp(e->before[LAST], 0, length);
    int end = (int)gb_clamp(e->before[LAST] + e->given[LAST], 0, length);
    fill_columns(e, from, to, 0, first, bytes);
    if (end > first)
        memcpy(to + (size_t)first * bytes, from + (size_t)(first - e->before[LAST]) * bytes,
               (size_t)(end - first) * bytes);
    fill_columns(e, from, to, end, length, bytes);
}

gb_status gb_cpu_extend(gb_device *device, const gb_tensor *x, const gb_tensor *window, gb_border border,
                        double constant, int64_t before_1, int64_t before_2, int64_t before_3,
                        int64_t before_4) {
    gb_extension e =
        gb_extension_of(x, window, border, constant, (int64_t[]){before_1, before_2, before_3, before_4});
    int count = (int)gb_numel(&window->shape);
    int rows = count / e.size[LAST];
    const char *from = gb_data(x);
    char *to = gb_data(window);
    int bytes = gb_dtype_size(x->dtype);
#pragma omp parallel for num_threads(gb_cpu_threads(rows, count))
    for (int row = 0; row < rows; row++) {
        switch (bytes) { /* a constant size makes each element's copy one instruction */
        case 8: fill_row(&e, from, to, row, 8); break;
        case 4: fill_row(&e, from, to, row, 4); break;
        default: fill_row(&e, from, to, row, 1);
        }
    }
    return GB_OK;
}
