/* records.c: lines as cells. libcsv takes every record that has a quote in it; the rest only need cutting. */
#include <string.h>

#include "io/table/table.h"

#define TOO_WIDE "has more than 2097152 cells, which is the limit"
_Static_assert(GB_MOST_COLUMNS == 2097152, "the message above states it");

static bool is_blank(char c) { return c == ' ' || c == '\t'; }

static gb_text_span trimmed(const char *from, const char *to) {
    while (from < to && is_blank(*from)) from++;
    while (from < to && is_blank(to[-1])) to--;
    return (gb_text_span){from, to - from};
}

static int64_t cell_count(const gb_records *r) { return r->cells.size / (int64_t)sizeof(gb_text_span); }

static gb_status add_cell(gb_records *r, gb_text_span cell) {
    if (r->cells.size + (int64_t)sizeof cell > r->cells.capacity) GB_TRY(gb_reserve(&r->cells, sizeof cell));
    ((gb_text_span *)r->cells.data)[cell_count(r)] = cell;
    r->cells.size += sizeof cell;
    return GB_OK;
}

static gb_status cut(gb_records *r, gb_text_span line) {
    const char *at = line.text, *end = at + line.length;
    if (r->separator == ' ') {
        while (cell_count(r) <= GB_MOST_COLUMNS) {
            while (at < end && is_blank(*at)) at++;
            const char *start = at;
            while (at < end && !is_blank(*at)) at++;
            if (at == start) break;
            GB_TRY(add_cell(r, (gb_text_span){start, at - start}));
        }
        return GB_OK;
    }
    for (const char *stop; cell_count(r) <= GB_MOST_COLUMNS; at = stop + 1) {
        stop = memchr(at, r->separator, end - at);
        GB_TRY(add_cell(r, trimmed(at, stop ? stop : end)));
        if (!stop) break;
    }
    return GB_OK;
}

/* The cells' text moves as it grows, so they get their pointers once the record is whole. */
static void on_cell(void *text, size_t length, void *records) {
    gb_records *r = records;
    bool in_quotes = r->cell_has_quote;
    r->cell_has_quote = false;
    if (r->status != GB_OK || cell_count(r) > GB_MOST_COLUMNS || (!text && r->separator == ' ')) return;
    gb_text_span cell = text ? trimmed(text, (char *)text + length) : (gb_text_span){0};
    r->status = gb_append(&r->unquoted, cell.text, cell.length);
    if (r->status == GB_OK) r->status = gb_append(&r->in_quotes, &in_quotes, sizeof in_quotes);
    if (r->status == GB_OK) r->status = add_cell(r, cell);
}

static void on_row(int ending, void *records) { ((gb_records *)records)->row_ended = true; }
static int is_space(unsigned char c) { return c == ' '; }
static int is_nothing(unsigned char c) { return false; }

static int64_t count_quotes(gb_text_span line) {
    int64_t count = 0;
    for (int64_t i = 0; i < line.length; i++) count += line.text[i] == '"';
    return count;
}

static void start_parser(gb_records *r) {
    csv_free(&r->parser);
    csv_init(&r->parser, CSV_STRICT | CSV_STRICT_FINI | CSV_EMPTY_IS_NULL);
    csv_set_delim(&r->parser, r->separator);
    if (is_blank(r->separator)) csv_set_space_func(&r->parser, r->separator == ' ' ? is_nothing : is_space);
    r->unquoted.size = r->in_quotes.size = 0;
    r->status = GB_OK;
    r->row_ended = r->cell_has_quote = false;
}

static bool feed(gb_records *r, const char *text, size_t length) {
    return csv_parse(&r->parser, text, length, on_cell, on_row, r) == length;
}

/* libcsv does not say which cells had quotes, so it is fed up to one closing quote at a time.
 * It also knows only one separator, so where blanks separate, a tab outside quotes is fed as a space. */
static bool feed_line(gb_records *r, gb_line line, int64_t *quotes) {
    const char *start = line.span.text;
    const char *end = start + line.span.length;
    const char *stops = r->separator == ' ' ? "\"\t\r\n" : "\"\r\n";
    for (const char *at = start + strcspn(start, stops); at < end; at += 1 + strcspn(at + 1, stops)) {
        *quotes += *at == '"';
        if (*at == '"' && *quotes % 2 == 0) {
            if (!feed(r, start, at + 1 - start)) return false;
            r->cell_has_quote = true;
            start = at + 1;
        } else if (*at == '\t' && *quotes % 2 == 0) {
            if (!feed(r, start, at - start) || !feed(r, " ", 1)) return false;
            start = at + 1;
        }
    }
    return feed(r, start, end + line.ending - start);
}

static gb_status unquote(gb_records *r, gb_line line, gb_record *record) {
    int64_t quotes = 0;
    start_parser(r);
    for (int64_t total = 0; !r->row_ended && !record->broken;) {
        total += line.span.length + line.ending;
        csv_set_blk_size(&r->parser, total + 1); /* it grows by this much at a time */
        if (total > GB_LONGEST_LINE || (!line.span.text && csv_fini(&r->parser, on_cell, on_row, r) != 0))
            record->broken = "opens a quote that is never closed";
        else if (!line.span.text)
            break;
        else if (!feed_line(r, line, &quotes))
            record->broken = "has a quote out of place; a cell with a quote in it must be quoted itself, as in "
                             "\"5\"\" disk\"";
        else if (!r->row_ended)
            GB_TRY(gb_next_line(&r->lines, &line));
    }
    if (csv_error(&r->parser) == CSV_ENOMEM) return GB_FAIL_MEMORY("out of memory");
    GB_TRY(r->status);
    record->quoted = quotes / 2 - count_quotes((gb_text_span){r->unquoted.data, r->unquoted.size});
    record->in_quotes = (const bool *)r->in_quotes.data;
    gb_text_span *cells = (gb_text_span *)r->cells.data;
    for (int64_t i = 0, offset = 0; i < cell_count(r); offset += cells[i++].length)
        cells[i].text = r->unquoted.data + offset;
    return GB_OK;
}

/* Notes what a leading "#" makes of the line, and takes a comment's hashes off it. */
static void classify(gb_records *r, gb_line *line, gb_record *record) {
    gb_text_span *span = &line->span;
    if (span->length == 0 || span->text[0] != '#') return;
    int64_t run = (int64_t)strspn(span->text, "#"); /* a spreadsheet fills a narrow cell with them */
    record->spaced = run == span->length || span->text[run] == ' ';
    record->comment = record->spaced || (run > 1 && span->text[run] != r->separator);
    record->hashed = !record->comment;
    if (!record->comment) return;
    r->comment = *line;
    span->text += run;
    span->length -= run;
}

static gb_status split(gb_records *r, gb_line line, gb_record *record) {
    gb_text_span span = line.span;
    r->cells.size = 0;
    GB_TRY(!record->comment && memchr(span.text, '"', span.length) ? unquote(r, line, record) : cut(r, span));
    if (cell_count(r) > GB_MOST_COLUMNS && !record->comment) record->broken = TOO_WIDE;
    if (record->broken) {
        r->cells.size = 0;
        record->in_quotes = NULL;
        GB_TRY(add_cell(r, (gb_text_span){"?", 1}));
    }
    record->cells = (const gb_text_span *)r->cells.data;
    record->count = record->filled = cell_count(r);
    while (record->filled > 0 && record->cells[record->filled - 1].length == 0) record->filled--;
    return GB_OK;
}

gb_status gb_next_record(gb_records *r, gb_record *record) {
    for (gb_line line;;) {
        GB_TRY(gb_next_line(&r->lines, &line));
        if (!line.span.text) return *record = (gb_record){0}, GB_OK;
        *record = (gb_record){.line = r->lines.number};
        classify(r, &line, record);
        GB_TRY(split(r, line, record));
        /* A lone "" is how a missing value is written in a table of one column. */
        if (record->filled > 0 || (record->count == 1 && record->quoted > 0)) return GB_OK;
    }
}

gb_status gb_cut_comment_as_row(gb_records *r, gb_record *row) {
    *row = (gb_record){.line = r->lines.number};
    if (count_quotes(r->comment.span) % 2 == 0) return split(r, r->comment, row);
    row->broken = "opens a quote"; /* and cutting it would use up the lines below */
    return GB_OK;
}

void gb_close_records(gb_records *r) {
    gb_close_lines(&r->lines);
    csv_free(&r->parser);
    gb_release_buffer(&r->cells);
    gb_release_buffer(&r->unquoted);
    gb_release_buffer(&r->in_quotes);
}
