/* tiling.h: how kernels/templates/product.cuh splits a product, and whether it beats cuBLAS. Needs no GPU. */
#ifndef GB_TILING_H
#define GB_TILING_H

#include "fusion/product.h"

enum { GB_PRODUCT_THREADS = 256 }; /* in a block */

typedef struct {
    int rows, columns;         /* of a block's tile */
    int own_rows, own_columns; /* of a thread's share of that */
    int panel_depth, panels;   /* a block fetches so many terms at a time, into a ring of so many panels */
} gb_tiling;

const gb_tiling *gb_tiling_of(const gb_product *product);
int gb_tiling_shared_bytes(const gb_tiling *tiling);

/* Sets the product's tiling, and returns whether it should be faster than cuBLAS on such a chip. The answer
 * depends on sizes alone, so that a run repeats to the bit. */
bool gb_choose_tiling(gb_product *product, bool saves_kernel, int multiprocessors, int shared_bytes);

#endif
