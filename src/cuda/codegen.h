/* codegen.h: from a plan to CUDA source. Nothing here needs a GPU. */
#ifndef GB_CODEGEN_H
#define GB_CODEGEN_H

#include "fusion/plan.h"

typedef enum { GB_MAP, GB_TILE, GB_ROW, GB_COLUMN, GB_PRODUCT } gb_template; /* see kernels/templates */

extern const char *const gb_template_names[];

enum { GB_ENOUGH_THREADS = 1 << 17 }; /* to keep any chip busy */

/* All that a kernel's source depends on besides the instructions: never a size, a pointer or a number. */
typedef struct {
    uint8_t template, axes, outer_axes, unroll;
    uint8_t lane_axis, abreast; /* how a chunk's four lanes lie: see kernels/templates/access.cuh */
    uint16_t block, team;
    bool resident, ragged, stepped, loop;
    struct {
        uint8_t tiling, operand;         /* as in gb_product */
        bool along_depth[2], aligned[2]; /* the layouts of its left and right factors */
        bool moves;                      /* either is a row of an input */
    } product;
    struct {
        uint16_t moves; /* a bit for each axis with a stride */
        bool vector;    /* four lanes are neighbours in memory, and aligned */
        bool dense;     /* lanes are spread out, along an axis with a stride of 1 */
        uint8_t pace;
        int8_t shift; /* as in gb_operand */
    } operands[GB_MAX_OPERANDS];
} gb_variant;

/* May reorder the plan's axes. Returns how many of the variant's bytes count. A loop must be one that
 * gb_can_loop allows. */
size_t gb_choose_variant(gb_plan *plan, bool stepped, bool loop, gb_variant *variant);

/* Whether one kernel can take the plan through many steps. */
bool gb_can_loop(const gb_plan *plan);

/* As in gb_launch. */
int64_t gb_count_chunks(const gb_plan *plan, const gb_variant *variant);

/* The caller frees the source. */
gb_status gb_generate(const gb_plan *plan, const gb_variant *variant, char **source);

/* Float32 draws straight into contiguous memory have a kernel that needs no compiling. */
bool gb_is_bulk_fill(const gb_plan *plan, const gb_variant *variant);

#endif
