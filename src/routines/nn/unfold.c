/* unfold.c: convolution as matrix products, a tile of windows at a time, on any device.
 *
 * x unfolds to the matrix X, with a column for each window. y unfolds to Y through windows of one pixel, which
 * only moves its channels in front of its images. For each group then Y = W X, X = W' Y and W = Y X'. */
#include "base/util.h"
#include "ops/kernels.h"
#include "routines/nn/nn.h"

typedef struct {
    gb_device *device;
    const gb_unfolder *unfolder;
    const gb_convolution *c;
    const gb_tensor *const *tensors;
    int64_t depth, positions; /* the rows of X; the windows of an image */
    gb_storage x, y;          /* a tile's X and Y */
} job;

/* Contiguous [groups, rows / groups, columns]. */
static gb_tensor grouped(const job *j, gb_storage *storage, int64_t rows, int64_t columns) {
    gb_tensor t = gb_layout(j->c->dtype, &(gb_shape){3, {j->c->groups, rows / j->c->groups, columns}});
    t.storage = storage;
    return t;
}

static gb_status convolve_tile(job *j, gb_window_tile tile) {
    const gb_convolution *c = j->c;
    const struct gb_kernels *kernels = j->device->backend->kernels;
    const gb_tensor *x = j->tensors[GB_CONV_X], *w = j->tensors[GB_CONV_W], *y = j->tensors[GB_CONV_Y];
    gb_unfolding of_x = {c->windows, tile, c->channels},
                 of_y = {{{1, 1, 1, 0, 1}, {j->positions, 1, 1, 0, j->positions}}, tile, c->filters};
    gb_tensor xs = grouped(j, &j->x, j->depth, tile.images * tile.positions),
              ys = grouped(j, &j->y, c->filters, tile.images * tile.positions),
              ws = grouped(j, w->storage, c->filters, j->depth / c->groups);
    ws.offset = w->offset;

    if (c->result != GB_CONV_X) GB_TRY(j->unfolder->unfold(j->device, &of_x, x, j->x.data));
    if (c->result != GB_CONV_Y) GB_TRY(j->unfolder->unfold(j->device, &of_y, y, j->y.data));
    switch (c->result) {
    case GB_CONV_Y:
        GB_TRY(kernels->matmul(j->device, &ws, &xs, &ys, 1, 0, c->tf32));
        return j->unfolder->fold(j->device, &of_y, j->y.data, y);
    case GB_CONV_X:
        gb_swap_axes(&ws, 1, 2);
        GB_TRY(kernels->matmul(j->device, &ws, &ys, &xs, 1, 0, c->tf32));
        return j->unfolder->fold(j->device, &of_x, j->x.data, x);
    default:
        gb_swap_axes(&xs, 1, 2);
        return kernels->matmul(j->device, &ys, &xs, &ws, 1, tile.image > 0 || tile.position > 0, c->tf32);
    }
}

static gb_status convolve_tiles(job *j, int64_t images, int64_t positions) {
    GB_TRY(gb_allocate(j->device, j->x.bytes, &j->x.data));
    GB_TRY(gb_allocate(j->device, j->y.bytes, &j->y.data));
    for (int64_t image = 0; image < j->c->images; image += images)
        for (int64_t position = 0; position < j->positions; position += positions)
            GB_TRY(convolve_tile(j, (gb_window_tile){image, gb_min(images, j->c->images - image), position,
                                                     gb_min(positions, j->positions - position)}));
    return GB_OK;
}

/* The size of the fewest equal pieces of at most `most`, so that the last is not a sliver. */
static int64_t even_piece(int64_t total, int64_t most) {
    return gb_ceil_div(total, gb_ceil_div(total, gb_max(most, 1)));
}

gb_status gb_convolve_unfolded(gb_device *device, const gb_unfolder *unfolder, const gb_convolution *c,
                               const gb_tensor *const *tensors) {
    job j = {device,
             unfolder,
             c,
             tensors,
             c->channels * c->windows.y.window * c->windows.x.window,
             c->windows.y.count * c->windows.x.count,
             {device},
             {device}};
    if (gb_max(j.depth / c->groups, c->filters) > INT32_MAX)
        return GB_FAIL("there may be at most %d filters, and as many weights in one", INT32_MAX);
    int64_t size = gb_dtype_size(c->dtype);
    int64_t columns = gb_min(c->workspace, unfolder->tile_bytes) / ((j.depth + c->filters) * size);
    int64_t images = even_piece(c->images, columns / j.positions), positions = even_piece(j.positions, columns);
    j.x.bytes = j.depth * images * positions * size, j.y.bytes = c->filters * images * positions * size;
    gb_status status = convolve_tiles(&j, images, positions);
    gb_deallocate(device, j.x.data, j.x.bytes);
    gb_deallocate(device, j.y.data, j.y.bytes);
    return status;
}
