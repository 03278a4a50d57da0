/* categories.c: the distinct texts of a column, in a hash table with open addressing. */
#include <stdlib.h>
#include <string.h>
#include <zlib.h>

#include "base/util.h"
#include "io/table/table.h"

gb_text_span gb_category(const gb_categories *c, int32_t code) {
    const int64_t *ends = (const int64_t *)c->ends.data;
    int64_t start = code ? ends[code - 1] : 0;
    return (gb_text_span){c->text.data + start, ends[code] - start};
}

static int compare(gb_text_span a, gb_text_span b) {
    int order = memcmp(a.text, b.text, gb_min(a.length, b.length));
    return order ? order : (a.length > b.length) - (a.length < b.length);
}

/* A slot holds a code plus 1, or 0. */
static int32_t *find_slot(const gb_categories *c, gb_text_span span) {
    for (uint64_t i = crc32_z(0, (const Bytef *)span.text, span.length);; i++) {
        int32_t *slot = &c->slots[i & (c->capacity - 1)];
        if (!*slot || compare(gb_category(c, *slot - 1), span) == 0) return slot;
    }
}

static gb_status grow(gb_categories *c) {
    int32_t capacity = c->capacity ? 2 * c->capacity : 8, *slots = calloc(capacity, sizeof *slots);
    if (!slots) return GB_FAIL_MEMORY("out of memory");
    free(c->slots);
    c->slots = slots, c->capacity = capacity;
    for (int32_t code = 0; code < c->count; code++) *find_slot(c, gb_category(c, code)) = code + 1;
    return GB_OK;
}

gb_status gb_find_category(gb_categories *c, gb_text_span span, int32_t *code) {
    if (2 * c->count >= c->capacity) GB_TRY(grow(c));
    int32_t *slot = find_slot(c, span);
    if (!*slot) {
        GB_TRY(gb_append(&c->text, span.text, span.length));
        GB_TRY(gb_append(&c->ends, &c->text.size, sizeof c->text.size));
        *slot = ++c->count;
    }
    *code = *slot - 1;
    return GB_OK;
}

static int compare_codes(const void *a, const void *b, void *categories) {
    return compare(gb_category(categories, *(const int32_t *)a), gb_category(categories, *(const int32_t *)b));
}

/* The slots, of which there are at least two for each text, become the two lists. */
void gb_sort_categories(gb_categories *c) {
    gb_remove_guards(&c->text, &c->ends);
    c->order = c->slots, c->ranks = c->slots + c->count;
    for (int32_t code = 0; code < c->count; code++) c->order[code] = code;
    qsort_r(c->order, c->count, sizeof *c->order, compare_codes, c);
    for (int32_t rank = 0; rank < c->count; rank++) c->ranks[c->order[rank]] = rank;
}

void gb_release_categories(gb_categories *c) {
    gb_release_buffer(&c->text);
    gb_release_buffer(&c->ends);
    free(c->slots);
}
