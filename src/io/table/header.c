/* header.c: tells a header from data, by comparing a record with the columns under it. */
#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "base/util.h"
#include "io/table/survey.h"

/* Whether the numbers look like the labels of columns: years, or a long even scale. */
static bool is_axis(const gb_record *record, const gb_table_options *options) {
    int64_t count = 0;
    double start = 0, step = 0, last = 0;
    bool even = true, years = true;
    for (int64_t i = 0; i < record->filled; i++) {
        gb_cell cell = gb_parse_cell(record->cells[i], options);
        if (cell.kind != GB_CELL_NUMBER) continue;
        if (count == 0) start = cell.value;
        if (count == 1) step = cell.value - start;
        even &= count < 2 || fabs(cell.value - last - step) <= 1e-6 * fabs(step);
        years &=
            cell.is_integer && cell.value >= 1800 && cell.value <= 2200 && (count == 0 || cell.value > last);
        last = cell.value, count++;
    }
    return count >= 2 && (years || (even && step != 0 && count >= 8));
}

gb_status gb_profile_columns(survey *s) {
    gb_record record;
    GB_TRY(fetch(s, s->first, &record));
    GB_TRY(gb_keep_names(s->layout, &record, 0));
    for (int index = s->first + 1; index < s->sample.count; index++) {
        GB_TRY(gb_next_sampled(s->records, &record));
        if (!has_width(s, &s->sample.rows[index])) continue;
        s->axes_below += is_axis(&record, s->options);
        for (int64_t i = 0; i < record.filled; i++) {
            gb_text_span span = record.cells[i], above = gb_column_name(s->layout, i);
            gb_cell cell = gb_parse_cell(span, s->options);
            profile *p = &s->profiles[i];
            bool is_quantity =
                cell.kind == GB_CELL_NUMBER || (cell.kind == GB_CELL_TEXT && gb_find_disguise(span));
            p->numbers += is_quantity, p->texts += cell.kind == GB_CELL_TEXT && !is_quantity;
            p->disguised += is_quantity && cell.kind == GB_CELL_TEXT;
            p->bare_numbers += cell.kind == GB_CELL_NUMBER && !gb_is_quoted(&record, i);
            p->bare_texts += cell.kind == GB_CELL_TEXT && !gb_is_quoted(&record, i);
            p->quoted += gb_is_quoted(&record, i);
            p->fractions += cell.mark != 0, p->filled += span.length > 0;
            p->repeats_first |= cell.kind == GB_CELL_TEXT && span.length == above.length &&
                                memcmp(span.text, above.text, span.length) == 0;
        }
    }
    s->layout->name_ends.size = 0;
    return GB_OK;
}

static bool is_numeric(const profile *p) { return p->numbers > 0 && p->numbers >= p->texts; }

bool gb_needs_no_quotes(gb_text_span span, char separator) {
    for (int64_t i = 0; i < span.length; i++)
        if (span.text[i] == separator || strchr(" \"\r\n", span.text[i])) return false;
    return true;
}

/* People write these for a missing value. */
static bool is_placeholder(gb_text_span span) {
    return span.length <= 3 && strchr("?-.*", span.text[0]) && span.text[span.length - 1] == span.text[0];
}

comparison gb_compare_record(const survey *s, const gb_record *record) {
    comparison c = {.counts_from_zero = record->filled > 1};
    int64_t indexed = record->count > 0 && record->cells[0].length == 0;
    for (int64_t i = 0; i < gb_min(record->count, s->sample.width); i++) {
        gb_text_span span = record->cells[i];
        gb_cell cell = gb_parse_cell(span, s->options);
        const profile *p = &s->profiles[i];
        if (i >= indexed && i < record->filled)
            c.counts_from_zero &= cell.is_integer && cell.integer == i - indexed && (indexed || p->fractions);
        c.needless_quotes |= span.length > 0 && gb_needs_no_quotes(span, s->records->separator);
        if (!is_numeric(p)) {
            c.repeats += p->repeats_first;
            continue;
        }
        gb_disguise disguise = cell.kind == GB_CELL_TEXT ? gb_find_disguise(span) : GB_GROUPED_NUMBER;
        bool is_word = disguise == GB_PLAIN_TEXT || (disguise != GB_GROUPED_NUMBER && !p->disguised);
        c.numbers += cell.kind != GB_CELL_MISSING && !is_word;
        c.quotes_stop |= cell.kind == GB_CELL_NUMBER && p->quoted > 0 && p->bare_numbers > 0;
        if (!is_word) continue;
        if (c.words++ == 0) c.first_word = span;
        c.words_differ |=
            span.length != c.first_word.length || memcmp(span.text, c.first_word.text, span.length) != 0;
    }
    return c;
}

static bool has_bare_cells_below(const survey *s) {
    for (int64_t i = 0; i < s->sample.width; i++)
        if (s->profiles[i].bare_numbers + s->profiles[i].bare_texts > 0) return true;
    return false;
}

#define ASK_HEADER "; pass {header = true} if it names the columns, or {header = false} if it is data"

gb_status gb_find_role(survey *s, const gb_record *record, role *found) {
    const gb_summary *row = &s->sample.rows[s->first];
    bool alone = s->first + 1 == s->sample.count;
    comparison c = gb_compare_record(s, record);
    *found = s->options->header == GB_NO_HEADER ? DATA : HEADER;
    if (s->options->header != GB_FIND_HEADER) return GB_OK;
    if (alone && row->texts > 0 && row->numbers == 0) return GB_OK;
    if (!alone && c.needless_quotes && row->quoted >= row->filled && !is_all_quoted(row + 1)) return GB_OK;
    /* gb.save quotes every name, and only the labels that need it. */
    if (c.needless_quotes && !c.quotes_stop && row->quoted >= row->filled && has_bare_cells_below(s))
        return GB_OK;
    bool named = c.words_differ || (c.words == 1 && c.repeats == 0 && !is_placeholder(c.first_word));
    if (named && c.numbers == 0) return GB_OK;
    if (c.words_differ && c.words > c.numbers) {
        /* scikit-learn's files start with their sizes and the names of their classes. */
        if (gb_parse_cell(record->cells[0], s->options).kind == GB_CELL_NUMBER) *found = TITLE;
        return GB_OK;
    }
    if (c.counts_from_zero && record->cells[0].length == 0 && s->profiles[0].filled > 0) return GB_OK;
    if (c.words > 0)
        return GB_FAIL("line %" PRId64
                       " may be a header or data: it has the text \"%.*s\" above a column of numbers, "
                       "and cells that could be data" ASK_HEADER ", or {skip = %" PRId64 "} if it is a title",
                       record->line, GB_QUOTED(c.first_word), record->line);
    if (!alone && (c.counts_from_zero || (is_axis(record, s->options) && s->axes_below == 0)))
        return GB_FAIL("line %" PRId64 " may be a header or data: its numbers run in order, and those below do "
                       "not" ASK_HEADER,
                       record->line);
    if (row->texts > 0 && row->numbers == 0 && c.numbers == 0 && c.repeats == 0)
        return GB_FAIL("line %" PRId64
                       " may be a header or data: it holds text, as the lines below do" ASK_HEADER "%s",
                       record->line, s->used == 1 ? ", and separator if it has several cells" : "");
    *found = DATA;
    return GB_OK;
}
