/* products.h: moves small matrix products into the kernels that use them. */
#ifndef GB_PRODUCTS_H
#define GB_PRODUCTS_H

#include "program/stages.h"

/* Comes between planning the stages and placing their temporaries. */
gb_status gb_join_products(gb_stages *stages);

/* Completes the plan that gb_group_plan has made for a stage with a product. */
void gb_attach_product(const gb_product *product, gb_plan *plan);

#endif
