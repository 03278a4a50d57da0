/* spans.h: small steps through the text of a cell or a line. */
#ifndef GB_IO_SPANS_H
#define GB_IO_SPANS_H

#include <string.h>
#include <strings.h>

#include "io/table/table.h"

static inline bool is_digit(char c) { return c >= '0' && c <= '9'; }

static inline bool is_letter(char c) { return (c | 32) >= 'a' && (c | 32) <= 'z'; }
static inline bool is_among(char c, const char *set) { return c && strchr(set, c); }

static inline void advance(gb_text_span *span, int64_t count) {
    span->text += count;
    span->length -= count;
}

/* Steps over the prefix if it is there. */
static inline bool take(gb_text_span *span, const char *prefix) {
    int64_t length = (int64_t)strlen(prefix);
    if (span->length < length || memcmp(span->text, prefix, length) != 0) return false;
    advance(span, length);
    return true;
}

static inline bool take_any(gb_text_span *span, const char *const *prefixes) {
    while (*prefixes && !take(span, *prefixes)) prefixes++;
    return *prefixes;
}

static inline bool is_word(gb_text_span span, const char *word) {
    return span.length == (int64_t)strlen(word) && strncasecmp(span.text, word, span.length) == 0;
}

static inline bool starts_with_word(gb_text_span span, const char *word) {
    int64_t length = (int64_t)strlen(word);
    return span.length >= length && is_word((gb_text_span){span.text, length}, word);
}

static inline bool take_space(gb_text_span *span) {
    return take_any(span, (const char *const[]){" ", "\u00a0", "\u202f", "\u2009", NULL});
}

static inline bool take_apostrophe(gb_text_span *span) { return take(span, "'") || take(span, "\u2019"); }

#endif
