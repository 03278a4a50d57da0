/* cpu.c: products with a matrix that is stored by diagonals, summed in float64. Threads share out pieces of the
 * result. With a row factor of 1, a piece of a diagonal meets consecutive elements, in a vector loop. */
#include "routines/dia/dia.h"

#include <string.h>

#include "base/util.h"
#include "cpu/cpu.h"
#include "cpu/spans.h"

typedef struct {
    int64_t first, end;
} range;

static int64_t offset_of(const gb_dia *a, int64_t d) { return ((const int64_t *)gb_data(a->offsets))[d]; }

/* The rows at which diagonal d lies in the given columns. */
static range rows_in(const gb_dia *a, int64_t d, range columns) {
    int64_t groups = gb_ceil_div(a->rows, a->row_factor), offset = offset_of(a, d);
    return (range){gb_clamp(columns.first - offset, 0, groups) * a->row_factor,
                   gb_min(gb_clamp(columns.end - offset, 0, groups) * a->row_factor, a->rows)};
}

/* The part of `rows` at which diagonal d is not padding. */
static range stored(const gb_dia *a, int64_t d, range rows) {
    range all = rows_in(a, d, (range){0, a->cols});
    return (range){gb_max(all.first, rows.first), gb_min(all.end, rows.end)};
}

/* sums[i - rows.first] += x[x_at + i] y[y_at + i / row_factor] */
static void add_along_rows(double *sums, range rows, int64_t row_factor, const gb_tensor *x, int64_t x_at,
                           const gb_tensor *y, int64_t y_at) {
    if (row_factor == 1)
        gb_span_add_products(sums, rows.end - rows.first, x, x_at + rows.first, y, y_at + rows.first);
    else
        for (int64_t i = rows.first; i < rows.end; i++)
            sums[i - rows.first] += gb_element(x, x_at + i) * gb_element(y, y_at + i / row_factor);
}

static void add_to_rows(const gb_dia *a, int64_t d, const gb_tensor *x, int64_t vector, range piece,
                        double *sums) {
    range rows = stored(a, d, piece);
    if (rows.first < rows.end)
        add_along_rows(sums + (rows.first - piece.first), rows, a->row_factor, a->values,
                       d * a->values->shape.size[1], x, vector * a->cols + offset_of(a, d));
}

static void add_to_columns(const gb_dia *a, int64_t d, const gb_tensor *x, int64_t vector, range piece,
                           double *sums) {
    range rows = rows_in(a, d, piece);
    int64_t slots = d * a->values->shape.size[1], inputs = vector * a->rows,
            shift = offset_of(a, d) - piece.first;
    if (a->row_factor == 1 && rows.first < rows.end)
        gb_span_add_products(sums + (rows.first + shift), rows.end - rows.first, a->values, slots + rows.first,
                             x, inputs + rows.first);
    else
        for (int64_t i = rows.first; i < rows.end; i++)
            sums[i / a->row_factor + shift] += gb_element(a->values, slots + i) * gb_element(x, inputs + i);
}

/* Every vector meets a piece of the matrix while that is in the cache. */
gb_status gb_cpu_dia_multiply(gb_device *device, const gb_tensor *offsets, const gb_tensor *values,
                              int64_t row_factor, bool transpose, const gb_tensor *x, const gb_tensor *out,
                              double alpha, double beta) {
    const gb_dia whole = gb_dia_multiplying(offsets, values, row_factor, transpose, x, out), *a = &whole;
    int64_t vectors = out->shape.size[0], length = out->shape.size[1], diagonals = a->values->shape.size[0];
    int64_t tasks = gb_ceil_div(length, GB_SPAN) * vectors;
#pragma omp parallel for num_threads(gb_cpu_threads(tasks, vectors * a->rows * diagonals))
    for (int64_t task = 0; task < tasks; task++) {
        int64_t vector = task % vectors, first = task / vectors * GB_SPAN;
        range piece = {first, gb_min(first + GB_SPAN, length)};
        double sums[GB_SPAN];
        memset(sums, 0, (piece.end - first) * sizeof *sums);
        for (int64_t d = 0; d < diagonals; d++)
            (transpose ? add_to_columns : add_to_rows)(a, d, x, vector, piece, sums);
        gb_span_store(sums, piece.end - first, (gb_blend){alpha, beta}, out, vector * length + first);
    }
    return GB_OK;
}

gb_status gb_cpu_dia_sample_product(gb_device *device, const gb_tensor *offsets, const gb_tensor *values,
                                    int64_t row_factor, const gb_tensor *a, const gb_tensor *b, double alpha,
                                    double beta) {
    const gb_dia matrix = {values, offsets, a->shape.size[1], b->shape.size[1], row_factor}, *out = &matrix;
    int64_t diagonals = out->values->shape.size[0], stride = out->values->shape.size[1], k = a->shape.size[0];
    int64_t tasks = gb_ceil_div(out->rows, GB_SPAN) * diagonals;
#pragma omp parallel for num_threads(gb_cpu_threads(tasks, k * out->rows * diagonals))
    for (int64_t task = 0; task < tasks; task++) {
        int64_t d = task % diagonals, first = task / diagonals * GB_SPAN;
        range rows = stored(out, d, (range){first, first + GB_SPAN});
        if (rows.first >= rows.end) continue;
        double sums[GB_SPAN];
        memset(sums, 0, (rows.end - rows.first) * sizeof *sums);
        for (int64_t l = 0; l < k; l++)
            add_along_rows(sums, rows, out->row_factor, a, l * out->rows, b, l * out->cols + offset_of(out, d));
        gb_span_store(sums, rows.end - rows.first, (gb_blend){alpha, beta}, out->values,
                      d * stride + rows.first);
    }
    return GB_OK;
}
