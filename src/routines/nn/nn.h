/* nn.h: convolution and pooling. */
#ifndef GB_NN_H
#define GB_NN_H

#include "base/tensor.h"
#include "shared/window.h"

/* A convolution relates three tensors, and computes one of them from the other two: y, or from the gradient
 * for y the gradient for x or w.
 *
 *   x [images, channels, rows, columns]   w [filters, channels / groups, window]   y [images, filters, windows]
 */
typedef enum { GB_CONV_X, GB_CONV_W, GB_CONV_Y, GB_CONV_TENSORS } gb_conv_role;

/* Has no padding bytes, so that its bytes can be a key. */
typedef struct {
    gb_windows windows;
    int64_t images, channels, filters, groups;
    int64_t workspace; /* the most scratch bytes */
    int64_t tf32;
    gb_conv_role result;
    gb_dtype dtype;
} gb_convolution;

typedef enum { GB_CONV_AUTO, GB_CONV_CUDNN, GB_CONV_UNFOLD } gb_conv_method;

/* What a method comes to. A CPU always unfolds. */
typedef enum { GB_BY_UNFOLDING, GB_BY_CUDNN, GB_BY_SUMS } gb_conv_way;
#define GB_CONV_WAY_WORDS "unfold", "cudnn", "sums"

/* The most products in one pixel of y or x that is taken by its defining sum. */
enum { GB_MOST_DIRECT_TERMS = 512 };

/* cuDNN's plans are made for tensors that start on a multiple of this many bytes. */
enum { GB_CONV_ALIGNMENT = 16 };

/* Each of `planes` images [rows, columns] has one value for each window. Every window has a pixel inside. */
typedef struct {
    gb_windows windows;
    int64_t planes;
    double divisor; /* of sums, which are taken in float64 */
} gb_pooling;

/* Part of [all images, channels, rows, columns] beside its matrix, which has a row for each channel and pixel
 * of a window, and a column for each image and window of the tile. */
typedef struct {
    gb_windows windows;
    gb_window_tile tile;
    int64_t channels;
} gb_unfolding;

/* What a back end supplies for convolution by matrix products. */
typedef struct {
    /* Pixels outside the image unfold to 0. */
    gb_status (*unfold)(gb_device *device, const gb_unfolding *u, const gb_tensor *images, void *matrix);
    /* The transpose of unfold. A tile from position 0 sets its images, and a later one adds to them. */
    gb_status (*fold)(gb_device *device, const gb_unfolding *u, const void *matrix, const gb_tensor *images);
    int64_t tile_bytes; /* a tile's matrices are no faster for being larger than this */
} gb_unfolder;

/* Puts the tensors of a call of conv2d in the order of gb_conv_role. */
static inline void gb_order_by_role(const gb_convolution *c, const gb_tensor *first, const gb_tensor *second,
                                    const gb_tensor *result, const gb_tensor **tensors) {
    tensors[c->result] = result;
    tensors[(c->result + 1) % GB_CONV_TENSORS] = first;
    tensors[(c->result + 2) % GB_CONV_TENSORS] = second;
}

/* Tensors are in the order of gb_conv_role. */
gb_status gb_convolve_unfolded(gb_device *device, const gb_unfolder *unfolder, const gb_convolution *c,
                               const gb_tensor *const *tensors);

/* These put the routines on the tape. Inputs have any strides and type, and outputs are new. */
gb_status gb_record_convolution(const gb_convolution *c, gb_conv_method method, const gb_tensor *first,
                                const gb_tensor *second, const gb_tensor *result);
gb_status gb_record_pool(const gb_pooling *p, bool maximum, const gb_tensor *x, const gb_tensor *y);
gb_status gb_record_maxima(const gb_pooling *p, const gb_tensor *x, const gb_tensor *offsets);

/* `x` is NULL for sums. */
gb_status gb_record_unpool(const gb_pooling *p, const gb_tensor *delta, const gb_tensor *x,
                           const gb_tensor *dx);

#endif
