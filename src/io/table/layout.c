/* layout.c: finds the titles, the header and the columns of a table from its first records.
 *
 * A line is dropped as a title, or taken for a header, only if it could not be a row of the table. One that
 * could be either is an error. What follows the header is all data, which the reader checks cell by cell. */
#include <inttypes.h>
#include <stdlib.h>

#include "base/util.h"
#include "io/table/spans.h"
#include "io/table/survey.h"

/* A spreadsheet pads a title with separators. But ",value" is the header of an indexed series. */
static bool is_title(const survey *s, const gb_summary *row) {
    if (!has_width(s, row)) return true;
    if (s->options->header == GB_NO_HEADER) return false;
    const gb_summary *last = &s->sample.rows[s->sample.count - 1];
    if (s->used == 1) return row->hashed && row->texts && last->numbers && row[1].texts;
    return row->texts == 1 && row->numbers == 0 && row->filled == s->layout->margin + 1 &&
           s->used > s->layout->margin + 1 && row != last;
}

#define ASK_SKIP "; if it is a title, pass {skip = %" PRId64 "}"

/* R's write.table leaves the column of row names out of the header. */
static bool lacks_one_name(const survey *s, const gb_summary *row) {
    return !row->broken && row->count == s->sample.width - 1 && row->texts == row->count;
}

static gb_status refuse_title(const survey *s, const gb_summary *row) {
    if (has_width(s, row))
        return GB_FAIL("line %" PRId64 " may be a title or data: only one of its cells is filled" ASK_SKIP
                       ", or else {header = false}",
                       row->line, row->line);
    const char *other =
        s->records->separator == ',' && row->count == 1
            ? "; if the commas are inside numbers, pass {decimal = \",\"} or {thousands = \",\"}"
        : lacks_one_name(s, row) && !s->profiles[0].fractions
            ? "; if it names every column but a first one of row names, pass {header = true}"
            : "";
    return GB_FAIL("line %" PRId64 " has %" PRId64 " cell%s, and line %" PRId64 " has %" PRId64 ASK_SKIP "%s",
                   row->line, row->count, row->count == 1 ? "" : "s", s->sample.rows[s->first].line,
                   s->sample.width, row->line, other);
}

/* A single column with decimal commas looks like two columns of whole numbers under a title. */
static bool may_be_one_column(const survey *s) {
    return s->records->separator == ',' && !s->options->separator && s->sample.width == 2 &&
           !s->profiles[0].fractions && !s->profiles[1].fractions && !s->profiles[0].texts &&
           !s->profiles[1].texts && s->sample.rows[s->first].texts == 0;
}

/* A title directly above data could be a damaged row, or the header of rows that were cut wrongly. */
static gb_status check_last_title(survey *s, int index) {
    const gb_summary *row = &s->sample.rows[index];
    gb_record record;
    GB_TRY(fetch(s, index, &record));
    if (row->hashed) return GB_OK;
    if (row->broken) return gb_refuse_record(&record);
    comparison c = gb_compare_record(s, &record);
    bool fits = c.words == 0 && (row->numbers > 0 || has_width(s, row));
    bool could_be_names =
        row->numbers == 0 && row->texts > 1 && (s->records->separator != ' ' || lacks_one_name(s, row));
    return fits || could_be_names || may_be_one_column(s) ? refuse_title(s, row) : GB_OK;
}

/* Higher up, only what looks like a table of its own is refused. */
static gb_status check_titles(survey *s, int count) {
    for (int i = 0; i < count; i++) {
        const gb_summary *row = &s->sample.rows[i];
        bool continues = i > 0 && row[-1].count == row->count && row[-1].numbers > 1 && row->numbers > 1;
        if (row->hashed || !(continues || (row->numbers > 0 && row->texts == 0))) continue;
        return GB_FAIL("line %" PRId64 " looks like data with %" PRId64 " cell%s, and line %" PRId64
                       " has %" PRId64 "; if the table starts there, pass {skip = %" PRId64 "}",
                       row->line, row->count, row->count == 1 ? "" : "s", s->sample.rows[s->first].line,
                       s->sample.width, s->sample.rows[s->first].line - 1);
    }
    return GB_OK;
}

/* Row names are quoted if the names are, and are no fractions. Otherwise it may be the last name that is
 * lacking. */
static bool is_short_header(const survey *s, const gb_summary *row) {
    if (s->options->header == GB_NO_HEADER || !lacks_one_name(s, row) || row[1].numbers == 0) return false;
    const profile *first = &s->profiles[0];
    const profile *last = &s->profiles[s->sample.width - 1];
    bool ends_in_labels = last->texts > 0 && first->texts == 0 && first->quoted == 0;
    if (ends_in_labels && (first->fractions > 0 || row->quoted >= row->count)) return false;
    if (row->quoted >= row->count) return row[1].quoted > 0 && !is_all_quoted(row + 1);
    return s->options->header == GB_HAS_HEADER && row->count > 1 && row[1].texts <= row[1].numbers;
}

/* NumPy writes its header as a comment. */
static gb_status take_commented_header(survey *s) {
    gb_table_layout *layout = s->layout;
    gb_rewind_lines(&s->records->lines);
    for (gb_record record;;) {
        GB_TRY(gb_next_record(s->records, &record));
        if (record.count == 0 || record.line >= layout->first_line) return GB_OK;
        bool named = record.comment && record.filled == s->used;
        for (int64_t i = 0; i < record.filled && named; i++)
            named = gb_parse_cell(record.cells[i], s->options).kind == GB_CELL_TEXT;
        layout->name_ends.size = 0;
        if (named) GB_TRY(gb_keep_names(layout, &record, 0));
    }
}

static gb_status take_header(survey *s, int index, int unnamed) {
    gb_table_layout *layout = s->layout;
    gb_record record;
    GB_TRY(fetch(s, index, &record));
    GB_TRY(gb_keep_names(layout, &record, unnamed));
    layout->header_line = record.line;
    layout->first_line = index + 1 < s->sample.count ? s->sample.rows[index + 1].line : record.line + 1;
    layout->width = gb_max(s->used, record.filled + unnamed);
    layout->has_labels = layout->margin == 0 && layout->width > 1 && gb_column_name(layout, 0).length == 0 &&
                         s->profiles[0].fractions == 0;
    return GB_OK;
}

static gb_status find_extent(survey *s) {
    gb_record record;
    int64_t margin = s->sample.width;
    for (int i = 0; i < s->sample.count; i++) {
        GB_TRY(gb_next_sampled(s->records, &record));
        if (record.broken || record.count != s->sample.width) continue;
        s->used = gb_max(s->used, gb_max(record.filled, 1));
        for (int64_t k = 0; k < margin; k++)
            if (record.cells[k].length > 0) margin = k;
    }
    s->layout->margin = margin < s->used ? margin : 0;
    return GB_OK;
}

static gb_status survey_table(survey *s) {
    const gb_summary *rows = s->sample.rows;
    gb_record record;
    role found;
    GB_TRY(find_extent(s));
    while (s->first + 1 < s->sample.count && is_title(s, &rows[s->first])) s->first++;
    while (!has_width(s, &rows[s->first])) s->first--;
    GB_TRY(gb_profile_columns(s));
    if (s->first > 0 && is_short_header(s, &rows[s->first - 1])) {
        GB_TRY(check_titles(s, s->first - 1));
        return take_header(s, s->first - 1, 1);
    }
    GB_TRY(fetch(s, s->first, &record));
    GB_TRY(gb_find_role(s, &record, &found));
    if (found == DATA && s->first > 0) GB_TRY(check_last_title(s, s->first - 1));
    /* The header that was promised may be the line above, with names that have spaces or are too few. */
    if (s->options->header == GB_HAS_HEADER && s->first > 0 && !has_width(s, &rows[s->first - 1]) &&
        gb_compare_record(s, &record).words == 0 && rows[s->first].numbers > 0)
        return refuse_title(s, &rows[s->first - 1]);
    GB_TRY(check_titles(s, s->first));
    if (found == HEADER) return take_header(s, s->first, 0);
    s->layout->width = s->used;
    s->layout->first_line = rows[s->first + (found == TITLE)].line;
    return s->options->header == GB_NO_HEADER ? GB_OK : take_commented_header(s);
}

/* Some programs start their line of names with a mark: the SOM Toolbox with #n, and others with % or #Fields:.
 */
static bool is_mark_of_names(gb_text_span span) {
    if (is_word(span, "#n") || (span.length > 1 && span.text[0] == '#' && span.text[span.length - 1] == ':'))
        return true;
    while (span.length > 0 && is_among(*span.text, "#%/;!")) advance(&span, 1);
    return span.length == 0;
}

/* With such a mark, and a last column of labels that has no name, every name would be one column too far right:
 *
 *     #n height mass
 *     1.71 65 ann
 *
 * But a first column that counts the rows may well be called n. */
static gb_status check_first_name(survey *s) {
    const gb_table_layout *layout = s->layout;
    const gb_habits *first = &layout->habits[0];
    char separator = s->records->separator;
    if (s->options->header != GB_FIND_HEADER || layout->header_line != s->sample.rows[s->first].line ||
        !is_among(separator, " \t") || !first->skips || !layout->habits[layout->width - 1].has_text)
        return GB_OK;
    gb_record header;
    GB_TRY(fetch(s, s->first, &header));
    gb_text_span mark = header.count > 0 ? header.cells[0] : (gb_text_span){0};
    if (mark.length == 0 || gb_is_quoted(&header, 0) || !is_mark_of_names(mark)) return GB_OK;
    return GB_FAIL("line %" PRId64
                   " starts with \"%.*s\", which may name the first column or only mark the line "
                   "of names; pass {skip = %" PRId64 "} to read the rows without names, or {header = true} if "
                   "it is a name",
                   header.line, GB_QUOTED(mark), header.line);
}

gb_status gb_find_layout(gb_records *records, gb_table_layout *layout) {
    survey s = {records, records->lines.options, layout};
    GB_TRY(gb_find_separator(records));
    GB_TRY(gb_take_sample(records, &s.sample));
    if (s.sample.count == 0)
        return GB_FAIL("it holds no rows%s", s.options->skip ? " after the lines that skip leaves out" : "");
    if (s.sample.width == 0) {
        gb_record record;
        GB_TRY(fetch(&s, 0, &record));
        return gb_refuse_record(&record);
    }
    s.profiles = calloc(s.sample.width, sizeof *s.profiles);
    if (!s.profiles) return GB_FAIL_MEMORY("out of memory");
    gb_status status = survey_table(&s);
    if (status == GB_OK) status = gb_find_habits(&s);
    if (status == GB_OK) status = check_first_name(&s);
    gb_remove_guards(&layout->name_text, &layout->name_ends);
    free(s.profiles);
    gb_rewind_lines(&records->lines);
    records->lines.marked = false;
    return status;
}
