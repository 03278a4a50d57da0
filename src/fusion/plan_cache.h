/* plan_cache.h: a hash table from a plan's structure to what a back end made of it. */
#ifndef GB_PLAN_CACHE_H
#define GB_PLAN_CACHE_H

#include <stddef.h>

#include "base/status.h"

enum { GB_PLAN_BUCKETS = 1024 };

struct gb_plan;

/* What a back end has compiled, by the structure it was compiled for. */
typedef struct {
    struct gb_plan_entry *buckets[GB_PLAN_BUCKETS];
} gb_plan_cache;

/* Finds or adds the entry for a plan's instructions and the back end's own `variant` bytes. A new entry is
 * `entry_bytes` of zeros. */
gb_status gb_plan_lookup(gb_plan_cache *cache, const struct gb_plan *plan, const void *variant,
                         size_t variant_bytes, size_t entry_bytes, void **entry);
void gb_plan_cache_clear(gb_plan_cache *cache);

#endif
