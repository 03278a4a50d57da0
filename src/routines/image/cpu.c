/* cpu.c: filters, resampling and integral images, summed in float64. Threads share out pieces of rows. */
#include "routines/image/image.h"

#include <omp.h>
#include <string.h>

#include "base/interrupt.h"
#include "base/util.h"
#include "cpu/cpu.h"
#include "cpu/spans.h"

/* In the flat [n, inner] slab, a step along the axis is `inner` elements. */
gb_status gb_cpu_convolve(gb_device *device, const gb_tensor *x, const gb_tensor *taps, const gb_tensor *out) {
    int64_t n = x->shape.size[1], inner = x->shape.size[2], slab = n * inner,
            pieces = gb_ceil_div(slab, GB_SPAN);
    int64_t centre = taps->shape.size[0] / 2, radius = gb_min(centre, n - 1), tasks = x->shape.size[0] * pieces;
#pragma omp parallel for num_threads(gb_cpu_threads(tasks, gb_numel(&x->shape) * (radius + 1)))
    for (int64_t task = 0; task < tasks; task++) {
        if (gb_check_interrupt() != GB_OK) continue;
        int64_t base = task / pieces * slab, first = task % pieces * GB_SPAN,
                end = gb_min(first + GB_SPAN, slab);
        double sums[GB_SPAN];
        memset(sums, 0, (end - first) * sizeof *sums);
        for (int64_t j = -radius; j <= radius; j++) {
            int64_t from = gb_max(first, -j * inner), to = gb_min(end, slab - j * inner);
            if (from < to)
                gb_span_add(sums + from - first, to - from, gb_element(taps, centre - j), x,
                            base + from + j * inner);
        }
        gb_span_store(sums, end - first, GB_NO_BLEND, out, base + first);
    }
    return gb_check_interrupt();
}

typedef struct {
    int radius, step;
    bool clamps;
    double weights[2 * GB_STENCIL_RADIUS + 1]; /* of the pixels from `radius` before to `radius` after */
} filter;

/* Filters down, into `count` pixels of the row at `y` from column `left`, which may lie outside the image. */
static void filter_down(const filter *f, const gb_tensor *x, int64_t image, int64_t y, int64_t left,
                        int64_t count, double *line) {
    int64_t height = x->shape.size[1], width = x->shape.size[2], channels = x->shape.size[3];
    int64_t from = gb_max(-left, 0) * channels, to = gb_min(count, width - left) * channels;
    memset(line, 0, count * channels * sizeof *line);
    for (int j = 0; j <= 2 * f->radius; j++) {
        int64_t wanted = y + j - f->radius, row = gb_clamp(wanted, 0, height - 1);
        if (f->clamps || row == wanted)
            gb_span_add(line + from, to - from, f->weights[j], x,
                        ((image * height + row) * width + left) * channels + from);
    }
    if (!f->clamps) return;
    for (int64_t i = from - 1; i >= 0; i--) line[i] = line[i + channels];
    for (int64_t i = to; i < count * channels; i++) line[i] = line[i - channels];
}

GB_VECTORISED static void filter_across(const filter *f, const double *restrict line, int64_t pixels,
                                        int64_t channels, double *restrict sums) {
    long count = ((pixels - 1) * f->step + 1) * channels;
    for (long i = 0; i < count; i++) sums[i] = f->weights[0] * line[i];
    for (long j = 1; j <= 2L * f->radius; j++)
        for (long i = 0; i < count; i++) sums[i] += f->weights[j] * line[i + j * channels];
    if (f->step == 1) return;
    for (long c = 0; c < channels; c++)
        for (long i = 1; i < pixels; i++) sums[i * channels + c] = sums[i * f->step * channels + c];
}

static gb_status apply(gb_device *device, const filter *f, const gb_tensor *x, const gb_tensor *out) {
    int64_t height = out->shape.size[1], width = out->shape.size[2], channels = out->shape.size[3];
    int64_t piece = gb_min(gb_ceil_div(GB_SPAN, channels), width), pieces = gb_ceil_div(width, piece);
    int64_t tasks = out->shape.size[0] * height * pieces;
    int64_t room = gb_round_up((piece * f->step + 2L * f->radius) * channels, 16);
    int threads = gb_cpu_threads(tasks, 4 * gb_numel(&x->shape));
    int64_t bytes = 2 * room * threads * (int64_t)sizeof(double);
    double *scratch;
    GB_TRY(gb_allocate(device, bytes, (void **)&scratch));
#pragma omp parallel for num_threads(threads)
    for (int64_t task = 0; task < tasks; task++) {
        double *line = scratch + 2 * room * omp_get_thread_num(), *sums = line + room;
        int64_t row = task / pieces, first = task % pieces * piece, pixels = gb_min(piece, width - first);
        filter_down(f, x, row / height, row % height * f->step, first * f->step - f->radius,
                    (pixels - 1) * f->step + 2L * f->radius + 1, line);
        filter_across(f, line, pixels, channels, sums);
        gb_span_store(sums, pixels * channels, GB_NO_BLEND, out, (row * width + first) * channels);
    }
    gb_deallocate(device, scratch, bytes);
    return GB_OK;
}

gb_status gb_cpu_stencil(gb_device *device, const gb_tensor *x, const gb_tensor *taps, const gb_tensor *out) {
    filter f = {(int)taps->shape.size[0] / 2, 1, false};
    for (int j = 0; j <= 2 * f.radius; j++) f.weights[j] = gb_element(taps, 2 * f.radius - j);
    return apply(device, &f, x, out);
}

gb_status gb_cpu_blur5(gb_device *device, const gb_tensor *x, int64_t step, const gb_tensor *out) {
    return apply(device, &(filter){2, (int)step, true, {1.0 / 16, 4.0 / 16, 6.0 / 16, 4.0 / 16, 1.0 / 16}}, x,
                 out);
}

static inline double mix(double before, double after, double weight) {
    return weight == 0 ? before : (1 - weight) * before + weight * after;
}

static int64_t places_of(gb_places places, int64_t image) {
    return places.before->shape.size[0] > 1 ? image * places.before->shape.size[1] : 0;
}

/* Interpolates `count` elements of an output row, from element `first`, between the source rows at two flat
 * positions. */
static void interpolate(const gb_tensor *x, const int64_t *rows, double downward, gb_places across,
                        int64_t image, double fill, int64_t first, int64_t count, double *restrict values) {
    int64_t channels = x->shape.size[3], at = places_of(across, image) + first / channels,
            channel = first % channels;
    const int64_t *columns = gb_data(across.before);
    for (int64_t i = 0; i < count; i++) {
        double rightward = gb_element(across.weight, at), sides[2];
        int64_t left = gb_max(columns[at], 0) * channels + channel,
                right = left + (rightward > 0 ? channels : 0);
        for (int k = 0; k < 2; k++)
            sides[k] = mix(gb_element(x, rows[k] + left), gb_element(x, rows[k] + right), rightward);
        values[i] = columns[at] < 0 ? fill : mix(sides[0], sides[1], downward);
        if (++channel == channels) channel = 0, at++;
    }
}

gb_status gb_cpu_resample(gb_device *device, const gb_tensor *x, const gb_tensor *rows,
                          const gb_tensor *row_weights, const gb_tensor *columns,
                          const gb_tensor *column_weights, double fill, const gb_tensor *out) {
    gb_places down = {rows, row_weights}, across = {columns, column_weights};
    int64_t height = out->shape.size[1], line = x->shape.size[2] * x->shape.size[3];
    int64_t out_line = out->shape.size[2] * out->shape.size[3], pieces = gb_ceil_div(out_line, GB_SPAN);
    int64_t tasks = out->shape.size[0] * height * pieces;
#pragma omp parallel for num_threads(gb_cpu_threads(tasks, 4 * gb_numel(&out->shape)))
    for (int64_t task = 0; task < tasks; task++) {
        int64_t y = task / pieces, image = y / height, at = places_of(down, image) + y % height;
        int64_t first = task % pieces * GB_SPAN, count = gb_min(GB_SPAN, out_line - first);
        int64_t row = ((const int64_t *)gb_data(down.before))[at],
                upper = (image * x->shape.size[1] + row) * line;
        double downward = gb_element(down.weight, at), values[GB_SPAN];
        if (row < 0)
            for (long i = 0; i < count; i++) values[i] = fill;
        else
            interpolate(x, (int64_t[]){upper, upper + (downward > 0 ? line : 0)}, downward, across, image, fill,
                        first, count, values);
        gb_span_store(values, count, GB_NO_BLEND, out, y * out_line + first);
    }
    return GB_OK;
}

/* Each row first gets its column sums, from the row before, and is scanned once the next row has them. */
gb_status gb_cpu_integral(gb_device *device, const gb_tensor *x, const gb_tensor *above, const gb_tensor *out) {
    int64_t height = x->shape.size[1], width = x->shape.size[2], bands = height / GB_INTEGRAL_BAND + 1;
    int64_t tasks = x->shape.size[0] * bands, bytes = (width + 1) * (int64_t)sizeof(double);
#pragma omp parallel for num_threads(gb_cpu_threads(tasks, gb_numel(&out->shape)))
    for (int64_t task = 0; task < tasks; task++) {
        int64_t plane = task / bands, band = task % bands, first = band * GB_INTEGRAL_BAND;
        int64_t last = gb_min(first + GB_INTEGRAL_BAND - 1, height);
        double *row = (double *)gb_data(out) + (plane * (height + 1) + first) * (width + 1);
        memset(row, 0, bytes);
        if (band > 0) gb_span_add(row + 1, width, 1, above, (plane * (bands - 1) + band - 1) * width);
        for (int64_t y = first; y <= last; y++, row += width + 1) {
            if (y < last) {
                memcpy(row + width + 1, row, bytes);
                gb_span_add(row + width + 2, width, 1, x, (plane * height + y) * width);
            }
            double sum = 0;
            for (long i = 1; i <= width; i++) row[i] = sum += row[i];
        }
    }
    return GB_OK;
}
