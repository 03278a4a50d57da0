/* disguises.c: recognises text that stands for a quantity: dates, money, percentages and numbers with units. */
#include "base/util.h"
#include "io/table/spans.h"

static int64_t take_digits(gb_text_span *span) {
    int64_t count = 0;
    while (count < span->length && is_digit(span->text[count])) count++;
    span->text += count, span->length -= count;
    return count;
}

static int64_t take_letters(gb_text_span *span) {
    int64_t count = 0;
    for (; span->length > 0 && is_letter(*span->text); span->text++, span->length--) count++;
    return count;
}

static bool has_twelve_hours(gb_text_span span) {
    gb_text_span end = {span.text + gb_max(span.length - 2, 0), gb_min(span.length, 2)};
    return is_word(end, "AM") || is_word(end, "PM");
}

/* Dates and times that do not sort in order of time, as 2024-01-15 and 09:30 do. */
static bool is_unsortable_date(gb_text_span span) {
    static const char *const joints[] = {"/", "-", ".", NULL};
    static const char *const months[] = {"Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul",
                                         "Aug", "Sep", "Oct", "Nov", "Dec", NULL};
    int64_t first = take_digits(&span);
    if (first >= 1 && first <= 2 && take(&span, ":"))
        return take_digits(&span) == 2 && (first == 1 || has_twelve_hours(span));
    if (first > 0 && !take_any(&span, joints) && !take(&span, " ")) return false;
    if (take_any(&span, months)) {
        take_letters(&span);
        return first > 0 || ((take_any(&span, joints) || take(&span, " ")) && take_digits(&span) > 0);
    }
    int64_t second = take_digits(&span), third = take_any(&span, joints) ? take_digits(&span) : 0;
    if (first == 0 || second < 1 || second > 2 || third == 0) return false;
    if (first == 4) return second == 1 || third == 1 || has_twelve_hours(span);
    return first <= 2 && (third == 2 || third == 4) && !take(&span, ".");
}

static const char *const signs[] = {"-", "+", "\u2212", NULL};

/* Steps over digits with any marks between them, and returns whether there was a mark. */
static bool take_figures(gb_text_span *span) {
    static const char *const marks[] = {",", ".", NULL}, *const exponents[] = {"e-", "e+", "E-", "E+", NULL};
    bool marked = false;
    for (take_digits(span);; marked = true, take_digits(span)) {
        if (take_space(span))
            take_any(span, signs);
        else if (!take_any(span, marks) && !take_apostrophe(span) && !take_any(span, exponents))
            return marked;
    }
}

gb_disguise gb_find_disguise(gb_text_span span) {
    static const char *const symbols[] = {"$", "R$", "\u20ac", "\u00a3", "\u00a5", "\u20b9", "%",
                                          "(", ")",  "\u00b0", "=\"",    "\"",     "'",      NULL};
    static const char *const bounds[] = {"<=", ">=", "<", ">", NULL};
    if (is_unsortable_date(span)) return GB_DATE;
    if (gb_find_wrapping(span)) return GB_WRAPPED_NUMBER;
    take_any(&span, bounds); /* <0.5 is a reading, but <18 may name a group */
    bool decorated = false;
    for (take_any(&span, signs); take_any(&span, symbols) || take_space(&span); take_any(&span, signs))
        decorated = true;
    bool marked = take(&span, ".");
    if (span.length == 0 || !is_digit(*span.text)) return GB_PLAIN_TEXT;
    marked |= take_figures(&span);
    while (take_any(&span, symbols) || take_space(&span)) decorated = true;
    decorated |= span.length == 1 && take(&span, "-"); /* an accountant's minus */
    if (span.length == 0) return decorated ? GB_DECORATED_NUMBER : marked ? GB_GROUPED_NUMBER : GB_PLAIN_TEXT;
    /* A unit, as in 5 kg or 1.5mV; but 3rd and 12B are names. */
    take(&span, "\u00b5");
    int64_t unit = take_letters(&span);
    if (take(&span, "/")) take_letters(&span);
    return (marked || decorated) && unit >= 1 && unit <= 3 && span.length == 0 ? GB_DECORATED_NUMBER
                                                                               : GB_PLAIN_TEXT;
}
