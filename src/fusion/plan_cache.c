#include <stdlib.h>
#include <string.h>

#include "fusion/plan.h"

struct gb_plan_entry {
    struct gb_plan_entry *next;
    size_t code_bytes, variant_bytes;
    _Alignas(max_align_t) char bytes[]; /* the back end's entry, the instructions, the variant */
};

/* The last few bytes may be left out, since entries are compared in full. */
static uint64_t hash_words(uint64_t hash, const void *bytes, size_t count) {
    for (size_t i = 0; i + sizeof(uint64_t) <= count; i += sizeof(uint64_t)) {
        uint64_t word;
        memcpy(&word, (const char *)bytes + i, sizeof word);
        hash = (hash ^ word) * 0x9E3779B97F4A7C15U;
    }
    return hash;
}

gb_status gb_plan_lookup(gb_plan_cache *cache, const gb_plan *plan, const void *variant, size_t variant_bytes,
                         size_t entry_bytes, void **entry) {
    size_t code_bytes = plan->instruction_count * sizeof *plan->instructions;
    uint64_t hash = hash_words(hash_words(0, plan->instructions, code_bytes), variant, variant_bytes);
    struct gb_plan_entry **bucket = &cache->buckets[(hash >> 48) % GB_PLAN_BUCKETS], *found = *bucket;
    while (found && (found->code_bytes != code_bytes || found->variant_bytes != variant_bytes ||
                     memcmp(found->bytes + entry_bytes, plan->instructions, code_bytes) != 0 ||
                     (variant_bytes > 0 &&
                      memcmp(found->bytes + entry_bytes + code_bytes, variant, variant_bytes) != 0)))
        found = found->next;
    if (!found) {
        found = calloc(1, sizeof *found + entry_bytes + code_bytes + variant_bytes);
        if (!found) return GB_FAIL_MEMORY("out of memory");
        found->next = *bucket, found->code_bytes = code_bytes, found->variant_bytes = variant_bytes;
        memcpy(found->bytes + entry_bytes, plan->instructions, code_bytes);
        memcpy(found->bytes + entry_bytes + code_bytes, variant, variant_bytes);
        *bucket = found;
    }
    *entry = found->bytes;
    return GB_OK;
}

void gb_plan_cache_clear(gb_plan_cache *cache) {
    for (int i = 0; i < GB_PLAN_BUCKETS; i++)
        while (cache->buckets[i]) {
            struct gb_plan_entry *entry = cache->buckets[i];
            cache->buckets[i] = entry->next;
            free(entry);
        }
}
