/* cpu.c: pooling, and the unfolding that convolution needs. A plane belongs to one thread. */
#include "routines/nn/nn.h"

#include <string.h>

#include "base/util.h"
#include "cpu/cpu.h"

/* The windows whose pixel at `offset` is inside the image. */
static inline gb_span reaching(gb_window_axis a, long offset) {
    return gb_clip_span(gb_ceil_div(gb_max(a.padding - offset, 0), a.stride),
                        gb_ceil_div(gb_max(a.size + a.padding - offset, 0), a.stride), 0, a.count);
}

#define T float
#define TYPED(name) name##_f32
#include "routines/nn/cpu_loops.h"
#undef T
#undef TYPED

#define T double
#define TYPED(name) name##_f64
#include "routines/nn/cpu_loops.h"

#define CALL(t, name, ...) ((t)->dtype == GB_F32 ? name##_f32(__VA_ARGS__) : name##_f64(__VA_ARGS__))

static void *plane_of(const gb_tensor *t, int64_t plane, int64_t length) {
    return (char *)gb_data(t) + plane * length * gb_dtype_size(t->dtype);
}

static void *pixels(const gb_windows *w, const gb_tensor *t, int64_t plane) {
    return plane_of(t, plane, w->y.size * w->x.size);
}

static void *pooled(const gb_windows *w, const gb_tensor *t, int64_t plane) {
    return plane_of(t, plane, w->y.count * w->x.count);
}

static int threads_for(const gb_pooling *p) {
    return gb_cpu_threads(p->planes, p->planes * p->windows.y.size * p->windows.x.size);
}

gb_status gb_cpu_sum_pool(gb_device *device, const gb_pooling *p, const gb_tensor *x, const gb_tensor *y) {
#pragma omp parallel for num_threads(threads_for(p))
    for (long i = 0; i < p->planes; i++)
        CALL(x, sum_pool, p, pixels(&p->windows, x, i), pooled(&p->windows, y, i));
    return GB_OK;
}

gb_status gb_cpu_max_pool(gb_device *device, const gb_pooling *p, const gb_tensor *x, const gb_tensor *y) {
#pragma omp parallel for num_threads(threads_for(p))
    for (long i = 0; i < p->planes; i++)
        CALL(x, max_pool, p, pixels(&p->windows, x, i), pooled(&p->windows, y, i));
    return GB_OK;
}

gb_status gb_cpu_find_maxima(gb_device *device, const gb_pooling *p, const gb_tensor *x,
                             const gb_tensor *offsets) {
#pragma omp parallel for num_threads(threads_for(p))
    for (long i = 0; i < p->planes; i++)
        CALL(x, find_maxima, p, pixels(&p->windows, x, i), pooled(&p->windows, offsets, i));
    return GB_OK;
}

gb_status gb_cpu_sum_unpool(gb_device *device, const gb_pooling *p, const gb_tensor *delta,
                            const gb_tensor *dx) {
    const gb_windows *w = &p->windows;
    gb_span *over; /* each column's windows, which would cost two divisions at every pixel */
    int64_t bytes = w->x.size * (int64_t)sizeof *over;
    GB_TRY(gb_allocate(device, bytes, (void **)&over));
    for (long c = 0; c < w->x.size; c++) over[c] = gb_windows_over(w->x, c);
#pragma omp parallel for num_threads(threads_for(p))
    for (long i = 0; i < p->planes; i++) CALL(dx, sum_unpool, p, over, pooled(w, delta, i), pixels(w, dx, i));
    gb_deallocate(device, over, bytes);
    return GB_OK;
}

gb_status gb_cpu_max_unpool(gb_device *device, const gb_pooling *p, const gb_tensor *delta, const gb_tensor *x,
                            const gb_tensor *dx) {
    const gb_windows *w = &p->windows;
#pragma omp parallel for num_threads(threads_for(p))
    for (long i = 0; i < p->planes; i++)
        CALL(x, max_unpool, p, pooled(w, delta, i), pixels(w, x, i), pixels(w, dx, i));
    return GB_OK;
}

static gb_status transfer(const gb_unfolding *u, bool fold, const gb_tensor *images, char *matrix) {
    gb_window_tile tile = u->tile;
    int64_t planes = u->channels * tile.images, area = u->windows.y.window * u->windows.x.window;
#pragma omp parallel for num_threads(gb_cpu_threads(planes, planes *area *tile.positions))
    for (long i = 0; i < planes; i++) {
        long channel = i / tile.images, image = i % tile.images;
        void *part =
            matrix + (channel * area * tile.images + image) * tile.positions * gb_dtype_size(images->dtype);
        CALL(images, transfer, u, fold,
             pixels(&u->windows, images, (tile.image + image) * u->channels + channel), part);
    }
    return GB_OK;
}

static gb_status unfold(gb_device *device, const gb_unfolding *u, const gb_tensor *images, void *matrix) {
    return transfer(u, false, images, matrix);
}

static gb_status fold(gb_device *device, const gb_unfolding *u, const void *matrix, const gb_tensor *images) {
    return transfer(u, true, images, (char *)matrix);
}

gb_status gb_cpu_conv2d(gb_device *device, const gb_convolution *c, gb_conv_way way, const gb_tensor *first,
                        const gb_tensor *second, const gb_tensor *result) {
    static const gb_unfolder unfolder = {unfold, fold, 8 * GB_MIB};
    const gb_tensor *tensors[GB_CONV_TENSORS];
    gb_order_by_role(c, first, second, result, tensors);
    return gb_convolve_unfolded(device, &unfolder, c, tensors);
}

bool gb_cpu_has_cudnn(void) {
    gb_set_message("the tensors are on the CPU");
    return false;
}

gb_status gb_cpu_cudnn_plan(gb_device *device, const gb_convolution *c, bool *planned) {
    *planned = gb_cpu_has_cudnn();
    return GB_OK;
}
