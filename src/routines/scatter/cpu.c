/* cpu.c: running sums, and scattering by index. Floats are summed in float64 and rounded once. */
#include <string.h>

#include "base/util.h"
#include "cpu/cpu.h"
#include "routines/scatter/target.h"

/* A task takes this many neighbouring columns of [outer, n, inner] all the way down. */
enum { STRIP = 128 };

typedef union {
    double f64[STRIP];
    int64_t i64[STRIP];
} strip;

#define EACH_COLUMN for (long c = 0; c < width; c++)

static void add_row(strip *sums, gb_dtype dtype, const void *row, int width) {
    switch (dtype) {
    case GB_F32: EACH_COLUMN sums->f64[c] += ((const float *)row)[c]; break;
    case GB_F64: EACH_COLUMN sums->f64[c] += ((const double *)row)[c]; break;
    case GB_I64: EACH_COLUMN sums->i64[c] += ((const int64_t *)row)[c]; break;
    case GB_I32: EACH_COLUMN sums->i64[c] += ((const int32_t *)row)[c]; break;
    default: EACH_COLUMN sums->i64[c] += ((const uint8_t *)row)[c];
    }
}

static void write_row(const strip *sums, gb_dtype dtype, void *row, int width) {
    switch (dtype) {
    case GB_F32: EACH_COLUMN((float *)row)[c] = (float)sums->f64[c]; break;
    case GB_F64: EACH_COLUMN((double *)row)[c] = sums->f64[c]; break;
    case GB_I64: EACH_COLUMN((int64_t *)row)[c] = sums->i64[c]; break;
    case GB_I32: EACH_COLUMN((int32_t *)row)[c] = (int32_t)sums->i64[c]; break;
    default: EACH_COLUMN((uint8_t *)row)[c] = (uint8_t)sums->i64[c];
    }
}

/* One task's columns of a tensor. */
typedef struct {
    char *top;
    int64_t pitch;
    int width;
} columns;

static int64_t strip_count(const gb_tensor *t) {
    return t->shape.size[0] * gb_ceil_div(t->shape.size[2], STRIP);
}

static columns columns_of(const gb_tensor *t, int64_t task) {
    int64_t inner = t->shape.size[2], strips = gb_ceil_div(inner, STRIP), first = task % strips * STRIP,
            bytes = gb_dtype_size(t->dtype);
    return (columns){(char *)gb_data(t) + (task / strips * t->shape.size[1] * inner + first) * bytes,
                     inner * bytes, (int)gb_min(STRIP, inner - first)};
}

gb_status gb_cpu_cumsum(gb_device *device, const gb_tensor *x, const gb_tensor *sums, bool exclusive) {
#pragma omp parallel for num_threads(gb_cpu_threads(strip_count(x), gb_numel(&x->shape)))
    for (int64_t task = 0; task < strip_count(x); task++) {
        columns from = columns_of(x, task), to = columns_of(sums, task);
        strip running;
        memset(&running, 0, from.width * sizeof(double));
        for (int64_t i = 0; i < x->shape.size[1]; i++) {
            if (exclusive) write_row(&running, x->dtype, to.top + i * to.pitch, to.width);
            add_row(&running, x->dtype, from.top + i * from.pitch, from.width);
            if (!exclusive) write_row(&running, x->dtype, to.top + i * to.pitch, to.width);
        }
    }
    return GB_OK;
}

/* Copies `width` elements, from a flat position on, between a target that is not contiguous and `row`. */
static void exchange(const gb_tensor *target, const gb_scatter_target *layout, int64_t position, int width,
                     char *row, bool to_target) {
    int64_t bytes = gb_dtype_size(target->dtype);
    EACH_COLUMN {
        char *element = (char *)gb_data(target) + gb_scatter_offset(layout, position + c) * bytes;
        char *copy = row + c * bytes;
        memcpy(to_target ? element : copy, to_target ? copy : element, bytes);
    }
}

/* Adds the source's rows that `order` lists, from 1, to one row. */
static void add_rows(const columns *from, const int64_t *order, int64_t count, gb_dtype dtype, char *row) {
    strip sums;
    memset(&sums, 0, from->width * sizeof(double));
    for (int64_t i = 0; i < count; i++)
        add_row(&sums, dtype, from->top + (order[i] - 1) * from->pitch, from->width);
    add_row(&sums, dtype, row, from->width);
    write_row(&sums, dtype, row, from->width);
}

/* `rows` holds each source row's target, from 0, and `order` sorts them, from 1. */
static void scatter_sorted(const int64_t *rows, const int64_t *order, const gb_tensor *source,
                           const gb_tensor *target, const gb_scatter_target *layout, bool add) {
    int64_t count = source->shape.size[1], inner = source->shape.size[2], strips = gb_ceil_div(inner, STRIP);
    int64_t bytes = gb_dtype_size(target->dtype);
    bool strided = layout->ndim > 0;
#pragma omp parallel for num_threads(gb_cpu_threads(strip_count(source), gb_numel(&source->shape)))
    for (int64_t task = 0; task < strip_count(source); task++) {
        columns from = columns_of(source, task);
        int64_t top = task / strips * layout->rows * inner + task % strips * STRIP;
        _Alignas(double) char staged[sizeof(strip)];
        for (int64_t first = 0, end = 0; first < count; first = end) {
            int64_t row = rows[order[first] - 1], position = top + row * inner;
            while (end < count && rows[order[end] - 1] == row) end++;
            char *destination = strided ? staged : (char *)gb_data(target) + position * bytes;
            if (add) {
                if (strided) exchange(target, layout, position, from.width, staged, false);
                add_rows(&from, order + first, end - first, target->dtype, destination);
            } else {
                memcpy(destination, from.top + (order[end - 1] - 1) * from.pitch, from.width * bytes);
            }
            if (strided) exchange(target, layout, position, from.width, staged, true);
        }
    }
}

gb_status gb_cpu_scatter(gb_device *device, const gb_tensor *indices, const gb_tensor *source,
                         const gb_tensor *target, bool add) {
    int64_t count = source->shape.size[1], bytes = 2 * count * (int64_t)sizeof(int64_t);
    gb_storage memory = {0};
    GB_TRY(gb_allocate(device, bytes, &memory.data));
    gb_tensor rows = gb_layout(GB_I64, &(gb_shape){2, {1, count}}), order = rows;
    rows.storage = order.storage = &memory, order.offset = count;

    gb_scatter_target layout = gb_scatter_target_of(target, source);
    bool valid = true;
    for (int64_t i = 0, *row = gb_data(&rows); i < count && valid; i++) {
        row[i] = gb_resolve_index(((const int64_t *)gb_data(indices))[i], layout.rows, true,
                                  &device->mailbox->fault);
        valid = row[i] >= 0;
    }
    gb_status status = valid ? gb_cpu_argsort(device, &rows, &order, false) : GB_OK;
    if (valid && status == GB_OK) scatter_sorted(gb_data(&rows), gb_data(&order), source, target, &layout, add);
    gb_deallocate(device, memory.data, bytes);
    return status;
}
